"""`ow.run`, which turns what callers give into a plan and its inputs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, MutableMapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from opwright._core import Tensor, did_you_mean
from opwright._errors import InvalidTypeError, InvalidValueError
from opwright._graph import Graph, Node, Value
from opwright._numbers import as_array, held_in
from opwright._progress import Progress
from opwright.reference.conformance import dtype_of, require_fit
from opwright.reference.evaluator import Datum, Evaluator, Reference, read
from opwright.reference.kernel import Array, Function, Kernel
from opwright.reference.plan import Plan


def run(
    graph: Graph,
    inputs: Sequence[ArrayLike] | Mapping[str, ArrayLike] = (),
    *,
    kernels: Mapping[str, Function] | None = None,
    outputs: Iterable[Value | Node | str] | None = None,
    variables: MutableMapping[str, Array] | None = None,
) -> list[Array]:
    """Computes a graph's outputs on the CPU, and checks every result against its inferred desc.

    `inputs` are in the order of `graph.inputs`, or by name. `kernels` maps op types to functions,
    which take the inputs by position and any attrs by name. `outputs` picks other values: a
    `Value`, a `Node` for all its outputs, the name of a model's output, `"node"` or `"node:1"`.
    `variables` holds the state of Variable nodes by name, and is updated; without it, each run
    starts from their `value` attrs.
    """
    if not isinstance(graph, Graph):
        raise InvalidTypeError(f"expected a Graph, found {type(graph).__name__}")
    if not isinstance(kernels, Mapping | None):
        raise InvalidTypeError(f"expected a dict of kernels, found {type(kernels).__name__}")
    picks = [outputs] if isinstance(outputs, Value | Node | str) else outputs
    # Before the copy, since a comparison such as `x == 0` gets its node only when it is asked.
    wanted = None if picks is None else _picked(picks, graph)
    inferred = graph.copy()
    inferred.infer()
    if wanted is None:
        plan = Plan(inferred, inferred.outputs, inferred.targets)
    else:
        plan = Plan(inferred, [inferred.node(name).output(slot) for name, slot in wanted], ())
    custom = {op_type: _custom_kernel(op_type, each) for op_type, each in (kernels or {}).items()}
    given = _bound(plan.inputs, inputs)
    # A chip gives infinities and NaNs without comment, and so do these kernels.
    with Progress("running", len(plan.steps)) as progress, np.errstate(all="ignore"):
        evaluator = Evaluator(custom, {} if variables is None else variables, progress.advance)
        evaluator.require_kernels(plan)
        # Copies, since a result may be a view of an input or a weight.
        return [np.array(read(result), order="C") for result in evaluator.run(plan, given)]


def _custom_kernel(op_type: str, function: Function) -> Kernel:
    if not callable(function):
        raise InvalidTypeError(f"the kernel for {op_type} must be a function")
    return Kernel(function)


def _picked(picks: Iterable[Value | Node | str], graph: Graph) -> list[tuple[str, int]]:
    """The values that `picks` stand for, each as its node's name and its position there."""
    names, outputs = {node.name for node in graph.nodes}, graph.named_outputs
    picks = [outputs.get(pick, pick) if isinstance(pick, str) else pick for pick in picks]
    values = [value for pick in picks for value in _values_of(pick, graph, names)]
    return [(value.node.name, value.index) for value in values]


def _values_of(pick: Value | Node | str, graph: Graph, node_names: set[str]) -> Sequence[Value]:
    if isinstance(pick, str):
        name, _, index = pick.rpartition(":")
        if not index.isdecimal() or pick in node_names:
            name, index = pick, "0"
        values = graph.node(name).outputs
        if int(index) >= len(values):
            raise InvalidValueError(f"node {name!r} has no output {index}")
        return [values[int(index)]]
    if not isinstance(pick, Value | Node):
        raise InvalidTypeError(f"an output is a Value, a Node or a name, not {pick!r}")
    if pick.graph != graph:
        raise InvalidValueError(f"{pick!r} is in a subgraph or in another graph")
    return pick.outputs if isinstance(pick, Node) else [pick]


def _bound(
    ports: Sequence[Value], given: Sequence[ArrayLike] | Mapping[str, ArrayLike]
) -> list[Datum]:
    names = [port.node.name for port in ports]
    if isinstance(given, Mapping):
        known = set(names)
        for name in [name for name in given if name not in known]:
            hint = did_you_mean(str(name), names) or f"its inputs are {names}"
            raise InvalidValueError(f"the graph has no input {name!r}: {hint}")
        if missing := [name for name in names if name not in given]:
            raise InvalidValueError(f"no array is given for the inputs {missing}")
        given = [given[name] for name in names]
    elif not isinstance(given, Sequence):
        raise InvalidTypeError(f"inputs must be a list or a dict, not {type(given).__name__}")
    if len(given) != len(ports):
        raise InvalidValueError(f"the graph's inputs are {names}, but {len(given)} were given")
    return [_fed(port, value) for port, value in zip(ports, given, strict=True)]


def _fed(port: Value, value: ArrayLike) -> Datum:
    """Python's numbers and lists take the input's dtype. An array must already have it."""
    name = port.node.name
    given = value.numpy() if isinstance(value, Tensor) else value
    dtype = None if hasattr(given, "dtype") else dtype_of(port.desc)
    try:
        array = as_array(given) if dtype is None else held_in(dtype, given)
    except (InvalidTypeError, InvalidValueError) as error:
        raise InvalidValueError(f"input {name!r} is no tensor of {port.desc}: {error}") from None
    require_fit(array, port.desc, f"input {name!r}")
    return Reference({name: array}, name) if port.node.op_type == "RefData" else array
