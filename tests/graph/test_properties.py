"""Random graphs and edits, against a model made of dicts."""

import graphlib
import pickle
from random import Random

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

import opwright as ow
from opwright import ops
from support.graph import F32, data, op, portrait

picks = st.integers(0, 1000)
STEPS = [
    (lambda a, b: a + b, np.add),
    (lambda a, b: a @ b, np.matmul),
    (lambda a, b: ops.Transpose(a, [1, 0]), lambda a, b: a.T),
    (lambda a, b: ops.ConcatV2([a, b], 0), lambda a, b: np.concatenate([a, b])),
    (lambda a, b: ops.Reshape(a, ops.Shape(b)), lambda a, b: a.reshape(b.shape)),
    (lambda a, b: ops.ReduceSum(a, [0], keep_dims=True), lambda a, b: a.sum(0, keepdims=True)),
    (lambda a, b: ops.If(True, [a, b], ops.Mul, ops.Sub)[0], np.multiply),
]
shapes = st.lists(st.tuples(st.integers(1, 3), st.integers(1, 3)), min_size=1, max_size=3)
programs = st.lists(st.tuples(st.sampled_from(STEPS), picks, picks), max_size=10)


def build(shapes, program):
    """Runs a program on a graph and on arrays, which must refuse the same steps."""
    graph = ow.Graph()
    pairs = [(graph.input(f"x{i}", ow.TensorDesc(s)), np.ones(s)) for i, s in enumerate(shapes)]
    for (ours, theirs), first, second in program:
        (a, array_a), (b, array_b) = pairs[first % len(pairs)], pairs[second % len(pairs)]
        try:
            expected = theirs(array_a, array_b)
        except ValueError:
            expected = None
        try:
            pairs.append((ours(a, b), expected))
        except ow.InferenceError:
            assert expected is None
        else:
            assert pairs[-1][0].desc.shape == expected.shape
    graph.outputs = [value for value, _ in pairs[-2:]]
    return graph


@given(shapes, programs)
def test_built_graphs_agree_with_numpy_and_need_no_more_inference(shapes, program):
    graph = build(shapes, program)
    before = portrait(graph)
    assert not graph.infer().diagnostics
    assert portrait(graph) == before == portrait(pickle.loads(pickle.dumps(graph)))


@given(shapes, programs, st.sampled_from(["g.air", "g.txt"]))
@settings(max_examples=40)
def test_built_graphs_survive_a_file(tmp_path_factory, shapes, program, name):
    graph, path = build(shapes, program), tmp_path_factory.getbasetemp() / name
    graph.save(path)
    loaded = ow.load(path)
    assert portrait(loaded) == portrait(graph)
    assert not ow.check(loaded).diagnostics


def test_plain_nodes_come_out_as_drafts_do():
    """Any option, even an empty one, makes the builder take its long way."""
    descs = [
        F32,
        ow.TensorDesc([3], "float32"),
        ow.TensorDesc([1, 3, 8, 8], "float16", "NCHW"),
        ow.TensorDesc([-1, 3], "float32", shape_range=[(1, 4)]),
        ow.TensorDesc([-2], "float32"),
    ]

    def outcome(seed, op_type, count, **options):
        random, graph = Random(seed), ow.Graph()
        values = [graph.input(f"x{i}", desc) for i, desc in enumerate(descs)]
        values += [graph.constant([1, 0]), ops.Shape(values[3]), ops.Relu(values[0]), None]
        favourite = random.choice(values)
        inputs = [random.choice([favourite, random.choice(values)]) for _ in range(count)]
        try:
            node = graph.add(op_type, inputs, name=random.choice([None, "n", "x0"]), **options)
        except ow.Error as error:
            return str(error), portrait(graph)
        return [(value.elements, value.uses) for value in node.outputs], portrait(graph)

    added = 0
    built_in = [op for op in ow.Registry().values() if op.tier == "built-in"]
    # The rare ops share most of their code, so a sample of them is enough.
    chosen = [it for it in built_in if it.origin == "built-in"] + built_in[::16]
    for op_type, prototype in {it.op_type: it for it in chosen}.items():
        for attempt in range(6):
            case = f"{op_type}{attempt}", op_type, len(prototype.inputs)
            short = outcome(*case)
            assert short == outcome(*case, control_inputs=[]), case
            added += not isinstance(short[0], str)
    assert added > 300


