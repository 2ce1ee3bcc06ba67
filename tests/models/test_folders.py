"""A folder of models is checked on all cores, with the report of a serial run."""

import threading

import pytest

import opwright as ow
from opwright.custom_op import clear_registered_op_protos
from opwright.lowering import lowers, op
from support.lowering import write_model

NODES = {
    "plain": "y = Relu(x)",
    "faulty": "w = Transpose(x) y = Add(x, w)",
    "slow": "i = Cast<to=7>(x) y = Abs(i)",
    "defined_by_onnx": "y = MeanVarianceNormalization<axes=[0]>(x)",
    "lowered_in_python": "y = my.Twice(x)",
    "inferred_in_python": "y = my.SameInFolders(x)",
}


@pytest.fixture
def folder(tmp_path):
    for copy in range(3):
        for name, nodes in NODES.items():
            text = f"net (float[2, 3] x) => (float[] y) {{ {nodes} }}"
            write_model(tmp_path, text, imports=', "my" : 1').rename(
                tmp_path / f"{copy}{name}.onnx"
            )
        (tmp_path / f"{copy}junk.onnx").write_bytes(b"no model")
        (tmp_path / f"{copy}ops.json").write_text('[{"op": "relu"}]', "utf-8")
    yield tmp_path
    clear_registered_op_protos()


def test_the_report_is_that_of_one_thread_and_python_runs_only_on_the_callers(folder):
    threads = []

    @ow.register_op(op_type="SameInFolders")
    def same(x: ow.TensorDesc) -> ow.TensorDesc:
        threads.append(threading.get_ident())
        return x

    registry = ow.Registry()

    @lowers("onnx", "my::Twice", registry=registry)
    def twice(call):
        threads.append(threading.get_ident())
        return op("Add", call.tensor(1), call.tensor(1))

    serial = ow.check(folder, target="Ascend310P3", registry=registry, jobs=1)
    calls = len(threads)
    assert {"incompatible-inputs", "invalid-model"} <= {it.rule for it in serial.diagnostics}
    assert ow.check(folder, target="Ascend310P3", registry=registry, jobs=4) == serial
    assert calls >= 6
    assert threads == [threading.get_ident()] * (2 * calls)
