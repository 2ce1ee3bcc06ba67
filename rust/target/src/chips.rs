//! The chips that are known with no toolkit, as CANN 8.1.RC1 describes them. The later ones are as
//! in the SoC files of CANN's open runtime, of August 2026.

use opwright_ir::DataType;

use crate::{BlockSizes, Soc};

struct Family {
    name: &'static str,
    architecture: &'static str,
    /// L1, L0A, L0B and L0C, in KiB.
    buffers: [u64; 4],
    chips: &'static [Chip],
}

/// The name; AI cores, vector cores and AI CPUs; the unified buffer in KiB; L2 in MiB; and device
/// memory in bytes. Zero stands for a number of AI CPUs or a memory size that is not given.
type Chip = (&'static str, [u64; 3], u64, u64, u64);

const GIB: u64 = 1 << 30;
const GB: u64 = 1_000_000_000;

const fn family(
    name: &'static str,
    architecture: &'static str,
    buffers: [u64; 4],
    chips: &'static [Chip],
) -> Family {
    Family { name, architecture, buffers, chips }
}

#[rustfmt::skip]
const FAMILIES: &[Family] = &[
    family("Ascend031", "AIC-T-300", [64, 8, 8, 16], &[
        ("Ascend031", [1, 1, 4], 30, 4, 0),
    ]),
    family("Ascend035", "AIC-N-350", [0, 0, 0, 0], &[
        ("Ascend035", [1, 0, 0], 32, 0, 0),
        ("Ascend035A", [1, 0, 0], 128, 0, 0),
        ("Ascend035B", [1, 0, 0], 256, 0, 0),
    ]),
    family("Ascend310", "AIC-M-100", [1024, 64, 64, 256], &[
        ("Ascend310", [2, 0, 4], 248, 8, 0),
    ]),
    family("Ascend310B", "AIC-M-300", [1024, 64, 64, 128], &[
        ("Ascend310B1", [1, 1, 4], 248, 4, 32 * GIB),
        ("Ascend310B2", [1, 1, 4], 248, 4, 0),
        ("Ascend310B3", [1, 1, 4], 248, 4, 0),
        ("Ascend310B4", [1, 1, 4], 248, 4, 0),
    ]),
    family("Ascend310P", "AIC-M-200", [1024, 64, 64, 256], &[
        ("Ascend310P1", [10, 8, 8], 256, 16, 24 * GB),
        ("Ascend310P3", [8, 7, 16], 256, 16, 24 * GB),
        ("Ascend310P5", [8, 7, 8], 256, 16, 24 * GB),
        ("Ascend310P7", [8, 7, 8], 256, 16, 24 * GB),
    ]),
    family("Ascend350", "AIC-C-310", [512, 64, 64, 256], &[
        ("Ascend350_354f", [14, 28, 2], 248, 56, 56 * GIB),
        ("Ascend350_355e", [16, 32, 4], 248, 64, 64 * GIB),
    ]),
    family("Ascend610", "AIC-M-200", [1024, 64, 64, 256], &[
        ("Ascend610", [10, 8, 2], 256, 16, 0),
    ]),
    family("Ascend610Lite", "AIC-M-310", [1024, 64, 64, 128], &[
        ("Ascend610Lite", [4, 4, 2], 248, 16, 0),
    ]),
    family("Ascend910", "AIC-C-100", [1024, 64, 64, 256], &[
        ("Ascend910A", [32, 0, 4], 256, 32, 0),
        ("Ascend910B", [30, 0, 4], 256, 32, 0),
        ("Ascend910PremiumA", [32, 0, 4], 256, 32, 0),
        ("Ascend910ProA", [32, 0, 4], 256, 32, 0),
        ("Ascend910ProB", [30, 0, 4], 256, 32, 0),
    ]),
    family("Ascend910B", "AIC-C-220", [512, 64, 64, 128], &[
        ("Ascend910B1", [24, 48, 4], 192, 192, 64 * GIB),
        ("Ascend910B2", [24, 48, 4], 192, 192, 64 * GIB),
        ("Ascend910B2C", [24, 48, 4], 192, 192, 0),
        ("Ascend910B3", [20, 40, 4], 192, 192, 64 * GIB),
        ("Ascend910B4", [20, 40, 4], 192, 96, 32 * GIB),
        ("Ascend910B4-1", [20, 40, 4], 192, 168, 32 * GIB),
    ]),
    family("Ascend910_55", "AIC-C-310", [512, 64, 64, 256], &[
        ("Ascend910_5591", [24, 24, 7], 248, 48, 32 * GIB),
    ]),
    family("Ascend910_93", "AIC-C-220", [512, 64, 64, 128], &[
        ("Ascend910_9362", [20, 40, 4], 192, 168, 32 * GIB),
        ("Ascend910_9363", [20, 40, 6], 192, 168, 32 * GIB),
        ("Ascend910_9372", [20, 40, 4], 192, 192, 64 * GIB),
        ("Ascend910_9381", [24, 48, 4], 192, 192, 64 * GIB),
        ("Ascend910_9382", [24, 48, 4], 192, 192, 64 * GIB),
        ("Ascend910_9391", [24, 48, 4], 192, 192, 64 * GIB),
        ("Ascend910_9392", [24, 48, 4], 192, 192, 64 * GIB),
    ]),
    family("Ascend910_95", "AIC-C-310", [512, 64, 64, 256], &[
        ("Ascend910_95", [32, 64, 6], 248, 128, 128 * GIB),
    ]),
    family("Ascend950", "AIC-C-310", [512, 64, 64, 256], &[
        ("Ascend950DT_950x", [8, 16, 5], 248, 32, 24 * GIB),
        ("Ascend950DT_950y", [8, 16, 5], 248, 32, 16 * GIB),
        ("Ascend950DT_9571", [28, 56, 7], 248, 128, 144 * GIB),
        ("Ascend950DT_9572", [28, 56, 7], 248, 128, 96 * GIB),
        ("Ascend950DT_9573", [28, 56, 5], 248, 112, 135_291_569_824),
        ("Ascend950DT_9574", [28, 56, 5], 248, 112, 84 * GIB),
        ("Ascend950DT_9575", [28, 56, 7], 248, 128, 96 * GIB),
        ("Ascend950DT_9576", [28, 56, 7], 248, 128, 64 * GIB),
        ("Ascend950DT_9577", [28, 56, 5], 248, 112, 84 * GIB),
        ("Ascend950DT_9578", [28, 56, 5], 248, 112, 56 * GIB),
        ("Ascend950DT_9581", [32, 64, 6], 248, 128, 144 * GIB),
        ("Ascend950DT_9581x", [32, 64, 6], 248, 128, 144 * GIB),
        ("Ascend950DT_9582", [32, 64, 6], 248, 128, 96 * GIB),
        ("Ascend950DT_9582x", [32, 64, 6], 248, 128, 96 * GIB),
        ("Ascend950DT_9583", [32, 64, 7], 248, 112, 126 * GIB),
        ("Ascend950DT_9584", [32, 64, 7], 248, 112, 84 * GIB),
        ("Ascend950DT_9585", [32, 64, 6], 248, 128, 96 * GIB),
        ("Ascend950DT_9586", [32, 64, 6], 248, 128, 64 * GIB),
        ("Ascend950DT_9587", [32, 64, 7], 248, 112, 84 * GIB),
        ("Ascend950DT_9588", [32, 64, 7], 248, 112, 56 * GIB),
        ("Ascend950DT_9591", [36, 72, 6], 248, 128, 144 * GIB),
        ("Ascend950DT_9592", [36, 72, 6], 248, 128, 96 * GIB),
        ("Ascend950DT_9595", [36, 72, 6], 248, 128, 96 * GIB),
        ("Ascend950DT_9596", [36, 72, 6], 248, 128, 64 * GIB),
        ("Ascend950DT_95A1", [36, 72, 6], 248, 128, 144 * GIB),
        ("Ascend950DT_95A2", [36, 72, 6], 248, 128, 96 * GIB),
        ("Ascend950PR_950z", [4, 8, 5], 248, 16, 24 * GIB),
        ("Ascend950PR_9579", [28, 56, 7], 248, 128, 128 * GIB),
        ("Ascend950PR_957b", [28, 56, 5], 248, 112, 112 * GIB),
        ("Ascend950PR_957bx", [28, 56, 5], 248, 112, 112 * GIB),
        ("Ascend950PR_957c", [28, 56, 5], 248, 112, 84 * GIB),
        ("Ascend950PR_957d", [28, 56, 5], 248, 96, 96 * GIB),
        ("Ascend950PR_9589", [32, 64, 6], 248, 128, 128 * GIB),
        ("Ascend950PR_958b", [32, 64, 7], 248, 112, 112 * GIB),
        ("Ascend950PR_9599", [36, 72, 6], 248, 128, 128 * GIB),
    ]),
    family("AS31XM1", "AIC-M-300", [1024, 64, 64, 128], &[
        ("AS31XM1X", [1, 1, 4], 248, 4, 0),
    ]),
    family("BS9SX1A", "AIC-M-210", [1024, 64, 64, 256], &[
        ("BS9SX1AA", [10, 8, 2], 256, 16, 0),
        ("BS9SX1AB", [8, 6, 2], 256, 16, 0),
        ("BS9SX1AC", [6, 4, 2], 256, 16, 0),
    ]),
    family("BS9SX2A", "AIC-M-310", [1024, 64, 64, 128], &[
        ("BS9SX2AA", [4, 4, 2], 248, 16, 0),
        ("BS9SX2AB", [3, 3, 2], 248, 16, 0),
    ]),
    family("Hi3796CV300CS", "AIC-L-202", [1024, 32, 32, 128], &[
        ("Hi3796CV300CS", [1, 0, 0], 192, 0, 0),
    ]),
    family("Hi3796CV300ES", "AIC-L-200", [512, 32, 32, 128], &[
        ("Hi3796CV300ES", [1, 0, 0], 192, 1, 0),
    ]),
    family("Kirin9030", "AIC-L-311", [512, 32, 32, 64], &[
        ("Kirin9030", [1, 1, 0], 128, 0, 0),
    ]),
    family("KirinDev0000", "AIC-L-510", [1536, 0, 128, 0], &[
        ("KirinDev0000", [4, 4, 0], 128, 0, 0),
    ]),
    family("KirinDev0001", "AIC-L-516", [1280, 0, 64, 0], &[
        ("KirinDev0001", [5, 5, 0], 128, 0, 0),
    ]),
    family("KirinDev0002", "AIC-L-516", [384, 0, 16, 0], &[
        ("KirinDev0002", [1, 1, 0], 128, 0, 0),
    ]),
    family("KirinDev0003", "AIC-L-516", [1024, 0, 64, 0], &[
        ("KirinDev0003", [5, 5, 0], 128, 0, 0),
    ]),
    family("KirinX90", "AIC-L-300", [1024, 64, 64, 128], &[
        ("KirinX90", [1, 1, 0], 128, 0, 0),
    ]),
    family("MC61AM21A", "AIC-M-310", [1024, 64, 64, 128], &[
        ("MC61AM21AA", [4, 4, 2], 248, 16, 0),
        ("MC61AM21AB", [3, 3, 2], 248, 16, 0),
    ]),
    family("SD3403", "AIC-L-202", [1024, 32, 32, 128], &[
        ("SD3403", [1, 0, 0], 192, 0, 0),
    ]),
];

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    FAMILIES.iter().flat_map(|family| family.chips).map(|chip| chip.0)
}

