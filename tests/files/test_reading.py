"""Files from other writers, sound and damaged."""

import struct

import pytest

import opwright as ow
from support import ge_proto

FLOATS = 'dtype: DT_FLOAT shape { dim: 2 dim: 3 } layout: "ND"'
DATA = f'op {{ name: "x" type: "Data" input_desc {{ {FLOATS} }} output_desc {{ {FLOATS} }} }}'


def relu(source):
    return f'op {{ name: "r" type: "Relu" input: "{source}" input_desc {{}} output_desc {{}} }}'


def container(*partitions, old_style=False):
    entry = "<III" if old_style else "<I4xQQ"
    body = struct.pack("<I" if old_style else "<I4x", len(partitions))
    body += b"".join(struct.pack(entry, kind, 0, len(data)) for kind, data in partitions)
    body += b"".join(data for _, data in partitions)
    header = bytearray(b"IMOD".ljust(256, b"\0"))
    struct.pack_into("<I", header, 76 if old_style else 184, len(body))
    return bytes(header) + body


def fault(path):
    with pytest.raises(ow.Error) as raised:
        ow.load(path)
    assert isinstance(raised.value, ValueError)
    (diagnostic,) = raised.value.diagnostics
    assert ow.check(path).diagnostics == [diagnostic]
    assert (diagnostic.rule, diagnostic.file) == ("damaged-file", str(path))
    return diagnostic


def test_a_file_as_torchair_writes_it(tmp_path):
    blank = 'dtype: DT_FLOAT layout: "ND"'
    text = f"""graph {{ name: "g"
        op {{ name: "out" type: "NetOutput" input: "a:b:0" input_desc {{ {blank} }} }}
        op {{ name: "a:b" type: "MatMulV2" input: ["x:-1", "x:0", "x:0", ""]
              attr {{ key: "transpose_x2" value {{ b: true }} }}
              input_desc {{ {blank} }} input_desc {{ {blank} }} input_desc {{}}
              output_desc {{ {blank} }} }}
        {DATA} }}"""
    graph = ow.load(ge_proto.write(tmp_path / "g.air", text))
    assert [node.name for node in graph.node("a:b").control_inputs] == ["x"]
    assert graph.infer().diagnostics == []
    assert graph.outputs[0].desc == ow.TensorDesc([2, 2], "float32")


def test_attrs_of_a_desc_outrank_its_fields(tmp_path):
    text = """graph { op { name: "x" type: "Data"
        output_desc { dtype: DT_INT4 layout: "FRACTAL_Z:32" }
        output_desc { dtype: DT_FLOAT layout: "ND"
            attr { key: "format_for_int" value { i: 3 } }
            attr { key: "origin_format" value { s: "NHWC" } }
            attr { key: "__tensor_desc_data_type__" value { i: 13 } } } } }"""
    first, second = (
        v.desc for v in ow.load(ge_proto.write(tmp_path / "g.air", text)).nodes[0].outputs
    )
    assert (first.data_type.name, first.format.name) == ("DT_INT4", "FORMAT_FRACTAL_Z")
    assert first.sub_format == 32
    assert (second.data_type.name, second.format.name) == ("DT_DUAL", "FORMAT_NC1HWC0")
    assert second.origin_format.name == "FORMAT_NHWC"


def test_what_we_do_not_model_survives_edits_and_text(tmp_path):
    model = ge_proto.parse(f"""name: "m" version: 3 graph {{ name: "g"
        op {{ name: "x" type: "Custom" input: "" stream_id: 7 workspace_bytes: [32, 64]
            attr {{ key: "body" value {{ g {{ name: "inner" }} }} }}
            attr {{ key: "symbol" value {{ expression: "s0 + 1" }} }}
            attr {{ key: "untyped" value {{ list {{ i: 1 }} }} }}
            attr {{ key: "latin" value {{ s: "caf\\351" }} }}
            attr {{ key: "gone" value {{ td {{ size: 4 }} }} }}
            input_desc {{ {FLOATS} }}
            output_desc {{ {FLOATS} name: "y" data_offset: 512 size: 24
                attr_groups {{ attr_group_def {{ tensor_attr_group {{
                    origin_symbol_shape: "s0" }} }} }} }} }} }}""")
    op = model.graph[0].op[0]
    unknown = b"\xf8\x07\x2a\x85\x08\x01\x02\x03\x04\x8a\x08\x02\xff\x00"
    for message in (model, model.graph[0], op, op.input_desc[0]):
        message.MergeFromString(unknown)
    (tmp_path / "in.air").write_bytes(model.SerializeToString())

    graph = ow.load(tmp_path / "in.air")
    del graph.nodes[0].attrs["gone"]
    graph.nodes[0].set_output_desc(0, ow.TensorDesc([5], "int8"))
    graph.save(tmp_path / "out.txt")
    ow.load(tmp_path / "out.txt").save(tmp_path / "out.air")

    assert (tmp_path / "out.air").read_bytes().count(unknown) == 4
    saved = ge_proto.decode(tmp_path / "out.air")
    changed = saved.graph[0].op[0].output_desc.pop()
    assert (changed.name, changed.data_offset, list(changed.shape.dim)) == ("y", 512, [5])
    assert changed.attr_groups == op.output_desc[0].attr_groups
    assert changed.size == 0, "the size was that of the old shape"
    del op.output_desc[0], op.attr["gone"]
    assert saved == model


