"""A prototype comes back from each form as it was, or a note says what changed."""

import ast
import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import opwright as ow
from opwright import codegen
from opwright._prototype_parts import Attr, Port, Symbol
from support.codegen import AWKWARD, F16, F32, ORDERED, noted_ops, read_back

BUILT_IN = [prototype for prototype in ow.Registry().values() if prototype.tier == "built-in"]


def changed(prototypes, files, folder):
    registry, report = read_back(files, folder)
    assert report.diagnostics == []
    assert {registry[prototype.op_type].tier for prototype in prototypes} == {"user"}
    return {p.op_type for p in prototypes if registry[p.op_type] != p}


@pytest.mark.parametrize("file_name", [None, "all.h"])
def test_every_built_in_op_survives_a_header(tmp_path, file_name):
    prototypes = [*BUILT_IN, AWKWARD, ORDERED]
    files = codegen.proto(prototypes, file_name=file_name)
    assert len(files) == (1 if file_name else len(prototypes))
    assert files.notes == ()
    assert changed(prototypes, files, tmp_path) == set()


def test_python_loses_only_subgraphs_and_tensor_defaults(tmp_path):
    files = codegen.python([*BUILT_IN, AWKWARD], file_name="all.py")
    beyond = {
        prototype.op_type
        for prototype in BUILT_IN
        if prototype.subgraphs
        or any(a.type == "tensor" and not a.required for a in prototype.attrs)
    }
    assert changed([*BUILT_IN, AWKWARD], files, tmp_path) == noted_ops(files) == beyond


def test_msopgen_loses_only_what_it_has_no_words_for(tmp_path):
    rare = ("COMPLEX32", "INT4", "INT2", "UINT1", "UINT2", "VARIANT", "DUAL", "STRING_REF")
    narrow = ("FLOAT8", "FLOAT6", "FLOAT4", "HIFLOAT", "UNDEFINED")

    def is_beyond(prototype):
        lists = [port.dtypes for port in prototype.inputs + prototype.outputs]
        names = {dtype.name[3:] for dtypes in lists for dtype in dtypes or ()}
        is_rare = any(name in rare or name.startswith(("DUAL", *narrow)) for name in names)
        return bool(prototype.symbols or prototype.subgraphs or None in lists or is_rare)

    notes = codegen.msopgen(BUILT_IN, file_name="all.json").notes
    wordless = {it.partition(":")[0] for it in notes if "no word for" in it or "CamelCase" in it}
    spelled = [prototype for prototype in BUILT_IN if prototype.op_type not in wordless]
    files = codegen.msopgen(spelled, file_name="all.json")
    lost = changed(spelled, files, tmp_path)
    assert lost == {prototype.op_type for prototype in spelled if is_beyond(prototype)}
    assert lost <= noted_ops(files) and len(spelled) > 0.9 * len(BUILT_IN)


def test_msopgen_gets_a_word_that_it_lacks_only_if_no_combination_is_left(tmp_path):
    reference = ow.DataType.DT_STRING_REF
    symbols = [Symbol("A", "ordered", (reference, F16)), Symbol("B", "ordered", (F32, F16))]
    mixed = ow.Prototype("Mixed", [Port("a", symbol="A"), Port("b", symbol="B")], symbols=symbols)
    registry, report = read_back(codegen.msopgen(mixed), tmp_path / "mixed")
    assert (
        report.diagnostics == [] and [it.dtypes for it in registry["Mixed"].inputs] == [(F16,)] * 2
    )

    only = ow.Prototype("Only", [Port("handle", dtypes=(reference,))])
    files = codegen.msopgen(only)
    assert files.notes == ("Only: msopgen has no word for string_ref, which `handle` needs",)
    assert read_back(files, tmp_path / "only")[0]["Only"] == only


def test_real_msopgen_files_keep_their_columns_in_every_form(shared, tmp_path):
    compared = 0
    for number, path in enumerate(sorted((shared / "real/msopgen").glob("*.json"))):
        registry = ow.Registry()
        registry.load(path)
        ops = [op for op in registry.values() if op.tier == "user" and op.columns]
        for form in (codegen.msopgen, codegen.proto, codegen.python) if ops else ():
            files = form(ops)
            back, _ = read_back(files, tmp_path / f"{number}_{form.__name__}")
            for op in ops:
                if form is codegen.proto and any(port.kind == "optional" for port in op.outputs):
                    assert "a header has no optional ones" in " ".join(files.notes)
                    continue
                assert back[op.op_type] == op, path
                assert form is codegen.proto or back[op.op_type].columns == op.columns
                compared += 1
    assert compared > 30


