"""Each file of `transcripts/` holds some inputs, then commands with what they print.

An input starts at `=== NAME`, and a model is in ONNX's text syntax. Set `OPWRIGHT_REFRESH=1` to
write down what the commands print now.
"""

import os
import re
import shlex
from pathlib import Path

import pytest

from support.atc import write_files
from support.machine import with_slashes

TRANSCRIPTS = sorted(Path(__file__).with_name("transcripts").glob("*.txt"))
# What is said of kernels when there is no toolkit has its own tests.
ON_KERNELS = re.compile(r"(?m)^note: (Ascend|not judged: the kernels).*\n(      .*\n)*")


@pytest.mark.parametrize("path", TRANSCRIPTS, ids=lambda path: path.stem)
def test_commands_print_what_is_written(path, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written = path.read_text(encoding="utf-8")
    inputs, *steps = re.split(r"(?m)^(?=\$ )", written)
    parts = re.split(r"(?m)^=== (.*)\n", inputs)[1:]
    write_files(
        {name: text.rstrip("\n") + "\n" for name, text in zip(*[iter(parts)] * 2, strict=True)}
    )
    printed = inputs
    for step in steps:
        command = re.match(r"(?:.*\\\n)*.*\n", step)[0]
        status, out, err = cli(*shlex.split(command.replace("\\\n", ""))[2:])
        output = ON_KERNELS.sub("", with_slashes(err + out))
        printed += f"{command}{output}[status {status}]\n\n"
    printed = printed.rstrip("\n") + "\n"
    if os.environ.get("OPWRIGHT_REFRESH"):
        path.write_text(printed, encoding="utf-8")
    else:
        assert printed == written