def test_text_in_any_spelling(tmp_path):
    text = """\ufeff# a comment\rgraph: < name: 'a' "b\\x41\\u00e9\\n";
        op { name: "x", type: "NoOp"\r
        attr: [{ key: "f" value { list { f: [1e3, -inf, 2.5f] val_type: 3 } } },
               { key: "i" value { list { i: [0x10, 010, -9223372036854775808]
                                         val_type: VT_LIST_INT } } }] } >"""
    (tmp_path / "g.txt").write_text(text, encoding="utf-8", newline="")
    graph = ow.load(tmp_path / "g.txt")
    assert graph.name == "abAé\n"
    assert dict(graph.nodes[0].attrs) == {"f": [1e3, -float("inf"), 2.5], "i": [16, 8, -(2**63)]}


def test_an_unknown_field_in_text_is_a_warning(tmp_path):
    (tmp_path / "g.txt").write_text(
        f'graph {{\n  nmae: "g" later {{ a: [1, 2] }}\n{DATA} }}', "utf-8"
    )
    first, _ = ow.check(tmp_path / "g.txt").diagnostics
    assert (first.rule, first.line, first.help) == ("unknown-field", 2, "did you mean `name`?")


def test_a_fault_in_a_dump_has_the_line_of_its_node(tmp_path):
    other = FLOATS.replace("dim: 3", "dim: 4")
    add = f'op {{ name: "sum" type: "Add" input: ["x:0", "x:0"] input_desc {{ {FLOATS} }}'
    text = f"graph {{\n{DATA}\n{add} input_desc {{ {other} }} output_desc {{ {FLOATS} }} }} }}"
    (tmp_path / "g.txt").write_text(text, "utf-8")
    (found,) = ow.check(tmp_path / "g.txt").diagnostics
    assert (found.rule, found.node, found.line) == ("incompatible-inputs", "sum", 3)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('name: "m"', "holds no graph"),
        (f"graph {{ {DATA} {relu('y:0')} }}", "an edge from `y`"),
        (f"graph {{ {DATA} {relu('x:1')} }}", "which has 1 output desc"),
        (f"graph {{ {DATA} {relu('x:one')} }}", "does not end in a number"),
        (f'graph {{ {DATA} op {{ name: "r" input: "x:0" }} }}', "but 0 input descs"),
        (f'graph {{ output: "y:0" {DATA} }}', "returns output 0 of `y`"),
        ('graph { op { name: "f" subgraph_name: "body" } }', "no graph called `body`"),
        ('graph { name: "g" op { name: "f" subgraph_name: "g" } }', "subgraph of itself"),
        ('graph { name: "g" } graph { name: "g" }', "two graphs are called `g`"),
    ],
)
def test_a_model_that_is_no_graph(tmp_path, text, expected):
    assert expected in fault(ge_proto.write(tmp_path / "g.air", text)).message


@pytest.mark.parametrize(
    ("text", "line", "expected"),
    [
        ("graph {\n  op {\n", 2, "cut short"),
        ('graph {\n  name: "g\n}', 2, "this string has no end"),
        ("graph { op {\n id: 1.5 } }", 2, "expected a 64-bit integer, found `1.5`"),
        ("graph { op { input_desc {\n\n dtype: DT_FLAOT } } }", 3, "`DT_FLAOT` is no `dtype`"),
        ('graph { name: "a"\n name: "b" }', 2, "given twice"),
        ("graph {}\n}", 2, "expected a field, found `}`"),
    ],
)
def test_damaged_text_is_located(tmp_path, text, line, expected):
    (tmp_path / "g.txt").write_text(text, "utf-8")
    found = fault(tmp_path / "g.txt")
    assert found.line == line
    assert expected in found.message


