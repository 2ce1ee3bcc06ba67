"""An AIPP config as a file of its own."""

import codecs
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import opwright as ow

GOOD = """\
aipp_op {
  aipp_mode: static  # 注释
  input_format: RGB888_U8
  src_image_size_w: 224
  src_image_size_h: 224
}
"""


@pytest.fixture
def check(tmp_path):
    def run(text, **options):
        (path := tmp_path / "aipp.cfg").write_bytes(
            text.encode() if isinstance(text, str) else text
        )
        return ow.check(path, **options)

    return run


def with_lines(*lines):
    return GOOD.replace("}", "\n".join([*lines, "}"]))


def places(report):
    return [(found.line, found.rule, found.ge_code) for found in report.diagnostics]


def test_a_good_config_says_what_to_feed_and_what_was_not_judged(check, tmp_path):
    report, path = check(GOOD), tmp_path / "aipp.cfg"
    assert (report.diagnostics, report.op_count) == ([], 1)
    feed, gap = report.notes
    assert feed == (
        f"{path}: the compiled model takes input 0 as RGB888_U8: "
        "uint8 [N, 224, 224, 3] in NHWC, 150,528 bytes for each image"
    )
    assert gap.startswith("not judged: the sizes and channels of 1 AIPP block")


def test_every_fault_comes_in_one_run_at_its_line(check):
    text = with_lines(
        "mean_chn_0: 123.675",
        "csc_switch\uff1afalse",
        "// a comment with a crop: true }",
        "rbuv_swap_swich: true",
        "matrix_r0c0: [1, 2]",
        "top_padding_size: -1",
        "min_chn_1: 300",
    )
    assert places(check(text)) == [
        *[(line, "aipp-syntax", "E13005") for line in (6, 7, 8, 9)],
        (10, "aipp-bad-field", "E10052"),
        (11, "aipp-bad-field", "E10052"),
        (12, "aipp-kernel-limit", "E81012"),
    ]


@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        ("static", "Static", "`static`"),
        ("static", '"static"', "quotes"),
        ("aipp_mode", "aipp_mod", "`aipp_mode`"),
        ("aipp_mode:", "aipp_mode =", "`:`"),
        ("RGB888_U8", "BGR888_U8", "rbuv_swap_switch"),
        ("RGB888_U8", "NV12", "YUV420SP_U8"),
        ("}", "mean_chn_2: 0.5 }", "`min_chn_2`"),
        ("}", "var_reci_chn_0: 1/256 }", "0.00390625"),
        ("}", "var_reci_chn_0: 0,5 }", "`.`"),
        ("}", "rotation_angle: 0 }", "template"),
        ("}", "/* why */ }", "`#`"),
        ("}", "src_image_size_w: 224 }", "keep one"),
        ("}", "", "`}`"),
        ("aipp_op {", "", "aipp_op { ... }"),
        ("aipp_op", "// why\naipp_op", "`#`"),
    ],
)
def test_a_slip_is_one_error_with_a_way_out(check, old, new, advice):
    [found] = check(GOOD.replace(old, new)).diagnostics
    assert (found.rule, found.ge_code) == ("aipp-syntax", "E13005")
    assert advice in found.help


@pytest.mark.parametrize(
    "text",
    [
        GOOD.replace("\n", " \r\n").replace("  ", "\t"),
        GOOD.encode("gbk"),
        GOOD.replace("{", ": [<").replace("}", ">];"),
        GOOD.replace("224\n", "0xE0,\n").replace("static", "1"),
        with_lines("crop: 00", "var_reci_chn_0: [- .5f]", "min_chn_0: 1e+2;"),
    ],
)
def test_other_spellings_mean_the_same(check, text):
    assert str(check(text)) == str(check(GOOD))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"", "empty"),
        (codecs.BOM_UTF8 + GOOD.encode(), "byte order mark"),
        (GOOD.encode("utf-16"), "UTF-16"),
        (GOOD.replace("\n", "\r"), "CR alone"),
        (GOOD.replace("注释", "\0"), "zero byte"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "Git LFS"),
        (GOOD + " " * 2**20, "1 MiB"),
    ],
    ids=lambda value: "" if len(value) > 20 else None,
)
def test_a_form_that_atc_cannot_read_is_named(check, text, cause):
    [found] = check(text).diagnostics
    assert found.severity == "error" and cause in found.message


def test_reading_stops_in_what_is_no_config(check):
    report = check("aipp_op {\n" + "?\n" * 10_000)
    assert len(report.diagnostics) == 51
    assert "the rest is not read" in report.diagnostics[-1].message


