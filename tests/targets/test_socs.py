import json
import pickle

import pytest

import opwright as ow
from support.targets import make_toolkit, write

FACTS = {
    "family": "short_soc_version",
    "architecture": "aic_version",
    "ai_cores": "ai_core_cnt",
    "cube_cores": "cube_core_cnt",
    "vector_cores": "vector_core_cnt",
    "ai_cpus": "ai_cpu_cnt",
    "memory": "memory_size",
    "l2": "l2_size",
    "unified_buffer": "ub_size",
    "l1": "l1_size",
    "l0a": "l0_a_size",
    "l0b": "l0_b_size",
    "l0c": "l0_c_size",
    "bf16": "bf16_vconv",
    "fp32_cube": "fp32_cube",
}


def with_soc_file(root, name, text):
    write(root / f"aarch64-linux/data/platform_config/{name}.ini", text)
    return make_toolkit(root, {})


def test_built_in_figures_are_canns(shared, cli):
    chips = json.loads((shared / "facts/socs.json").read_text("utf-8"))
    listed = json.loads(cli("targets", "--format", "json").out)
    later = {soc["name"] for soc in listed} - {chip["soc_version"] for chip in chips}
    assert {name[:9] for name in later} == {
        *("Ascend350", "Ascend910", "Ascend950", "Kirin9030", "KirinDev0", "KirinX90")
    }
    for chip in chips:
        soc = ow.Target(chip["soc_version"]).soc
        assert {ours: getattr(soc, ours) for ours in FACTS} == {
            ours: chip[theirs] for ours, theirs in FACTS.items()
        }
        blocks = {name.lower().removeprefix("dt_"): v for name, v in chip["dtype_mkn"].items()}
        assert soc.block_sizes == {
            "float32" if name == "float" else name: tuple(sizes) for name, sizes in blocks.items()
        }


def test_real_soc_files_read_as_the_built_in_figures(toolkit, tmp_path):
    files = sorted(toolkit.glob("*/data/platform_config/*.ini"))
    assert files
    for file in files:
        # Under a new name, no built-in figure can stand in for one that is misread.
        read = ow.Target("New", with_soc_file(tmp_path, "New", file.read_text("utf-8"))).soc
        for figure in [*FACTS, "block_sizes"]:
            assert getattr(read, figure) == getattr(ow.Target(file.stem).soc, figure), figure


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_soc_file_overrides_what_it_gives(tmp_path, end):
    text = f"\ufeff[SoCInfo]{end}memory_size = 1024 # small{end}ai_core_cnt={end}"
    soc = ow.Target("Ascend910B1", with_soc_file(tmp_path, "Ascend910B1", text)).soc
    assert (soc.memory, soc.ai_cores) == (1024, 24)


def test_a_soc_file_adds_a_chip(tmp_path, cli):
    toolkit = with_soc_file(tmp_path, "Ascend999X", "[version]\nShort_SoC_version=Ascend910B")
    assert ow.Target("Ascend999X", toolkit).kernel_counts == {"AI Core": 0}
    assert "Ascend999X" in cli("targets", "--toolkit", toolkit).out
    with pytest.raises(ow.Error, match="did you mean `Ascend999X`"):
        ow.Target("Ascend999Y", toolkit)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[SoCInfo]\nl2_size=big", "New.ini:2: expected a whole number for `l2_size`, found `big`"),
        ("[DtypeMKN]\n\nDefault=16,0,16", "New.ini:3: expected three positive numbers"),
        ("", "expected sections such as"),
        ("[version]", "expected `Short_SoC_version`"),
    ],
)
def test_a_faulty_soc_file_is_refused(tmp_path, text, message):
    with pytest.raises(ow.Error, match=message):
        ow.Target("New", with_soc_file(tmp_path, "New", text))


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("Ascend310p3", "did you mean `Ascend310P3`"),
        ("Acsend910B1", "did you mean `Ascend910B1`"),
        ("910b4", "did you mean `Ascend910B4`"),
        ("Ascend310P", "a family, so name one of its chips: Ascend310P1, Ascend310P3"),
        ("ascend910b", "older family Ascend910; .* one of Ascend910B1, Ascend910B2"),
        ("H100", "`opwright targets` lists"),
    ],
)
def test_a_wrong_name_gets_advice(name, advice):
    with pytest.raises(ValueError, match=advice):
        ow.Target(name)


def test_the_chip_called_ascend910b_comes_with_a_warning(cli):
    assert ow.Target("Ascend910B").soc.family == "Ascend910"
    assert "older family Ascend910" in str(ow.check([], target="Ascend910B"))
    assert "older family Ascend910" in cli("targets", "Ascend910B").out
    assert "older family" not in cli("targets", "Ascend910B1").out


def test_targets_are_values(on_910b, toolkit):
    copy = pickle.loads(pickle.dumps(on_910b))
    assert copy == on_910b != ow.Target("Ascend910B1")
    assert hash(copy) == hash(on_910b)
    assert pickle.loads(pickle.dumps(copy.soc)) == copy.soc
    assert (copy.cann_version, copy.kernel_counts["AI Core"]) == ("8.1.RC1", 1094)
    assert repr(copy) == f"Target('Ascend910B1', toolkit='{toolkit}')"
    assert [ow.Target(name).kind for name in ("Ascend310", "cpu", "GPU")] == [
        "Ascend",
        "CPU",
        "GPU",
    ]


def test_wrong_arguments(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        ow.Target("Ascend310", tmp_path / "absent")
    with pytest.raises(ow.Error, match="expected a CANN toolkit"):
        ow.Target("Ascend310", tmp_path)
    with pytest.raises(ow.Error, match="expected the name of a target, found int"):
        ow.Target(310)
    with pytest.raises(ow.Error, match="did you mean `force_fp16`"):
        ow.check([], target="Ascend310", precision_mode="force_f16")


def test_the_command_looks_an_op_up(cli, toolkit):
    def look_up(op):
        return cli("targets", "Ascend310P3", "--toolkit", toolkit, "--op", op).out

    assert look_up("Sigmoid").startswith("the AI Core kernel\n  input x: float32, float16\n")
    assert "dtypes: decided by code" in look_up("Add")
    assert (look_up("Reshape"), look_up("Yolo9")) == ("no kernel needed\n", "not listed\n")
    assert cli("targets", "--op", "Add").status == cli("targets", "Ascend311").status == 2


def test_a_missing_toolkit_is_named_once(tmp_path):
    with pytest.raises(FileNotFoundError) as raised:
        ow.Target("Ascend910B1", toolkit=tmp_path / "absent")
    assert str(raised.value) == f"{tmp_path / 'absent'}: No such file or directory"


def test_ascend910_stands_for_ascend910a_as_in_atc():
    assert ow.Target("Ascend910") == ow.Target("Ascend910A")


@pytest.mark.parametrize("spell", [str.lower, str.upper])
def test_a_soc_file_may_be_in_any_letter_case(tmp_path, spell):
    text = "[SoCInfo]\nmemory_size=7\n[AICoreintrinsicDtypeMap]\nvconv=Intrinsic_vconv|bf16"
    soc = ow.Target("Ascend310", with_soc_file(tmp_path, "Ascend310", spell(text))).soc
    assert (soc.memory, soc.bf16) == (7, True)
