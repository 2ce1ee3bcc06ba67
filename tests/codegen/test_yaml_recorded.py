"""Against what MindSpore 2.6.0's own generator made of its tree, and of constructed faults."""

import ast
import json
import re

import pytest

from opwright.codegen import op_yaml
from opwright.codegen.op_yaml.model import api_class_names
from support.op_yaml import write_methods, write_tree


@pytest.fixture(scope="module")
def recorded(shared):
    return lambda name: json.loads((shared / "cases/codegen" / f"{name}.json").read_text("utf-8"))


@pytest.fixture(scope="module")
def root(shared):
    return shared / "real/mindspore-yaml/ops"


@pytest.fixture(scope="module")
def methods(recorded, tmp_path_factory):
    path = tmp_path_factory.mktemp("methods") / "methods.py"
    return write_methods(path, recorded("py_methods")["py_methods"])


@pytest.fixture(scope="module")
def tree(root, methods):
    return op_yaml.load_tree(root, methods)


def unwrapped(code):
    return re.sub(r"(?<=[({])\n {4,}", "", code).replace(",\n      ", ", ").replace(",\n    ", ", ")


def signature(return_type, name, parameters):
    args = [list(match) for match in re.findall(r"const (\S+) &(\w+)", parameters)]
    return {"name": name, "return_type": return_type, "args": args}


def clone_args(body, class_name):
    call = re.search(
        rf"GetCloneFunc\(\)\(op, prim::kPrim{class_name}, device_target, {{(.*)}}\);", body
    )
    return call and [
        {"name": name, "optional_wrapped": bool(wrapper)}
        for wrapper, name in re.findall(r"(OptionalToValue\()?(\w+)", call[1])
    ]


def test_functions(root, recorded):
    expected = recorded("expected_functions")
    files = op_yaml.functions(root)
    header, source = (unwrapped(files[name]) for name in ("functions.h", "functions.cc"))

    defined = []
    for *head, body in re.findall(
        r"^(\S.*) (\w+)\((.*)\) {\n(  MS_LOG.*\n(?:  .*\n)+)}", source, re.M
    ):
        class_name = re.search(r"CREATE_PYBOOST_OP\((\w+),", body)[1]
        cloned = clone_args(body, class_name)
        clone = {"inplace_clone": cloned is not None, "clone_args": cloned or []}
        defined.append(signature(*head) | {"class_name": class_name} | clone)
    assert defined == expected["functions"]

    declared = re.findall(r"^(?!void)(.*) BACKEND_EXPORT (\w+)\((.*)\);", header, re.M)
    assert [signature(*head) for head in declared] == [
        {key: function[key] for key in ("name", "return_type", "args")} for function in defined
    ]
    letters = re.findall(r'"gen_ops_primitive_(\w).h"', source)
    assert letters == expected["primitive_header_letters"]
    assert all(f'#include "{function["name"]}.h"' in source for function in defined)


def test_only_a_long_return_type_makes_a_long_line(root):
    lines = "".join(op_yaml.functions(root).values()).splitlines()
    long = [line for line in lines if len(line) > 120]
    assert all(line.startswith("std::tuple<") and line.endswith("(") for line in long)


def test_skipped_ops(tree, recorded):
    expected = recorded("expected_functions")
    assert len(tree.ops) == expected["ops_loaded"]
    assert (len(tree.deprecated_ops), len(tree.func_ops)) == (86, 8)
    assert expected["skipped"] == {
        "no_dispatch": [name for name, op in tree.ops.items() if not op.dispatch],
        "comm_op": [
            name for name, op in tree.ops.items() if op.dispatch and op.dispatch.is_comm_op
        ],
    }


@pytest.mark.parametrize("kind", ["tensor_method", "function"])
def test_api_tables(tree, recorded, kind):
    expected = recorded("expected_api")
    table = getattr(tree, f"{kind}s")
    rows = {
        name: [
            {
                "op": entry.op.name,
                "op_class": entry.op.class_name,
                "py_method": entry.py_method,
                "kwonlyargs": list(entry.kwonlyargs) or None,
                "varargs": entry.varargs and [entry.varargs],
                **entry.devices,
            }
            for entry in entries
        ]
        for name, entries in table.items()
    }
    assert rows == expected[f"{kind}s"]
    assert expected[f"{kind}_categories"] == {
        "single": [name for name, entries in table.items() if len(entries) == 1],
        "overloaded": [name for name, entries in table.items() if len(entries) > 1],
        "op_classes": sorted({entry.op.class_name for row in table.values() for entry in row}),
    }


def test_aliases_and_renamed_classes(tree, recorded):
    expected = recorded("expected_api")
    assert tree.aliases == expected["aliases"]
    names = api_class_names(tree)
    renamed = {name: names[name] for name in tree.deprecated_ops}
    assert renamed == expected["deprecated_class_names_after_rename"]


def test_api_files(root, methods, recorded):
    expected = recorded("expected_api")
    files = op_yaml.api(root, methods=methods)

    def with_aliases(table):
        return sorted([*table, *(a for name in table for a in expected["aliases"].get(name, []))])

    in_table = re.findall(r'MethodDef\("(\w+)"', files["tensor_py_gen.cc"])
    assert in_table == with_aliases(expected["tensor_methods"])
    wrappers = ast.parse(files["functional_overload.py"]).body
    defined = [node.name for node in wrappers if isinstance(node, ast.FunctionDef)]
    assert defined == with_aliases(expected["functions"])
    assert '"dtype": mstype.int64,' in files["cpp_create_prim_instance_helper.py"]


def test_the_only_remark_on_the_tree_is_a_key_that_does_stand_twice(root, methods):
    (warning,) = op_yaml.check_tree(root, methods).diagnostics
    assert (warning.rule, warning.line) == ("yaml-repeated-key", 13)
    assert warning.file.endswith("trans_data_op.yaml")


def refuses(action, *arguments):
    try:
        action(*arguments)
    except op_yaml.OpYamlError as error:
        assert all(d.file.endswith(".yaml") and d.line for d in error.diagnostics)
        return True
    return False


def test_constructed_cases(recorded, tmp_path):
    expected = recorded("expected_errors")
    context = expected["api_context"]
    methods = write_methods(tmp_path / "methods.py", context["py_methods"])
    cases = [case for group in expected.values() if isinstance(group, list) for case in group]
    assert len(cases) == 54
    for number, case in enumerate(cases):
        refused = case["raises"] is not None
        if "op" in case:
            root = write_tree(tmp_path / str(number), {"demo": case["op"]})
            assert refuses(op_yaml.functions, root) == refused, case
        else:
            root = write_tree(tmp_path / str(number), context["ops"], {"demo": case["entry"]})
        at_load = refused and case.get("stage") != "generate"
        assert refuses(op_yaml.load_tree, root, methods) == at_load, case
        assert op_yaml.check_tree(root, methods).ok != refused, case