@pytest.mark.parametrize(
    ("text", "rule", "words"),
    [
        (with_lines("crop_size_w: 8"), "aipp-no-effect", "`crop: true`"),
        (with_lines("input_bias_0: 8"), "aipp-no-effect", "`csc_switch: true`"),
        (with_lines("mean_chn_0: 0", "mean_chn_0: 9"), "aipp-no-effect", "twice"),
        (with_lines("support_rotation: true"), "aipp-no-effect", "not supported"),
        (with_lines("max_src_image_size: 9").replace("static", "dynamic"), "aipp-no-effect", "run"),
        (GOOD + "multi_shape_op { batch_list: 1 }", "aipp-no-effect", "multi_shape_op"),
        ("# nothing\n", "aipp-no-effect", "no `aipp_op` block"),
        (with_lines("csc_switch: true"), "aipp-default-matrix", "as if it were YUV"),
        (
            with_lines("csc_switch: true", "matrix_r0c0: 256").replace("RGB888", "YUV420SP"),
            "aipp-default-matrix",
            "`matrix_r0c1` is 516",
        ),
    ],
)
def test_what_atc_passes_in_silence_is_a_warning(check, text, rule, words):
    [found] = check(text).diagnostics
    assert (found.rule, found.severity) == (rule, "warning")
    assert words in found.message


def test_a_switch_that_is_written_as_off_is_meant(check):
    assert check(with_lines("crop: false", "crop_size_w: 8")).diagnostics == []


def test_the_chip_decides_what_its_kernel_takes(check):
    raw = GOOD.replace("RGB888_U8", "RAW10")
    assert check(raw, target="Ascend310B1").diagnostics == []
    [found] = check(raw, target=["Ascend310P3", "Ascend310B1", "Ascend910B1"]).diagnostics
    assert found.message == "on Ascend310P3 and Ascend910B1, AIPP does not take RAW10"


def test_a_search_finds_configs_and_no_other_tool_s(cli, tmp_path):
    for name, text in {
        "model/insert_op.cfg": "// wrong\n" + GOOD,
        "model/a.aippconfig": GOOD,
        "model/aipp.txt": GOOD,
        "conf/template.conf": "aipp_mode: static\n",
        "conf/aipp_lost.cfg": "",
        "setup.cfg": "[metadata]\nname = aipp_op\n",
        "other.conf": "crop: true\n",
        "empty.cfg": "",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, "utf-8")
    status, out, _ = cli("check", tmp_path, "--format", "json")
    report = json.loads(out)
    assert (status, report["op_count"], len(report["diagnostics"])) == (1, 3, 1)
    passed_over = [note for note in report["notes"] if note.startswith("passed over: 1 file")]
    assert ["template.conf" in passed_over[0], "aipp_lost.cfg" in passed_over[1]] == [True, True]


def test_only_a_config_that_is_named_says_what_to_feed(cli, tmp_path):
    (path := tmp_path / "a.cfg").write_text(GOOD, "utf-8")
    for paths, count in [([tmp_path], 0), ([tmp_path, path], 1), ([path, tmp_path], 1)]:
        _, out, _ = cli("check", *paths)
        assert (out.count("the compiled model takes"), "checked 1 op" in out) == (count, True)


def test_a_config_is_found_below_long_comments(tmp_path):
    (path := tmp_path / "a.cfg").write_text("# from the template\n" * 2000 + GOOD, "utf-8")
    assert ow.check(tmp_path).op_count == ow.check(path).op_count == 1


def test_a_search_names_a_config_whose_block_is_misspelt(tmp_path):
    (tmp_path / "aipp.cfg").write_text(GOOD.replace("aipp_op", "aipp"), "utf-8")
    (tmp_path / "good.cfg").write_text(GOOD, "utf-8")
    assert any("no `aipp_op` block" in note for note in ow.check(tmp_path).notes)


def test_a_named_config_may_have_any_name(tmp_path):
    for name in ("preprocess", "x.json", "x.prototxt"):
        (tmp_path / name).write_text(GOOD, "utf-8")
        assert ow.check(tmp_path / name).op_count == 1


def test_of_real_configs_only_the_one_with_full_width_colons_is_refused(shared):
    report = ow.check(shared / "real/aipp", target="Ascend310P3")
    errors = [found for found in report.diagnostics if found.severity == "error"]
    assert [found.message for found in errors] == ["expected `:`, found a full-width colon"] * 3
    assert all(found.file.endswith("aipp_wide_resnet50_2.cfg") for found in errors)
    assert report.op_count == 49


TOKENS = [*GOOD.split(), *'\n[]<>,;-"\\/\uff1a\0', "crop", "padding", "true", "-1", "1e99"]


@given(st.lists(st.sampled_from(TOKENS), max_size=30))
def test_any_text_is_refused_or_ends_in_a_note_or_a_warning(tmp_path_factory, tokens):
    path = tmp_path_factory.getbasetemp() / "aipp.cfg"
    path.write_bytes(text := " ".join(["aipp_op", "{", *tokens]).encode())
    report = ow.check(path)
    assert not report.ok or "the compiled model takes" in report.notes[0]
    assert all(found.line <= text.count(b"\n") + 1 for found in report.diagnostics)
