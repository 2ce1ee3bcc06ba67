import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import opwright as ow
from support.op_lists import attr, entry, rules_of, tensor, text_of

CLEAN = json.dumps(
    [entry(name="relu", attr=[attr("_note", "string", "算子")])], indent=2, ensure_ascii=False
)


@pytest.mark.parametrize(
    "text", [CLEAN, CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", "\r"), f"\ufeff{CLEAN}\n\n"]
)
def test_line_ends_and_a_byte_order_mark_change_nothing(text):
    (op,) = ow.parse_op_list(text.encode())
    assert (op.attrs, ow.check(text.encode()).diagnostics) == ({"_note": "算子"}, [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.encode("utf-16-be"), "not UTF-8"),
        (CLEAN.encode("utf-32"), "not UTF-8"),
        (CLEAN.encode("gbk"), "not UTF-8"),
        (CLEAN.replace('"Relu",', '"Relu", // hot').encode(), "no comments"),
        (CLEAN.replace("8\n", "8,\n", 1).encode(), "no comma before `]`"),
        (CLEAN.replace('"', "'").encode(), "double quotes"),
        (CLEAN.replace(",", "\uff0c").encode(), "full-width"),
        (b"", "ends early"),
    ],
)
def test_a_form_that_ge_forbids_is_named(text, cause):
    (found,) = ow.check(text).diagnostics
    assert found.ge_code == "E10025"
    assert cause in f"{found.message} {found.help}"


def test_checking_goes_on_after_comments_and_trailing_commas():
    report = ow.check(b'[{"op": "NoOp",}, /* a */ {"op": "Relu"},]')
    assert rules_of(report).count("invalid-json") == 3
    assert "too-few-tensors" in rules_of(report)


def test_every_truncation_is_an_error_at_the_end():
    text = CLEAN.encode()
    for length in range(len(text)):
        (found,) = ow.check(text[:length]).diagnostics
        assert (found.rule, found.line) == ("invalid-json", text[:length].rstrip().count(b"\n") + 1)


@pytest.mark.parametrize(
    "make",
    [
        lambda: b"[" * 1_000_000,
        lambda: b'[{"op": "NoOp", "x": ' + b'{"x": ' * 100_000,
        lambda: text_of([entry(inputs=[tensor([1] * 100_000)])]),
        lambda: text_of([entry("AddN", [tensor()] * 70_000)]),
        lambda: text_of([entry(inputs=[tensor([7])])]).replace(b"7", b"1," * 30_000_000 + b"1"),
        lambda: text_of([entry(attr=[attr("_a", "list_int", [1] * 4_000_000)])]),
        lambda: b'[{"op": "' + b"x" * (65 << 20) + b'"}]',
    ],
)
def test_input_past_a_limit_is_refused_with_no_claim_about_ge(make):
    errors = [found for found in ow.check(make()).diagnostics if found.rule != "missing-attr"]
    assert [(found.rule, found.ge_code) for found in errors] == [("limit-exceeded", None)]


KEYS = "op name input_desc output_desc attr compile_flag format shape type value const_value"
WORDS = "Add Conv2D ConcatD float16 int8 UNDEFINED RESERVED ND list_int data_type x"
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(WORDS.split()),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=5)
    ),
)


@given(st.lists(JSON, max_size=3))
def test_any_json_gets_a_report_whose_pointers_lead_somewhere(entries):
    for found in ow.check(entries).diagnostics:
        node = entries
        for step in (found.pointer or "").split("/")[1:]:
            node = node[int(step)] if isinstance(node, list) else node[step]
        assert found.message
