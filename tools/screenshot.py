"""Remakes docs/show.png, the README's picture of `opwright show`. It needs Chromium."""

import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SHOW = ["show", "examples/models/detector.onnx", "--input_shape=images:1,3,360,640"]
# Chromium's sandbox does not start in a container, and the page is our own.
CHROMIUM = ["chromium", "--headless", "--no-sandbox", "--hide-scrollbars", "--window-size=900,560"]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "detector.html")
        subprocess.run([sys.executable, "-m", "opwright", *SHOW, "-o", page], cwd=ROOT, check=True)
        places = [f"--user-data-dir={folder}/profile", f"--screenshot={ROOT}/docs/show.png"]
        subprocess.run([*CHROMIUM, *places, f"{page.as_uri()}#join"], check=True)