FLOATS = st.floats(width=32, allow_nan=False) | st.just(math.nan)
INTS = st.integers(-(2**63), 2**63 - 1)
DEFAULTS = {
    "int": INTS,
    "float": FLOATS,
    "string": st.text(max_size=12),
    "list_float": st.lists(FLOATS, max_size=3),
    "list_string": st.lists(st.text(max_size=6), max_size=3),
    "list_list_int": st.lists(st.lists(INTS, max_size=2), max_size=2),
}


@settings(max_examples=30)
@given(st.fixed_dictionaries(DEFAULTS))
def test_any_default_survives(tmp_path_factory, defaults):
    attrs = [Attr(name, name, False, value) for name, value in defaults.items()]
    prototype = ow.Prototype("Probe", attrs=attrs)
    for form in (codegen.proto, codegen.python, codegen.msopgen):
        files = form(prototype)
        lost = changed([prototype], files, tmp_path_factory.mktemp("op"))
        assert not lost or (form is codegen.msopgen and "garble" in " ".join(files.notes))


def test_python_declares_keywords_under_their_own_names():
    [text] = codegen.python(AWKWARD).values()
    function = ast.parse(text).body[-1]
    assert [arg.arg for arg in function.args.args] == ["from__", "class_", "dim", "from_"]
    assert [arg.arg for arg in function.args.kwonlyargs][:2] == ["lambda_", "dim_"]
    assert 'mutates_args=[("from", 1)]' in text


def test_msopgen_gets_list_defaults_that_it_can_paste_into_cpp():
    [text] = codegen.msopgen(AWKWARD).values()
    defaults = {attr["name"]: attr.get("default_value") for attr in json.loads(text)[0]["attr"]}
    assert defaults["rows"] == "{{}, {1, 2}}"
    assert (defaults["and"], defaults["to"], defaults["int"]) == (True, "ge::DT_FLOAT16", None)


def symbolic(*symbols, named="A"):
    return ow.Prototype("Probe", [Port("x", symbol=named)], symbols=symbols)


CYCLE = [Symbol("A", "promote", (), ("B", "C")), Symbol("B", "promote", (), ("A", "C"))]
ANY = Symbol("A", "one", ow.custom_op.DTypeVar("A").dtypes)


@pytest.mark.parametrize(
    ("form", "prototype", "note"),
    [
        (codegen.python, ORDERED, "the subgraphs `body`, `cases` are left out"),
        (codegen.python, ORDERED, "`A` loses its order"),
        (
            codegen.python,
            symbolic(*CYCLE, Symbol("C", "one", (F16,))),
            "`A`, `B`, `C` are left out",
        ),
        (codegen.python, symbolic(Symbol("A", "list", (F16,))), "`x` is not dynamic"),
        (codegen.python, symbolic(named="Missing"), "`Missing` is left out"),
        (codegen.python, ow.Prototype("P", attrs=[Attr("b", "bytes")]), "has no bytes attrs"),
        (codegen.msopgen, ow.Prototype("P", attrs=[Attr("b", "bytes")]), "has no bytes attrs"),
        (codegen.msopgen, AWKWARD, "will not compile with the type attr `to`"),
        (codegen.msopgen, AWKWARD, "garble the default of `text`"),
        (codegen.msopgen, AWKWARD, "the dtype symbols `T`, `Each` are left out"),
        (codegen.msopgen, ow.Prototype("P", [Port("x", dtypes=(26,))]), "no word for variant"),
        (codegen.msopgen, ow.Prototype("my_op"), "not in UpperCamelCase"),
        (codegen.proto, symbolic(ANY), "narrowed from any dtype to ALL"),
        (codegen.proto, ow.Prototype("class"), "the op type `class` is renamed to `class_`"),
        (codegen.opdef, AWKWARD, "`words` is left out: an OpDef has no list_string attrs"),
        (codegen.opdef, AWKWARD, "`to` holds dtypes by number"),
    ],
)
def test_a_form_says_what_it_cannot_hold(form, prototype, note):
    assert any(note in line for line in form(prototype).notes)


@pytest.mark.parametrize("form", [codegen.proto, codegen.python, codegen.msopgen])
def test_names_that_are_code_stay_names(form, tmp_path):
    evil = '../x")\nraise SystemExit #*/\\'
    prototype = ow.Prototype(evil, [Port(evil, dtypes=(F32,))], attrs=[Attr(evil, "int")])
    files = form(prototype)
    registry, report = read_back(files, tmp_path / "out")
    [back] = [op for op in registry.values() if op.tier == "user"]
    assert report.ok and len(back.inputs) == len(back.attrs) == 1
    assert any("is renamed" in note for note in files.notes)
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_ops_whose_names_meet_get_files_of_their_own():
    files = codegen.proto([ow.Prototype(name) for name in ("TopK", "Top_K", "top_k")])
    assert len(files) == 3