/// The chips of a family, whose name may be in any letter case.
pub(crate) fn members_of(family: &str) -> Vec<&'static str> {
    let families = FAMILIES.iter().filter(|known| known.name.eq_ignore_ascii_case(family));
    families.flat_map(|family| family.chips).map(|chip| chip.0).collect()
}

pub(crate) fn find(name: &str) -> Option<Soc> {
    FAMILIES.iter().find_map(|family| {
        family.chips.iter().find(|chip| chip.0 == name).map(|chip| describe(family, chip))
    })
}

impl Soc {
    /// A chip of the family that a kernel names, such as `ascend910b`.
    pub fn of_family(family: &str) -> Option<Self> {
        let family = FAMILIES.iter().find(|known| known.name.eq_ignore_ascii_case(family))?;
        Some(describe(family, &family.chips[0]))
    }

    /// The family of a chip, whose name may be in any letter case.
    pub fn family_of(chip: &str) -> Option<&'static str> {
        let has_it = |it: &&Family| it.chips.iter().any(|known| known.0.eq_ignore_ascii_case(chip));
        FAMILIES.iter().find(has_it).map(|family| family.name)
    }
}

fn describe(family: &Family, chip: &Chip) -> Soc {
    let &(name, [ai_cores, vector_cores, ai_cpus], unified_buffer, l2, memory) = chip;
    let [l1, l0a, l0b, l0c] = family.buffers.map(|size| Some(size << 10));
    let given = |figure: u64| (figure != 0).then_some(figure);
    let separate_cubes = matches!(family.architecture, "AIC-C-220" | "AIC-C-310");
    let recent =
        separate_cubes || matches!(family.architecture, "AIC-M-300" | "AIC-M-310" | "AIC-T-300");
    Soc {
        name: name.into(),
        family: family.name.into(),
        architecture: Some(family.architecture.into()),
        ai_cores: Some(ai_cores),
        cube_cores: separate_cubes.then_some(ai_cores),
        vector_cores: Some(vector_cores),
        ai_cpus: given(ai_cpus),
        memory: given(memory),
        l2: Some(l2 << 20),
        unified_buffer: Some(unified_buffer << 10),
        l1,
        l0a,
        l0b,
        l0c,
        blocks: blocks(family, name),
        bf16: recent,
        fp32_cube: recent,
    }
}

