"""`ow.precision` on a pretrained transformer with real text, against one run of onnxruntime.

python benches/precision.py    (downloads all-MiniLM-L6-v2, 90 MB, from Hugging Face)
"""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import opwright as ow
from measure import milliseconds, print_table

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
CHIPS = ("Ascend310P3", "Ascend910B1")
BATCHES, TOKENS, ROUNDS = (1, 8), 128, 3


def encoded(batch: int) -> dict[str, np.ndarray]:
    """Paragraphs of the Apache licence, padded to one length."""
    text = (Path(__file__).parents[1] / "LICENSE").read_text("utf-8")
    paragraphs = [it for it in text.split("\n\n") if len(it.split()) > 30][:batch]
    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
    tokenizer.enable_truncation(TOKENS)
    tokenizer.enable_padding(length=TOKENS)
    rows = tokenizer.encode_batch(paragraphs)
    fields = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
    return {name: np.array([getattr(it, field) for it in rows]) for name, field in fields.items()}


def session_keeping_all(path: str) -> onnxruntime.InferenceSession:
    model = onnx.load(path)
    declared = {output.name for output in model.graph.output}
    names = [name for node in model.graph.node for name in node.output if name not in declared]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    options = onnxruntime.SessionOptions()
    # Threads that spin would add to its CPU time.
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def load_and_run(path: str, inputs: dict[str, np.ndarray]) -> object:
    return session_keeping_all(path).run(None, inputs)


def cpu_time(run: Callable[[], object]) -> float:
    """The best of a few rounds. Other work on the machine changes it less than the clock's time."""
    times = []
    for _ in range(ROUNDS):
        start = time.process_time()
        run()
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    path, rows = hf_hub_download(REPOSITORY, "onnx/model.onnx"), []
    for batch in BATCHES:
        inputs = encoded(batch)
        cold = cpu_time(partial(load_and_run, path, inputs))
        warm = cpu_time(partial(session_keeping_all(path).run, None, inputs))
        for chip in CHIPS:
            analysis = partial(ow.precision, path, chip, inputs=inputs)
            seconds = cpu_time(analysis)
            ratios = (f"{seconds / peer:.1f}" for peer in (cold, warm))
            rows.append((f"{chip}, {batch} x {TOKENS} tokens", milliseconds(seconds), *ratios))
            if batch == max(BATCHES):
                print(analysis(), end="\n\n")
    print_table(
        ["Input", "CPU time", "Ratio to loading and running", "Ratio to the run alone"], rows
    )


if __name__ == "__main__":
    main()
