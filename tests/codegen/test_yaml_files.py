"""Folders, files as people save them, and limits."""

import subprocess
import sys

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from opwright.codegen import op_yaml
from opwright.codegen.op_yaml import limits
from opwright.codegen.op_yaml.faults import Faults
from opwright.codegen.op_yaml.parser import parse
from opwright.codegen.op_yaml.places import TextFile
from support.op_yaml import entry, faults, only_fault, op, write_tree

FILE = "op_def/yaml/demo_op.yaml"
DEMO = """\
demo:
  args:
    input:
      dtype: tensor  # 输入
  returns:
    out:
      dtype: tensor
  dispatch:
    enable: True
"""
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
DEEP_ALIASES = f"a: &a {'[' * 40}{']' * 40}\nb: {'[' * 40}*a{']' * 40}"


@pytest.mark.parametrize(
    "text",
    [DEMO.replace("\n", "\r\n"), "\ufeff" + DEMO, DEMO.rstrip(), f"---\n{DEMO}...\n"],
    ids=["crlf", "bom", "no final line break", "markers"],
)
def test_ways_of_saving(tmp_path, text):
    plain = op_yaml.functions(write_tree(tmp_path / "plain", files={FILE: DEMO}))
    assert op_yaml.functions(write_tree(tmp_path / "other", files={FILE: text})) == plain


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        ("", 1, "empty"),
        ("# nothing yet\n", 1, "empty"),
        ("\n- demo\n", 2, "found a list"),
        ("demo:\n  args: {\n  returns: ]\n", 3, "malformed YAML"),
        ("demo:\n\targs: {}\n", 2, "tab"),
        (f"{DEMO}---\n{DEMO}", 10, "second"),
        (DEMO.encode("gbk"), 4, "UTF-8"),
        (DEMO.encode("utf-16"), 1, "UTF-8"),
        ("demo:\n  args: \x00", 2, "U+0000"),
        ("demo: !!python/object/apply:os.getcwd []", 1, "tag"),
        ("demo: !!python/name:os.getcwd ''", 1, "tag"),
        ("demo: !!int x", 1, "no valid YAML int"),
        ("demo: 2024-13-45", 1, "no valid YAML timestamp"),
        ("[a]: 1", 1, "name as the key"),
        ("demo: &a [*a]", 1, "no anchor"),
        ("demo:\n  <<: 1", 2, "map to merge"),
        pytest.param("demo: " + "9" * 5000, 1, "limit", id="long number"),
        pytest.param("demo: " + "[" * 64 + "]" * 64, 1, "limit of 64", id="deep"),
        pytest.param("demo: " + "[" * 100_000, 1, "nesting", id="very deep"),
        pytest.param(DEEP_ALIASES, 2, "limit of 64", id="deep through aliases"),
        pytest.param(BOMB, 18, "aliases", id="alias bomb"),
    ],
)
def test_broken_files(tmp_path, content, line, words):
    fault = only_fault(write_tree(tmp_path, files={FILE: content}))
    assert (fault.rule, fault.file, fault.line) == ("yaml-file", str(tmp_path / FILE), line)
    assert words in f"{fault.message} {fault.help}"


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("dtype: tensor  #", "dtype:\xa0tensor  #", "no-break space"),
        ("dtype: tensor  #", "dtype\uff1atensor  #", "full-width colon"),
        ("returns:", "returns\uff1a", "full-width colon"),
    ],
)
def test_look_alike_punctuation_is_named(tmp_path, right, wrong, words):
    assert words in only_fault(write_tree(tmp_path, files={FILE: DEMO.replace(right, wrong)})).help


def test_a_file_past_the_size_limit(tmp_path):
    write_tree(tmp_path, files={FILE: b"#" * (limits.MAX_FILE_BYTES + 1)})
    assert "16 MiB" in only_fault(tmp_path).message


def test_too_many_arguments_or_overloads(tmp_path):
    args = {f"a{number}": {"dtype": "int"} for number in range(limits.MAX_ARGUMENTS + 1)}
    overloads = [{"alias": "other"}] * (limits.MAX_OVERLOADS + 1)
    report = op_yaml.check_tree(write_tree(tmp_path, {"demo": op(args)}, {"demo": overloads}))
    assert ["limit" in fault.message for fault in report.diagnostics] == [True, True]


def plain(node):
    if isinstance(node.value, dict):
        return {key: plain(item) for key, item in node.value.items()}
    return [plain(item) for item in node.value] if isinstance(node.value, list) else node.value


def test_scalars_anchors_and_merges_read_as_in_pyyaml():
    text = """
    scalars: [None, 1e-5, 1.0e-5, 0., 0x10, 010, 1_000, yes, Off, ~, "True", !!str 1, -.inf]
    one: &one {a: 1, b: &two 2}
    merged: {c: *two, <<: [*one, {a: 3, d: 4}], b: 5}
    """
    assert repr(plain(parse(TextFile("", text), Faults()))) == repr(yaml.safe_load(text))


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
        max_leaves=8,
    )
)
def test_whatever_pyyaml_writes_is_read_back(data):
    assert plain(parse(TextFile("", yaml.safe_dump(data)), Faults())) == data


def test_only_yaml_files_directly_inside_are_read(tmp_path):
    junk = ["doc/a.yaml", "notes.txt", "a.yaml.orig", "._demo_op.yaml", "folder.yaml/a"]
    write_tree(tmp_path, {"demo": op()}, files={f"op_def/yaml/{name}": "[" for name in junk})
    assert faults(tmp_path) == []


def test_a_name_in_two_files(tmp_path):
    fault = only_fault(write_tree(tmp_path, {"other": op(), "demo": op()}, files={FILE: DEMO}))
    assert (fault.rule, fault.line) == ("yaml-duplicate-name", 10)
    assert fault.message.endswith("demo_op.yaml:1")


def test_infer_wins_silently(tmp_path):
    infer = {"op_def/yaml/infer/a.yaml": {"demo": op(view=True)}}
    write_tree(tmp_path, {"demo": {"never": "read"}}, files=infer)
    assert faults(tmp_path) == []
    assert op_yaml.load_tree(tmp_path).ops["demo"].view


@pytest.mark.parametrize("broken", ["demo:\n  args: [", ""])
def test_the_users_of_a_broken_file_are_not_blamed(tmp_path, broken):
    write_tree(tmp_path, api={"demo": entry(), "typo": entry("dmeo")}, files={FILE: broken})
    assert [rule for rule, *_ in faults(tmp_path)] == ["api-unknown-name", "yaml-file"]


def test_folders(tmp_path):
    with pytest.raises(FileNotFoundError):
        op_yaml.check_tree(tmp_path / "nowhere")
    assert faults(tmp_path) == [("yaml-file", "op_def/yaml", None)]

    write_tree(tmp_path / "ops", {"demo": op()})
    (tmp_path / "ops/api_def").rmdir()
    assert " demo(" in op_yaml.functions(tmp_path)["functions.h"]
    with pytest.raises(op_yaml.OpYamlError, match="api_def"):
        op_yaml.api(tmp_path)

    (tmp_path / "ops/op_def/deprecated").touch()
    assert "found a file" in only_fault(tmp_path).message


def test_the_rules_need_no_extra_and_a_missing_one_is_named(tmp_path):
    code = """
import sys
sys.modules["yaml"] = sys.modules["jinja2"] = None
from opwright.codegen.op_yaml import check_tree, rules
print(rules.RULES[0].name)
check_tree(".")
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, encoding="utf-8")
    assert result.stdout == "yaml-file\n"
    assert "MissingExtraError: this needs the PyYAML package" in result.stderr
