"""What the real GE did in small experiments, done again through our API."""

import json

import pytest

import opwright as ow
from support.descs import as_recorded
from support.graph import F32, branching, const, data, desc, op, outline, relu_graph
from support.graph_cases import subgraphs_if_while_case

REFUSED = "refused"

# The probes on which we differ from GE: what we answer, and why.
UNKNOWN_PORT = "GE logs the mistake and leaves the input unlinked"
RELINK = "linking again replaces the link"
DIMS = "dynamic, empty and scalar inputs are fine, and so is a producer that is not inferred yet"
LIST_SYMBOL = "GE loses a list symbol when dynamic ports are created"
UNKNOWN_DTYPE = "what cannot be known is unknown, which is no fault"
DIFFERENCES = {
    "inputs-set-twice": (REFUSED, "a graph is made from its inputs once, and they are read-only"),
    "outputs-not-in-graph": (REFUSED, "GE drops the output without a word"),
    "link-unknown-input-name": (REFUSED, UNKNOWN_PORT),
    "link-unknown-output-name": (REFUSED, UNKNOWN_PORT),
    "link-multi-output-without-index": (REFUSED, UNKNOWN_PORT),
    "relink-both-sources-listed": (["a(-)", "b(-)", "r(b:0)"], RELINK),
    "relink-old-source-listed": (["a(-)"], RELINK),
    "relink-new-source-listed": (["b(-)", "r(b:0)"], RELINK),
    "relink-same-source-twice": (["a(-)", "r(a:0)"], RELINK),
    "dynamic-input-created-3-then-2": ([["x0", "x1"], 2], "the ports follow the count"),
    "verify-dims-scalar": (True, DIMS),
    "verify-dim-zero": (True, DIMS),
    "verify-dim-minus-one": (True, DIMS),
    "verify-dim-minus-two": (True, DIMS),
    "verify-linked-to-uninferred-output": (True, DIMS),
    "verify-required-attr-missing": (False, "GE forgets to look"),
    "verify-unlinked-input-with-shape": (False, "GE takes a shape for a link"),
    "symbol-list": ([3, 0], LIST_SYMBOL),
    "symbol-only-on-absent-optional": ([28], UNKNOWN_DTYPE),
    "symbol-output-without-symbol": ([28], UNKNOWN_DTYPE),
    "symbol-dynamic-empty": ([28], UNKNOWN_DTYPE),
    "symbol-promote-float-string": (REFUSED, "GE reports success with no dtype"),
}

PROBES = {}


def probe(function):
    PROBES[function.__name__.replace("_", "-")] = function


def build(*inputs, outputs=None):
    return ow.Graph.from_inputs("g", inputs, outputs)


def reloaded(graph, folder):
    graph.save(folder / "g.air")
    return ow.load(folder / "g.air")


def add_const_relu():
    x = data("x")
    return x, op("Relu", "r", op("Add", "add", x, const("c")))


def relinked(*listed, new="b"):
    sources = {"a": data("a"), "b": data("b", desc(9, dtype="int8"))}
    relu = op("Relu", "r", sources["a"]).set_input("x", sources[new])
    return build(*(sources[name] for name in listed)) if listed else relu


def cycle():
    a = data("a")
    add = op("Add", "add", a)
    add.set_input("x2", op("Relu", "r", add))
    return build(a)


def fed(source, *consumers):
    """The graph from `source`, once its consumers have been made."""
    return build(source)


def if_graph(name, then_name, else_name):
    x = data(name)
    else_branch = else_name and (lambda: relu_graph(else_name))
    return fed(x, branching("if", x, x, lambda: relu_graph(then_name), else_branch))


@probe
def order_diamond_with_long_arm(_):
    x = data("x")
    return fed(x, op("Add", "join", op("Relu", "l3", op("Relu", "l2", op("Relu", "l1", x))), x))


@probe
def order_after_set_outputs(_):
    x, result = add_const_relu()
    return build(x, outputs=[result])


@probe
def order_twelve_dynamic_inputs(_):
    members = [data(f"d{number}") for number in range(12)]
    return fed(members[0], ow.Operator("ConcatD", "cat").set_input("x", members))


@probe
def inputs_mixed_non_source(_):
    x = data("x")
    return build(op("Relu", "r", x), x)


@probe
def inputs_set_twice(_):
    with pytest.raises(AttributeError):
        build(data("x")).inputs = []
    return REFUSED


@probe
def subgraph_list_order(_):
    return subgraphs_if_while_case()


@probe
def link_copies_desc_but_not_format(_):
    # GE would drop this range. The recorded probe's shape is static, so it does not show there.
    ranged = desc(-1, shape_range=[(1, 8)])
    assert op("Relu", "r", data("a", ranged)).input_desc("x") == ranged
    source = data("a", desc(1, 2, 3, 4, dtype="float16", format="NCHW"))
    return as_recorded(op("Relu", "r", source).input_desc("x"))


@probe
def default_descs(_):
    conv = ow.Operator("Conv2D")
    return [*map(as_recorded, [conv.input_desc("x"), conv.input_desc("bias"), conv.output_desc(0)])]


