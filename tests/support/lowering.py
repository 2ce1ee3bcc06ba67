"""Small ONNX models, and the node tests that ship with onnx."""

import re
import warnings
from functools import cache

import numpy as np
import onnx
from onnx import numpy_helper

import opwright as ow
from support.machine import release_of


def write_model(folder, text, opset=17, imports="", **weights):
    """Saves a model whose graph and functions are written in ONNX's text syntax."""
    model = onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["" : {opset}{imports}]>\n{text}'
    )
    for name, array in weights.items():
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(array), name))
    path = folder / "model.onnx"
    onnx.save(model, path)
    return path


def onnxruntime_outputs(path, inputs):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(str(path), options).run(None, inputs)


def assert_same(found, expected):
    expected = np.asarray(expected)
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(found, expected)


def values(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def assert_matches_onnxruntime(path, **inputs):
    graph = ow.lower(path)
    assert ow.check(graph).ok
    for found, expected in zip(
        ow.run(graph, inputs), onnxruntime_outputs(path, inputs), strict=True
    ):
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)
    return graph


def messages(diagnostics):
    return [diagnostic.message for diagnostic in diagnostics]


@cache
def node_tests():
    from onnx.backend.test.case.node import collect_testcases

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cases = [case for case in collect_testcases(None) if "expanded" not in case.name]
    return cases if release_of("onnx") >= (1, 24) else list(filter(is_settled, cases))


def is_settled(case):
    """onnx 1.18 gives narrow dtypes as raw bits, and expects other values of a few ops."""
    values = [*case.model.graph.input, *case.model.graph.output]
    is_narrow = any(it.type.tensor_type.elem_type >= onnx.TensorProto.BFLOAT16 for it in values)
    revised = r"attention|rotary_dim|qlinearmatmul_.._int8|downsample.*align_corners|unpool_export"
    return not is_narrow and not re.search(revised, case.name)


def as_array(value):
    if isinstance(value, onnx.TensorProto):
        return numpy_helper.to_array(value)
    return np.asarray(value) if isinstance(value, np.generic) else value


def lower_node_test(case, path, constants=(), dynamic=False):
    """The graph and its inputs, with the inputs at `constants` made initializers."""
    model = onnx.ModelProto()
    model.CopyFrom(case.model)
    feeds = {}
    for index, (declared, value) in enumerate(
        zip(model.graph.input, case.data_sets[0][0], strict=True)
    ):
        value = as_array(value)
        # An empty constant would contradict the named dims, which are taken to be 1 or more.
        is_empty = isinstance(value, np.ndarray) and value.ndim > 1 and not value.size
        if index in constants and isinstance(value, np.ndarray) and not (dynamic and is_empty):
            model.graph.initializer.append(numpy_helper.from_array(value, declared.name))
            continue
        feeds[declared.name] = value
        for axis, dim in enumerate(declared.type.tensor_type.shape.dim if dynamic else []):
            dim.dim_param = f"{declared.name}{axis}"
    path.write_bytes(model.SerializeToString())
    return ow.lower(path), feeds


def assert_node_test_outputs(case, outputs, least_atol=0):
    for found, expected in zip(outputs, map(as_array, case.data_sets[0][1]), strict=True):
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
        if "float" not in expected.dtype.name:
            np.testing.assert_array_equal(found, expected)
            continue
        # onnx's own runner allows bfloat16 two units in the last place.
        rtol = max(case.rtol, 2**-6) if expected.dtype.name == "bfloat16" else case.rtol
        atol = max(case.atol, least_atol)
        np.testing.assert_allclose(found.astype(float), expected.astype(float), rtol, atol)