fn blocks(family: &Family, chip: &str) -> BlockSizes {
    type T = DataType;
    let with = |mut blocks: BlockSizes, groups: &[(&[T], [u32; 3])]| {
        for &(dtypes, sizes) in groups {
            blocks.by_dtype.extend(dtypes.iter().map(|&dtype| (dtype, sizes)));
        }
        blocks
    };
    let kirin = |default| {
        let blocks = BlockSizes { default, by_dtype: Vec::new() };
        with(blocks, &[(&[T::INT8, T::UINT8], [16, 32, 16]), (&[T::INT4], [16, 64, 16])])
    };
    match (family.name, family.architecture) {
        ("Ascend035", _) => {
            let wide = [T::FLOAT, T::INT32, T::UINT32, T::INT64, T::UINT64];
            with(BlockSizes::packed(1, 8), &[(&wide, [1, 16, 16])])
        }
        ("Ascend350" | "Ascend950", _) => {
            let bytes = [T::FLOAT8_E4M3FN, T::HIFLOAT8];
            let nibbles = [T::HIFLOAT4, T::FLOAT4_E2M1, T::FLOAT4_E1M2];
            let wide: &[T] =
                if chip == "Ascend350_354f" { &[T::FLOAT] } else { &[T::FLOAT, T::INT32] };
            let groups =
                [(&bytes[..], [16, 32, 16]), (&nibbles, [16, 64, 16]), (wide, [16, 8, 16])];
            with(BlockSizes::default(), &groups)
        }
        (_, "AIC-L-300" | "AIC-L-311") => kirin([16, 16, 8]),
        (_, "AIC-L-510" | "AIC-L-516") => kirin([16, 8, 16]),
        _ => BlockSizes::default(),
    }
}
