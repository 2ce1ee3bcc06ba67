"""Weights in files beside the model."""

import numpy as np
import pytest

import opwright as ow
from support import ge_proto
from support.machine import symlink

DESC = 'dtype: DT_UINT8 shape { dim: 4 } layout: "ND"'


def attr(key, value):
    return f'attr {{ key: "{key}" value {{ {value} }} }}'


def model(folder, op_type, *attrs):
    op = f'op {{ name: "w" type: "{op_type}" {" ".join(attrs)} output_desc {{ {DESC} }} }}'
    return ge_proto.write(folder / "m.air", f'graph {{ name: "g" output: "w:0" {op} }}')


def const(folder, location, length=4):
    where = attr("location", f's: "{location}"'), attr("length", f"i: {length}")
    return model(folder, "Const", attr("value", f"t {{ desc {{ {DESC} }} }}"), *where)


def file_constant(folder, *where):
    shape = attr("shape", "list { i: 4 val_type: VT_LIST_INT }")
    return model(folder, "FileConstant", shape, attr("dtype", "dt: 4"), *where)


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "model"
    (folder / "weights").mkdir(parents=True)
    (folder / "weights/all").write_bytes(b"abcdefgh")
    (folder / "weights/pointer").write_text(
        "version https://git-lfs.github.com/spec/v1\nsize 4\n", "utf-8"
    )
    (tmp_path / "outside").write_bytes(b"ABCDEFGH")
    return folder


def test_a_const_gets_its_data_and_is_saved_whole(folder, tmp_path):
    graph = ow.load(const(folder, "weights/all"))
    assert list(graph.nodes[0].attrs) == ["value"]
    graph.save(tmp_path / "copy.air")
    assert ge_proto.decode(tmp_path / "copy.air").graph[0].op[0].attr["value"].t.data == b"abcd"


@pytest.mark.parametrize(
    ("location", "length", "expected"),
    [
        ("../outside", 4, "outside the model's folder"),
        ("{root}/outside", 4, "outside the model's folder"),
        ("link", 4, "outside the model's folder"),
        ("missing", 4, "cannot be read"),
        ("weights", 4, "no regular file"),
        ("weights/all", 2**62, "has 8 bytes"),
        ("weights/all", -1, "has 8 bytes"),
        ("weights/pointer", 4, "Git LFS pointer"),
    ],
)
def test_bad_weight_files(folder, location, length, expected):
    location = location.format(root=folder.parent.as_posix())
    if location == "link":
        symlink(folder / "link", folder.parent / "outside")
    with pytest.raises(ow.Error, match=expected):
        ow.load(const(folder, location, length))

    path = file_constant(
        folder, attr("location", f's: "{location}"'), attr("length", f"i: {length}")
    )
    with pytest.warns(UserWarning, match="unread-weights"):
        assert "_value" not in ow.load(path).nodes[0].attrs
    (warning,) = ow.check(path).diagnostics
    assert (warning.rule, warning.severity) == ("unread-weights", "warning")
    assert expected in warning.message


def test_a_file_constant_runs_wherever_it_is_saved(folder, tmp_path):
    where = attr("location", 's: "weights/all"'), attr("offset", "i: 2"), attr("length", "i: 4")
    original = file_constant(folder, *where)
    graph = ow.load(original)

    graph.save(folder / "beside.air")
    assert ge_proto.decode(folder / "beside.air") == ge_proto.decode(original)
    assert not (folder / "air_weight").exists()

    graph.save(tmp_path / "moved.air")
    assert [file.read_bytes() for file in (tmp_path / "air_weight").iterdir()] == [b"cdef"]
    for path in (original, tmp_path / "moved.air"):
        assert ow.run(ow.load(path), [])[0].tobytes() == b"cdef"


def test_an_absolute_path_inside_the_folder_is_read(folder):
    path = file_constant(folder, attr("file_path", f's: "{folder.as_posix()}/weights/all"'))
    assert ow.load(path).nodes[0].attrs["_value"].tobytes() == b"abcd"


def test_large_weights_share_the_bytes_of_their_file(tmp_path):
    graph = ow.Graph()
    graph.outputs = [graph.constant(np.full(1 << 20, fill, np.uint8)) for fill in (1, 2)]
    graph.save(tmp_path / "g.air")
    first, second = (v.constant.numpy() for v in ow.load(tmp_path / "g.air").outputs)
    content = (tmp_path / "g.air").read_bytes()
    distance = content.index(second.tobytes()) - content.index(first.tobytes())
    assert second.ctypes.data - first.ctypes.data == distance


def test_a_file_constant_with_too_few_bytes_is_reported(folder):
    path = file_constant(folder, attr("location", 's: "weights/all"'), attr("length", "i: 3"))
    (warning,) = ow.check(path).diagnostics
    assert warning.message.endswith("uint8[4] takes 4 bytes, but its file gives 3")