@probe
def default_names(_):
    names = [ow.Operator(op_type).name.split("_") for op_type in ("Add", "Relu", "Add", "Custom")]
    return [f"{op_type}_{int(number) - int(names[0][1])}" for op_type, number in names]


@probe
def dynamic_input_created_3_then_2(_):
    concat = ow.Operator("ConcatD").create_dynamic_input("x", 3).create_dynamic_input("x", 2)
    return [concat.input_names, concat.dynamic_input_count("x")]


@probe
def attr_set_with_other_type(_):
    attrs = op("Conv2D", groups="two").attrs
    return {"groups": {"type": attrs.types["groups"], "value": attrs["groups"]}}


@probe
def subgraph_depth(folder):
    def nest(depth):
        x = data("x")
        if depth:
            call = ow.Operator("PartitionedCall").set_input("args", [x])
            call.set_subgraph("f", lambda: nest(depth - 1))
        return ow.Graph.from_inputs(f"level{depth}", [x])

    def record(graph):
        count = len(graph.subgraphs)
        reloads = len(reloaded(graph, folder).subgraphs) == count
        return {"valid": True, "subgraphs": count, "reloads": reloads, "n_codes": 0}

    return {str(depth): record(nest(depth)) for depth in (1, 19, 20, 21, 22, 50, 200)}


def concat_inputs(index):
    return ow.Operator("ConcatV2").create_dynamic_input("x", 2, index).input_names


def verifies(operator):
    try:
        operator.verify()
    except ow.InferenceError:
        return False
    return True


def relu_verifies(*shape, dtype="float32"):
    return verifies(op("Relu", None, data("a", desc(*shape, dtype=dtype))))


PROBES |= {
    "order-const-after-consumer": lambda _: build(add_const_relu()[0]),
    "order-after-round-trip": lambda folder: reloaded(build(add_const_relu()[0]), folder),
    "order-consumers-linked-z-then-a": lambda _: fed(
        x := data("x"), op("Relu", "z", x), op("Relu", "a", x)
    ),
    "unconnected-op-left-out": lambda _: fed(x := data("x"), op("Relu", "r", x), op("Relu")),
    "inputs-empty": lambda _: build(),
    "inputs-only-non-source": lambda _: build(op("Relu", "r", data("x"))),
    "inputs-const-only": lambda _: fed(c := const("c"), op("Relu", "r", c)),
    "outputs-not-in-graph": lambda _: build(data("x"), outputs=[op("Relu")]),
    "duplicate-node-names": lambda _: fed(x := data("x"), op("Relu", "x", x)),
    "same-name-in-parent-and-subgraph": lambda _: if_graph("t_x", "t", "e"),
    "duplicate-subgraph-names": lambda _: if_graph("x", "t", "t"),
    "subgraph-builder-missing": lambda _: if_graph("x", "t", None),
    "relink-both-sources-listed": lambda _: relinked("a", "b"),
    "relink-old-source-listed": lambda _: relinked("a"),
    "relink-new-source-listed": lambda _: relinked("b"),
    "relink-same-source-twice": lambda _: relinked("a", new="a"),
    "relink-desc": lambda _: as_recorded(relinked().input_desc("x")),
    "link-unknown-input-name": lambda _: op("Relu").set_input("y", data("a")),
    "link-unknown-output-name": lambda _: op("Relu").set_input("x", data("a"), "x"),
    "link-multi-output-without-index": lambda _: op(
        "Relu", None, op("Split").create_dynamic_output("y", 2)
    ),
    "required-input-unlinked": lambda _: fed(a := data("a"), op("Add", "add", a)),
    "cycle": lambda _: cycle(),
    "round-trip-cycle": lambda folder: reloaded(cycle(), folder),
    "round-trip-colon-in-node-name": lambda folder: reloaded(
        fed(a := data("a:1"), op("Relu", "r", a)), folder
    ),
    "factory-unknown-type-is-empty": lambda _: not op("NoSuchOp").inputs + op("NoSuchOp").outputs,
    "dynamic-input-push-back": lambda _: concat_inputs(None),
    "dynamic-input-push-front": lambda _: concat_inputs(0),
    "dynamic-input-by-index": lambda _: concat_inputs(0),
    "verify-dims-positive": lambda _: relu_verifies(2, 3),
    "verify-dims-scalar": lambda _: relu_verifies(),
    "verify-dim-zero": lambda _: relu_verifies(0, 3),
    "verify-dim-minus-one": lambda _: relu_verifies(-1, 3),
    "verify-dim-minus-two": lambda _: relu_verifies(-2),
    "verify-dim-minus-one-common-verifier-off": lambda _: relu_verifies(-1, 3),
    "verify-dtype-not-in-prototype": lambda _: relu_verifies(2, dtype="bool"),
    "verify-output-dim-minus-one": lambda _: verifies(
        op("Relu", None, data("a")).set_output_desc(0, desc(-1))
    ),
    "verify-unlinked-required-input": lambda _: verifies(op("Add", None, data("a"))),
    "verify-required-attr-missing": lambda _: verifies(op("Cast", None, data("a"))),
    "verify-required-attr-set": lambda _: verifies(op("Cast", None, data("a"), dst_type=1)),
    "verify-unlinked-input-with-shape": lambda _: verifies(op("Relu").set_input_desc(0, F32)),
    "verify-linked-to-uninferred-output": lambda _: verifies(op("Relu", None, op("Relu"))),
}

