"""The graphs that were built with the real GE, built again from operators."""

import numpy as np

import opwright as ow
from opwright._graph import NamedAttrs
from support.graph import branching, const, data, desc, op, relu_graph

NAMES = [
    "control_edges",
    "conv2d_relu_absent_optional",
    "data_const_add",
    "dynamic_io_concat_split",
    "dynamic_shape_ranges",
    "every_attr_kind",
    "subgraphs_if_while_case",
]


def data_const_add():
    x = data("x")
    add = op("Add", "add", x, const("c", np.float32([[1, 2, 3], [4, 5, 6.5]])))
    return ow.Graph.from_inputs("data_const_add", [x], [add])


def control_edges():
    x = data("x")
    a, b, c = (op("Relu", name, x) for name in "abc")
    barrier = op("NoOp", "barrier").add_control_input(a).add_control_input(b)
    c.add_control_input(barrier).add_control_input(a)
    return ow.Graph.from_inputs("control_edges", [x], [c], targets=[barrier])


def conv2d_relu_absent_optional():
    x = data("x", desc(1, 1, 4, 4, format="NCHW"))
    w = const("w", np.float32([[[[1, 0], [0, -1]]]]), "NCHW")
    window = {"strides": [1, 1, 1, 1], "pads": [0, 0, 0, 0]}
    conv = op("Conv2D", "conv", x, w, data_format="NCHW", **window)
    conv.set_input_desc("x", x.output_desc(0)).set_input_desc("filter", w.output_desc(0))
    conv.set_output_desc("y", desc(1, 1, 3, 3, format="NCHW"))
    last = op("Conv2D", "conv_skips_bias", op("Relu", "relu", conv), w, **window)
    last.set_input("offset_w", const("offset_w", np.int8([3])))
    return ow.Graph.from_inputs("conv2d_relu_absent_optional", [x], [last])


def dynamic_io_concat_split():
    inputs = [data(name, index=index) for index, name in enumerate("abc")]
    concat = op("ConcatD", "concat", concat_dim=0, N=3).set_input("x", inputs)
    split = op("Split", "split", const("dim", np.int32(0)), concat, num_split=2)
    split.create_dynamic_output("y", 2)
    add = op("Add", "add").set_input("x1", split, "y1").set_input("x2", split, 0)
    return ow.Graph.from_inputs("dynamic_io_concat_split", inputs, [add, split])


def dynamic_shape_ranges():
    x = data("x", desc(-1, 3, -1, dtype="float16", shape_range=[(1, 8), (1, -1)]))
    any_rank = data("any_rank", desc(-2, dtype="float16"), 1)
    origin = {"origin_shape": [-1, 3, 4, 4], "origin_format": "NCHW"}
    blocked = ow.TensorDesc([-1, 1, 4, 4, 16], "float16", "NC1HWC0", shape_range=[(1, 8)], **origin)
    add = op("Add", "add", x, any_rank).set_output_desc("y", blocked)
    return ow.Graph.from_inputs("dynamic_shape_ranges", [x, any_rank], [add])


def every_attr_kind(recorded):
    """Takes the attrs that GE read back, as JSON."""

    def described(record):
        layout = {key: record[key] for key in ("format", "origin_format")}
        return ow.TensorDesc(record["shape"], record["dtype"], **layout)

    def convert(kind, value):
        if kind.startswith("list_"):
            return [convert(kind.removeprefix("list_"), item) for item in value]
        if kind == "named_attrs":
            members = {key: convert(at["type"], at["value"]) for key, at in value["attrs"].items()}
            return NamedAttrs(value["name"], members)
        if kind == "tensor":
            return ow.Tensor.from_bytes(described(value), bytes.fromhex(value["data_hex"]))
        return {"bytes": bytes.fromhex, "tensor_desc": described}.get(kind, lambda x: x)(value)

    x = data("x")
    node = op("Identity", "attrs", x)
    for name, attr in recorded.items():
        if name != "is_input_const":
            node.attrs.set(name, convert(attr["type"], attr["value"]), attr["type"])
    node.input_attrs("x").update(in_int=3, in_list_int=[4, 5], in_string="s")
    node.output_attrs(0).update(out_bool=True, out_float=2.5)
    return ow.Graph.from_inputs("every_attr_kind", [x], [node])


def subgraphs_if_while_case():
    def while_cond():
        x = data("cond_x")
        less = op("Less", "less", x, const("limit", np.float32(10)))
        return ow.Graph.from_inputs("while_cond", [x], [less])

    def while_body():
        x = data("body_x")
        inner = branching("inner_if", x, x, relu_graph("inner_then"), relu_graph("inner_else"))
        return ow.Graph.from_inputs("while_body", [x], [inner])

    def if_then():
        x = data("then_x")
        loop = op("While", "while").set_input("input", [x]).create_dynamic_output("output", 1)
        loop.set_subgraph("cond", while_cond).set_subgraph("body", while_body)
        return ow.Graph.from_inputs("if_then", [x], [loop])

    pred, index = data("pred", desc(dtype="bool")), data("index", desc(dtype="int32"), 1)
    x = data("x", index=2)
    first = branching("if", pred, x, if_then, lambda: relu_graph("if_else"))
    case = op("Case", "case", index).set_input("input", [first]).create_dynamic_output("output", 1)
    for number in range(3):
        case.set_subgraph(("branches", number), relu_graph(f"branch{number}"))
    return ow.Graph.from_inputs("subgraphs_if_while_case", [pred, index, x], [case])