MODEL = ge_proto.parse(f"graph {{ {DATA} }}").SerializeToString()


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("g.air", b"", "empty"),
        ("g.air", MODEL[:-3], "at byte 0, a field runs past the end"),
        ("g.air", b"\x3a\xff\xff\xff\xff\xff\xff\xff\xff\x7f", "runs past the end"),
        ("g.air", b"\x08\x09\x12\x07pytorch", "ONNX"),
        ("g.air", b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        ("ge_proto_1.txt", "graph {}".encode("utf-16"), "UTF-16"),
        ("g.om", MODEL, "starts with `IMOD`"),
        ("g.om", b"IMOD", "ends inside its 256-byte header"),
        ("g.om", container((0, MODEL))[:-1], "cut short"),
        ("g.om", container((1, MODEL)), "no partition holds a graph"),
        ("g.om", container((0, MODEL)).replace(b"\1\0\0\0", b"\xff" * 4, 1), "partition table"),
        ("g.om", b"IMOD" + b"\1" * 252, "encrypted"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value,
)
def test_damaged_bytes_name_their_cause(tmp_path, cli, name, content, expected):
    (tmp_path / name).write_bytes(content)
    assert expected in fault(tmp_path / name).message
    shown = cli("show", tmp_path / name)
    assert shown.status == 1
    assert expected in shown.err


@pytest.mark.parametrize("old_style", [False, True])
def test_weights_come_from_their_partition(tmp_path, old_style):
    desc = 'dtype: DT_UINT8 shape { dim: 3 } layout: "ND" weight_size: 3 data_offset: 2'
    value = f'attr {{ key: "value" value {{ t {{ desc {{ {desc} }} }} }} }}'
    model = ge_proto.parse(f'graph {{ op {{ name: "w" type: "Const" {value} }} }}')
    content = container((1, b"abcdefg"), (0, model.SerializeToString()), old_style=old_style)
    (tmp_path / "g.om").write_bytes(content)
    assert ow.load(tmp_path / "g.om").nodes[0].attrs["value"].tobytes() == b"cde"


def test_wrong_calls(tmp_path):
    with pytest.raises(FileNotFoundError) as raised:
        ow.load(tmp_path / "missing.air")
    assert isinstance(raised.value, ow.Error)
    with pytest.raises(ow.Error, match="found int"):
        ow.load(3)
    with pytest.raises(ow.Error, match=r"only atc makes \.om files"):
        ow.Graph().save(tmp_path / "g.om")


def test_a_folder_search_takes_only_graph_files(tmp_path):
    (tmp_path / "notes.txt").write_text("graph theory {", "utf-8")
    (tmp_path / "dump.txt").write_text(f'name: "m"\ngraph {{ {DATA} }}', "utf-8")
    (tmp_path / "g.air").write_bytes(MODEL)
    report = ow.check(tmp_path)
    assert (report.ok, report.op_count) == (True, 2)


def test_damage_inside_an_op_names_the_op_and_its_line(tmp_path):
    (tmp_path / "g.txt").write_text(f"graph {{ {DATA}\n{relu('x:')} }}", "utf-8")
    diagnostic = fault(tmp_path / "g.txt")
    assert (diagnostic.node, diagnostic.line) == ("r", 2)


def test_another_framework_s_text_is_named_as_such(tmp_path):
    (tmp_path / "net.txt").write_text('name: "net" layer { name: "data" type: "Input" }', "utf-8")
    with pytest.raises(ow.Error, match="no GE dump"):
        ow.load(tmp_path / "net.txt")


def test_a_mindir_model_is_not_taken_for_a_damaged_graph(shared):
    with pytest.raises(ow.Error, match="lowered, not loaded"):
        ow.load(shared / "cases/mindir/lenet.mindir")


def test_a_path_with_a_nul_is_refused():
    with pytest.raises(ow.Error, match="NUL"):
        ow.Graph().save("a\0.air")


def test_an_air_file_past_protobuf_s_limit_is_refused_unread(tmp_path):
    with open(tmp_path / "g.air", "wb") as file:
        file.truncate(2**31)
    assert "under 2 GiB" in fault(tmp_path / "g.air").message
    (tmp_path / "g.air").unlink()