@given(st.lists(st.tuples(picks, picks), max_size=12), st.randoms())
def test_the_order_of_linking_does_not_change_the_graph(sources, random):
    def assemble(order):
        operators = [data("x"), *(op("Add", f"n{number}") for number in range(len(sources)))]
        for number, slot in order:
            operators[number + 1].set_input(slot, operators[sources[number][slot] % (number + 1)])
        graph = ow.Graph.from_operators("g", operators)
        assert len(ow.Graph.from_inputs("g", operators[:1]).nodes) == len(operators)
        assert not graph.infer().diagnostics
        return portrait(graph)

    links = [(number, slot) for number in range(len(sources)) for slot in (0, 1)]
    assert assemble(links) == assemble(random.sample(links, len(links)))


class Edits(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.graph = ow.Graph()
        self.graph.input("x", F32)
        self.inputs, self.controls, self.made = {"x": [None]}, set(), 0

    def pick(self, number):
        name = list(self.inputs)[number % len(self.inputs)]
        return name, self.graph.node(name)

    @rule(sources=st.lists(picks, min_size=1, max_size=3))
    def add(self, sources):
        names, nodes = zip(*map(self.pick, sources), strict=True)
        self.made += 1
        self.graph.add("AddN", [nodes], name=f"n{self.made}", check=False)
        self.inputs[f"n{self.made}"] = list(names)

    @rule(consumer=picks, slot=picks, source=st.none() | picks)
    def link(self, consumer, slot, source):
        name, node = self.pick(consumer)
        if name != "x":
            slot %= len(self.inputs[name])
            self.inputs[name][slot], source = (None, None) if source is None else self.pick(source)
            node.set_input(slot, source)

    @rule(first=picks, second=picks)
    def toggle_control(self, first, second):
        (source_name, source), (name, node) = self.pick(first), self.pick(second)
        self.controls ^= {(source_name, name)}
        is_wanted = (source_name, name) in self.controls
        (node.add_control_input if is_wanted else node.remove_control_input)(source)

    @rule(first=picks, second=picks)
    def replace_uses(self, first, second):
        (old_name, old), (new_name, new) = self.pick(first), self.pick(second)
        old.output().replace_uses(new.output())
        for name in self.inputs.keys() - {new_name}:
            self.inputs[name] = [new_name if s == old_name else s for s in self.inputs[name]]

    @rule(victim=picks)
    def remove(self, victim):
        gone, node = self.pick(victim)
        if gone != "x":
            self.graph.remove(node)
            del self.inputs[gone]
            self.controls = {edge for edge in self.controls if gone not in edge}
            for name, sources in self.inputs.items():
                self.inputs[name] = [None if source == gone else source for source in sources]

    @rule()
    def go_on_with_a_copy(self):
        self.graph = self.graph.copy()

    @invariant()
    def both_ends_of_each_edge_agree(self):
        nodes = self.graph.nodes
        assert {n.name: [v and v.node.name for v in n.inputs] for n in nodes} == self.inputs
        uses = [(n.name, user.name, slot) for n in nodes for user, slot in n.output().uses]
        edges = [(s, n, i) for n, each in self.inputs.items() for i, s in enumerate(each) if s]
        assert sorted(uses) == sorted(edges)
        assert {(s.name, n.name) for n in nodes for s in n.control_inputs} == self.controls
        assert {(n.name, t.name) for n in nodes for t in n.control_outputs} == self.controls

    @invariant()
    def the_check_finds_exactly_what_is_wrong(self):
        before = {name: {s for s in sources if s} for name, sources in self.inputs.items()}
        for source, name in self.controls:
            before[name].add(source)
        expected = set()
        try:
            graphlib.TopologicalSorter(before).prepare()
        except graphlib.CycleError:
            expected.add("cycle")
        else:
            order = [node.name for node in self.graph.topological_order()]
            assert all(before[name] <= set(order[:at]) for at, name in enumerate(order))
        if any(None in sources for name, sources in self.inputs.items() if name != "x"):
            expected.add("unlinked-input")
        assert {found.rule for found in self.graph.infer(check=False).diagnostics} == expected


TestEdits = Edits.TestCase
TestEdits.settings = settings(max_examples=40, stateful_step_count=25)
