"""No save changes what another model, or the old one, computes."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import opwright as ow
from support.machine import symlink
from support.weights import computed, contents, weighted

RELEASED = Path(__file__).with_name("saved_by_0.1.0")
# Unless it is told otherwise, Windows takes 260 characters for a whole path.
LONG = "x" * (220 if os.name == "posix" else 100)
NAMES = ["检测.air", "识别.air", "a.b.air", "a_b.air", "a b.txt", "a_b.txt", f"{LONG}.air"]
posix = pytest.mark.skipif(os.name != "posix", reason="it needs links and limits")


@pytest.fixture
def model(tmp_path_factory):
    return lambda *weights: weighted(tmp_path_factory.mktemp("scratch"), *weights)


@pytest.mark.parametrize("names", [("检测.air", "识别.air"), ("a.b.air", "a_b.air")])
def test_names_that_look_alike_keep_their_own_weights(model, names):
    model(b"first").save(names[0])
    model(b"other").save(names[1])
    assert [computed(name) for name in names] == [[b"first"], [b"other"]]


@pytest.mark.parametrize("copy", ["copy.air", "copy.txt"])
def test_a_copy_outlasts_its_original(cli, model, copy):
    model(b"old").save("net.air")
    assert cli("convert", "net.air", copy).status == 0
    shutil.copy("net.air", "backup.air")
    model(b"new").save("net.air")
    assert [*map(computed, [copy, "backup.air", "net.air"])] == [[b"old"], [b"old"], [b"new"]]


@posix
def test_a_save_that_fails_changes_no_file(model, tmp_path):
    import resource

    model(b"old").save("net.air")
    graph, before = model(b"new"), contents(tmp_path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    # The weights fit, and the model does not.
    resource.setrlimit(resource.RLIMIT_FSIZE, (16, limits[1]))
    try:
        with pytest.raises(ow.Error, match=r"net\.air: File too large"):
            graph.save("net.air")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == before


def test_a_weight_file_that_was_changed_is_left_to_its_model(model):
    model(b"same").save("a.air")
    [file] = Path("air_weight").iterdir()
    file.write_bytes(b"edit")
    model(b"same").save("b.air", force=True)
    assert (computed("a.air"), computed("b.air")) == ([b"edit"], [b"same"])


@posix
def test_a_model_saved_through_a_link_opens_under_both_names(model):
    os.mkdir("v1")
    model(b"old").save("v1/net.air")
    symlink("latest.air", "v1/net.air")
    model(b"new").save("latest.air")
    assert computed("latest.air") == computed("v1/net.air") == [b"new"]


@posix
def test_weights_are_not_saved_where_they_would_not_be_read(model, tmp_path_factory):
    symlink("air_weight", tmp_path_factory.mktemp("elsewhere"))
    with pytest.raises(ow.Error, match="air_weight leads out"):
        model(b"data").save("net.air")


def test_a_model_forced_over_its_own_weight_file_keeps_the_weights(tmp_path):
    weighted(tmp_path, b"data").save("w0", force=True)
    assert computed("w0") == [b"data"]


@pytest.mark.parametrize("name", ["net.air", "net.txt"])
def test_what_the_first_release_saved_opens_and_survives(cli, model, name):
    shutil.copytree(RELEASED, ".", dirs_exist_ok=True)
    assert computed(name) == [b"abcd", b"efgh"]
    shutil.copy(name, f"backup_{name}")
    assert cli("convert", name, "copy.air").status == 0
    model(b"ABCD", b"EFGH").save(name)
    assert computed(f"backup_{name}") == [b"abcd", b"efgh"]
    # That release would replace these files.
    shutil.rmtree(f"air_weight/{name.replace('.', '_')}")
    assert computed("copy.air") == [b"abcd", b"efgh"]


def test_load_warns_of_a_field_that_it_drops():
    Path("net.txt").write_text(
        'graph { name: "g" op { name: "x" type: "Data" novelty: 3 } }', "utf-8"
    )
    with pytest.warns(UserWarning, match=r"(?s)unknown-field.*novelty") as caught:
        ow.load("net.txt")
    assert [warning.filename for warning in caught] == [sys._getframe().f_code.co_filename]


names = st.sampled_from(NAMES)
weights = st.lists(st.sampled_from([b"a", b"b", b"ab", b"abc"]), min_size=1, max_size=3)


@settings(max_examples=40)
@given(st.lists(st.tuples(names, weights | names), max_size=10))
def test_any_saves_and_copies_in_one_folder_change_only_their_own_model(tmp_path_factory, steps):
    root, expected = tmp_path_factory.mktemp("saves"), {}
    (folder := root / "models").mkdir()
    for name, origin in steps:
        if isinstance(origin, list):
            weighted(root / "scratch", *origin).save(folder / name)
            expected[name] = origin
        elif origin in expected:
            ow.load(folder / origin).save(folder / name)
            expected[name] = expected[origin]
        assert {name: computed(folder / name) for name in expected} == expected
