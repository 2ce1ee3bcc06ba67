"""What ops and API entries mean, and what is said of their faults."""

import ast
import copy
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opwright.codegen import op_yaml
from support.op_yaml import TENSOR, entry, faults, only_fault, op, write_methods, write_tree

OPS = """\
first:
  args:
    input:
      dtpe: tensor
    dim:
      dtype: int
      type_cast: [tensor]
  returns:
    out:
      dtype: number
  dispatch:
    enable: "True"
second:
  args:
  returns: {}
  view: 1
"""
API = """\
first:
  - op_yaml: frist_op.yaml
    py_method: n
    interface: method
  - op_yaml: second_op.yaml
    py_method: m
    kwonlyargs: dim
    varargs: dim
    interface: tensor, function
    Ascend: pyboost
    GPU: pyboost
    CPU: aclnn
"""


def test_every_fault_in_one_run_and_no_more(tmp_path):
    write_tree(tmp_path, OPS, API)
    methods = write_methods(tmp_path / "methods.py", {"m": ["dim"]})
    assert [(rule, line) for rule, _, line in faults(tmp_path, methods)] == [
        ("api-unknown-name", 2),
        ("api-unknown-name", 3),
        ("yaml-invalid-value", 4),
        ("api-incomplete", 12),
        ("yaml-unknown-key", 4),
        ("yaml-invalid-value", 7),
        ("yaml-cpp-function", 10),
        ("yaml-invalid-value", 12),
        ("yaml-invalid-value", 14),
        ("yaml-invalid-value", 16),
    ]
    text = str(op_yaml.check_tree(tmp_path, methods))
    assert "did you mean `first`?" in text
    assert "did you mean `dtype`?" in text


def test_what_an_op_means(tmp_path):
    args = {
        "a": {"dtype": "TypeId", "default": "None", "prim_init": True},
        "b": {"dtype": "int", "default": None, "prim_init": "yes", "type_cast": "tensor ,bool"},
        "c": {"dtype": "str", "default": "'None'"},
    }
    signature = {"rw_write": "a, b", "dtype_group": "(a, b),(c)"}
    definition = op(args, args_signature=signature, dispatch={"CPU": "None"}, labels=None)
    loaded = op_yaml.load_tree(write_tree(tmp_path, {"my_FFT2d_": definition})).ops["my_FFT2d_"]
    assert [(a.dtype, a.optional, a.prim_init, a.type_cast) for a in loaded.args] == [
        ("int", True, True, ()),
        ("int", True, False, ("tensor", "bool")),
        ("str", False, False, ()),
    ]
    assert (loaded.class_name, loaded.function_name) == ("MyFft2d", "my_FFT2d_")
    assert loaded.args_signature.rw_write == ("a", "b")
    assert loaded.args_signature.dtype_groups == (("a", "b"), ("c",))
    assert loaded.dispatch.devices == {"Ascend": "default", "GPU": "default", "CPU": "None"}
    assert loaded.has_cpp_function
    assert not loaded.inplace


def test_dtypes_matter_only_where_code_is_made_of_them(tmp_path):
    blob = {"input": {"dtype": "blob", "arg_handler": "unheard_of"}}
    ops = {"graph_only": op(blob, dispatch={}), "comm": op(blob, dispatch={"is_comm_op": True})}
    write_tree(tmp_path, ops, files={"op_def/func_op/a.yaml": {"composed": op(blob)}})
    assert faults(tmp_path) == []


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ({"self": TENSOR}, "has none"),
        ({"input": TENSOR, "x": TENSOR}, "has `input, x`"),
        ({"x": TENSOR, "a": {"dtype": "int", "arg_handler": "to_par"}}, "mean `to_pair`"),
        ({"x": TENSOR, "a": {"dtype": "int", "type_cast": "tensor, blob"}}, "type `blob`"),
        ({"x": TENSOR, "a": {"dtype": "tuple[blob]"}}, "type `tuple[blob]`"),
    ],
)
def test_ops_that_cannot_be_called(tmp_path, args, words):
    write_tree(tmp_path, {"demo": op(args, dispatch={})}, {"one": entry(), "two": {"alias": "one"}})
    fault = only_fault(tmp_path)
    assert (fault.rule, fault.severity) == ("api-signature", "error")
    assert words in f"{fault.message} {fault.help}"


@pytest.mark.parametrize("dispatch", [{}, {"enable": True}])
def test_a_misspelt_dtype_is_one_fault(tmp_path, dispatch):
    definition = op({"input": TENSOR, "a": {"dtype": "TENSOR"}}, dispatch=dispatch)
    fault = only_fault(write_tree(tmp_path, {"demo": definition}, {"demo": entry()}))
    assert fault.help == "did you mean `tensor`?"


def test_a_function_needs_no_receiver(tmp_path):
    write_tree(tmp_path, {"demo": op({})}, {"demo": entry(interface="function")})
    assert faults(tmp_path) == []