T = ".DATATYPE(T, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT32}))"
PAIR = f'.INPUT(a, "T").OPTIONAL_INPUT(b, "T").OUTPUT(y, "T"){T}'
MEMBERS = f'.DYNAMIC_INPUT(x, "T").OUTPUT(y, "T"){T}'
FROM_TYPE = f'.OUTPUT(y, "T").REQUIRED_ATTR(T, Type){T}'
LISTS = (
    '.DYNAMIC_INPUT(a, "T").DYNAMIC_INPUT(b, "T").DYNAMIC_OUTPUT(y, "T")'
    ".DATATYPE(T, ListTensorType({DT_FLOAT, DT_INT32}))"
)
PROMOTE = (
    '.INPUT(a, "A").INPUT(b, "B").OUTPUT(y, "C").DATATYPE(A, TensorType::ALL())'
    '.DATATYPE(B, TensorType::ALL()).DATATYPE(C, Promote({"A", "B"}))'
)
SYMBOLS = {
    "same": (PAIR, ["int32", "int32"], {}),
    "optional-absent": (PAIR, ["float16"], {}),
    "mismatch": (PAIR, ["int32", "float32"], {}),
    "out-of-range": (PAIR, ["bool", "bool"], {}),
    "only-on-absent-optional": (f'.OPTIONAL_INPUT(b, "T").OUTPUT(y, "T"){T}', [], {}),
    "from-type-attr": (FROM_TYPE, [], {"T": "int8"}),
    "from-int-attr": (FROM_TYPE.replace("Type)", "Int)"), [], {"T": 3}),
    "attr-out-of-range": (FROM_TYPE, [], {"T": "bool"}),
    "attr-missing": (FROM_TYPE, [], {}),
    "single-allowed-type": ('.OUTPUT(y, "T").DATATYPE(T, TensorType({DT_BOOL}))', [], {}),
    "output-without-symbol": (f'.INPUT(a, "T").OUTPUT(y, TensorType::ALL()){T}', ["int8"], {}),
    "list": (LISTS, [["int32", "float32"]] * 2, {}),
    "list-count-mismatch": (LISTS, [["int32", "float32"], ["int32"]], {}),
    "dynamic-mixed": (MEMBERS, [["int32", "float32"]], {}),
    "dynamic-same": (MEMBERS, [["int32", "int32"]], {}),
    "dynamic-empty": (MEMBERS, [[]], {}),
    "promote-int8-uint8": (PROMOTE, ["int8", "uint8"], {}),
    "promote-float-string": (PROMOTE, ["float32", "string"], {}),
}
SYMBOLS["list-symbols-from-fresh-prototype"] = SYMBOLS["list"]
SYMBOLS["list-count-mismatch-symbols-from-fresh-prototype"] = SYMBOLS["list-count-mismatch"]


def symbol_probe(ports, dtypes, attrs):
    def run(folder):
        (folder / "probe.h").write_text(f"REG_OP(Probe){ports}.OP_END_FACTORY_REG(Probe)", "utf-8")
        registry = ow.Registry()
        registry.load(folder / "probe.h")
        operator = ow.Operator("Probe", registry=registry)
        operator.attrs.update(attrs)
        for port, given in zip(operator.prototype.inputs, dtypes, strict=False):
            if isinstance(given, list):
                operator.set_input(port.name, [data("m", desc(2, dtype=each)) for each in given])
            else:
                operator.set_input(port.name, data("m", desc(2, dtype=given)))
        if ports == LISTS:
            operator.create_dynamic_output("y", 2)
        return [found.data_type for found in operator.infer()]

    return run


PROBES |= {f"symbol-{name}": symbol_probe(*row) for name, row in SYMBOLS.items()}


@pytest.fixture(scope="module")
def recorded(shared):
    probes = json.loads((shared / "cases/graph_probes.json").read_text("utf-8"))
    return {name: found["result"] for name, found in probes.items()}


def test_every_probe_is_run(recorded):
    assert PROBES.keys() == recorded.keys()


@pytest.mark.parametrize("name", PROBES)
def test_probe(name, recorded, tmp_path):
    try:
        ours = PROBES[name](tmp_path)
    except ow.Error:
        ours = REFUSED
    theirs = REFUSED if recorded[name] in ("failed", {"valid": False}) else recorded[name]
    if isinstance(ours, ow.Graph):
        subgraphs = [inner.name for inner in ours.subgraphs]
        whole = {"valid": True, "nodes": outline(ours), "subgraphs": subgraphs}
        ours = outline(ours) if name in DIFFERENCES else whole
    if name in DIFFERENCES:
        assert ours == DIFFERENCES[name][0] != theirs
    else:
        assert ours == theirs