@pytest.mark.parametrize(
    ("incomplete", "words"),
    [
        (entry(CPU="foo"), "for `CPU`, found `foo`"),
        (entry(varargs="nope"), "`varargs` names `nope`"),
        ({k: v for k, v in entry().items() if k not in ("GPU", "CPU")}, "run on GPU, CPU"),
    ],
)
def test_entries_that_load_but_do_not_generate(tmp_path, incomplete, words):
    fault = only_fault(write_tree(tmp_path, {"demo": op()}, {"demo": incomplete}))
    assert (fault.rule, fault.severity) == ("api-incomplete", "warning")
    with pytest.raises(op_yaml.OpYamlError, match=words):
        op_yaml.api(tmp_path)


@pytest.mark.parametrize(
    "definition", [{"../../up": op()}, {"a": op(**{"class": {"name": "A B"}})}]
)
def test_names_that_cpp_must_take_as_they_are(tmp_path, definition):
    assert "no C++ identifier" in only_fault(write_tree(tmp_path, definition)).message


def test_names_that_cpp_cannot_take_are_respelt(tmp_path):
    ops = {"assert": op({"输入": TENSOR, "输出": TENSOR, "*/": TENSOR})}
    header = op_yaml.functions(write_tree(tmp_path, ops))["functions.h"]
    assert re.findall(r"&(\w+)", header.partition(" assert_(")[2]) == [
        "u8f93u5165",
        "u8f93u51fa",
        "__",
    ]


def test_empty_tables_take_one_line(tmp_path):
    files = op_yaml.api(write_tree(tmp_path))
    assert "tensor_docs = {}\n" in files["_tensor_docs.py"]
    assert "op_labels = {}\n" in files["cpp_create_prim_instance_helper.py"]


def test_function_docs_must_name_functions(tmp_path):
    api = {"f": entry(interface="function"), "g": {"alias": "f"}, "method": entry()}
    docs = {name: {"description": "Text."} for name in ("f", "g", "method")}
    files = {"api_def/function_doc/a.yaml": docs, "api_def/method_doc/a.yaml": docs | {"h": {}}}
    assert faults(write_tree(tmp_path, {"demo": op()}, api, files)) == [
        ("api-unknown-name", "api_def/function_doc/a.yaml", 5),
        ("yaml-missing-key", "api_def/method_doc/a.yaml", 7),
    ]


@pytest.mark.parametrize(
    ("source", "rules"),
    [
        ("@wrapped\ndef m(input, *, a=1): ...", []),
        ("def m(input, a): ...", ["api-keyword-only"]),
        ("def m(input): ...\nif new:\n  def m(input, *, a): ...", []),
        ("def other(*, b): ...\nm = other", ["api-keyword-only"]),
        ("m = lambda *, a: 0", []),
        ("from elsewhere import thing as m", []),
        ("m = 1", ["api-unknown-name"]),
        ("class Holder:\n  def m(self, *, a): ...", ["api-unknown-name"]),
        ("\ufeffdef m(*, a):\r\n  '\\d'\r\n", []),
        ("def m(:", ["yaml-file"]),
        ("\0", ["yaml-file"]),
        pytest.param("m = " + "-" * 100_000 + "1", ["yaml-file"], id="deep"),
    ],
)
def test_methods_files(tmp_path, source, rules):
    ops = {"demo": op({"input": TENSOR, "a": TENSOR})}
    write_tree(tmp_path, ops, {"demo": entry(kwonlyargs="a")}, {"methods.py": source})
    assert [rule for rule, *_ in faults(tmp_path, tmp_path / "methods.py")] == rules


def test_a_check_without_methods_says_what_it_left_out(tmp_path):
    report = op_yaml.check_tree(write_tree(tmp_path, {"demo": op()}, {"demo": entry()}))
    assert report.ok
    assert "--methods" in report.notes[0]


def helper_tables(root):
    files = op_yaml.api(root)
    names = {}
    exec(files["cpp_create_prim_instance_helper.py"], names)
    return names["op_args_default_value"], names["op_labels"], files.notes


@pytest.mark.parametrize(
    ("written", "value", "warns"),
    [
        ("1e-5", 1e-5, False),
        ("(1, -1)", (1, -1), False),
        ("'mean'", "mean", False),
        ("-2**31  # least", -(2**31), False),
        ("float('-inf')", float("-inf"), False),
        (float("inf"), float("inf"), False),
        ([1, "a", {"b": None}], [1, "a", {"b": None}], False),
        ("(1,) * 2 + (3,)", (1, 1, 3), False),
        ("mean", "mean", True),
        ("'see mstype.int8'", "see mstype.int8", False),
        ("print(1)", "print(1)", True),
        ("mstype.__dict__", "mstype.__dict__", True),
        ('1}\nprint("', '1}\nprint("', True),
        pytest.param("-" * 3000 + "1", "-" * 3000 + "1", True, id="deep"),
    ],
)
def test_defaults_and_labels(tmp_path, written, value, warns):
    definition = op({"a": {"dtype": "int", "default": written}}, labels={'"': written})
    defaults, labels, notes = helper_tables(write_tree(tmp_path, {"demo": definition}))
    assert (defaults, labels) == ({"Demo": {"a": value}}, {"Demo": {'"': value}})
    assert ["write a string as" in note for note in notes] == [True, True] * warns


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("1/0", "division by zero"),
        ("-'a'", "bad operand type"),
        ("float('one')", "could not convert"),
        ("(1, {[]: 2})", "unhashable"),
        ("9**9**9", "too large"),
        ("((0,) * 4000,) * 4000", "too large"),
    ],
)
def test_a_default_with_no_value_is_not_copied(tmp_path, written, cause):
    write_tree(tmp_path, {"demo": op({"a": {"dtype": "int", "default": written}})})
    defaults, _, [note] = helper_tables(tmp_path)
    assert defaults == {"Demo": {"a": written}} and cause in note


def test_a_deprecated_op_does_not_hide_the_defaults_of_its_successor(tmp_path):
    def with_default(value):
        return op({"input": TENSOR, "a": {"dtype": "int", "default": value}})

    old = {"demo": with_default(2), "gone": with_default(3), "sub_": with_default(4)}
    api = {"sub_": entry(op_yaml="deprecated/sub__method.yaml")}
    write_tree(tmp_path, {"demo": with_default(1)}, api, {"op_def/deprecated/a.yaml": old})
    defaults = {name: row["a"] for name, row in helper_tables(tmp_path)[0].items()}
    assert defaults == {"Demo": 1, "DeprecatedDemo": 2, "Gone": 3, "DeprecatedSub_": 4}


def test_output_does_not_depend_on_how_names_are_spread_over_files(tmp_path):
    ops, api = {"a": op(), "b": op()}, {"a": entry("a"), "b": entry("b")}
    files = {"op_def/yaml/0.yaml": {"b": ops["b"]}, "api_def/0.yaml": {"b": api["b"]}}
    spread = write_tree(tmp_path / "spread", {"a": ops["a"]}, {"a": api["a"]}, files)
    together = write_tree(tmp_path / "together", ops, api)
    for generate in (op_yaml.functions, op_yaml.api):
        assert generate(spread) == generate(together)


def test_an_override_replaces_one_block(tmp_path):
    override = (
        '{% extends "builtin/functions.h.j2" %}\n'
        '{% block includes %}\n#include "mine.h"\n{% endblock %}'
    )
    write_tree(tmp_path, {"demo": op()}, files={"templates/functions.h.j2": override})
    header = op_yaml.functions(tmp_path, templates=tmp_path / "templates")["functions.h"]
    assert '#include "mine.h"' in header
    assert "base_tensor.h" not in header


def test_the_extension_is_a_module_name(tmp_path):
    write_tree(tmp_path)
    wrappers = op_yaml.api(tmp_path, extension="pkg._C")["functional_overload.py"]
    assert ast.parse(wrappers).body[1].names[0].name == "pkg._C"
    with pytest.raises(ValueError, match="module's name"):
        op_yaml.api(tmp_path, extension="os; 1")


def slots(data):
    for key, value in data.items():
        yield data, key
        if isinstance(value, dict):
            yield from slots(value)


@given(st.data())
def test_no_value_anywhere_causes_a_crash(tmp_path_factory, data):
    argument = {"dtype": "int", "default": 1, "type_cast": "bool", "arg_handler": "to_pair"}
    definition = op(
        {"input": TENSOR, "a": argument},
        returns={"out": {"dtype": "tensor", "inplace": "input"}},
        dispatch={"enable": True, "is_comm_op": False, "CPU": "None"},
        args_signature={"rw_write": "input", "dtype_group": "(a)"},
        labels={"a": 1},
        **{"class": {"name": "Demo"}},
    )
    api = {"demo": entry(kwonlyargs="a", varargs="a"), "other": {"alias": "demo"}}
    ops = copy.deepcopy({"demo": definition})
    holder, key = data.draw(st.sampled_from([*slots(ops), *slots(api)]))
    value = data.draw(st.sampled_from([None, "", ",", 0, 1.5, True, [], [None], {}, {"": {}}]))
    holder[key] = value
    root = write_tree(tmp_path_factory.mktemp("tree"), ops, api)
    assert all(d.line and d.message for d in op_yaml.check_tree(root).diagnostics)


@pytest.mark.parametrize("command", ["check", "gen functions", "gen api"])
def test_commands_report_everything_and_write_nothing(cli, tmp_path, command):
    root = write_tree(tmp_path / "tree", OPS, API)
    methods = write_methods(tmp_path / "methods.py", {"m": ["dim"]})
    output = [] if command == "check" else ["-o", tmp_path / "out"]
    outcome = cli(*command.split(), root, "--methods", methods, *output)
    assert outcome.status == 1
    for place in ("api.yaml:2:", "api.yaml:3:", "ops.yaml:4:", "ops.yaml:16:"):
        assert place in outcome.out + outcome.err
    assert not (tmp_path / "out").exists()
