//! The figures of one Ascend chip.

use opwright_ir::DataType;

/// Sizes are in bytes. `None` stands for a figure that CANN does not give.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Soc {
    /// What `atc --soc_version` takes.
    pub name: String,
    /// The chips of one family share their kernel tables.
    pub family: String,
    pub architecture: Option<String>,
    pub ai_cores: Option<u64>,
    pub cube_cores: Option<u64>,
    pub vector_cores: Option<u64>,
    pub ai_cpus: Option<u64>,
    pub memory: Option<u64>,
    pub l2: Option<u64>,
    pub unified_buffer: Option<u64>,
    pub l1: Option<u64>,
    pub l0a: Option<u64>,
    pub l0b: Option<u64>,
    pub l0c: Option<u64>,
    pub blocks: BlockSizes,
    /// Whether the vector unit converts to and from bfloat16.
    pub bf16: bool,
    /// Whether the cube unit multiplies float32.
    pub fp32_cube: bool,
}

/// `[M0, K0, N0]`: the tile that the cube unit multiplies in one step. None of them is zero.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct BlockSizes {
    pub default: [u32; 3],
    pub by_dtype: Vec<(DataType, [u32; 3])>,
}

impl BlockSizes {
    pub fn of(&self, dtype: DataType) -> [u32; 3] {
        let listed = self.by_dtype.iter().find(|(known, _)| *known == dtype);
        listed.map_or(self.default, |&(_, sizes)| sizes)
    }

    /// Tiles of `m0` rows, each as wide as `k0` elements of two bytes.
    pub(crate) fn packed(m0: u32, k0: u32) -> Self {
        type T = DataType;
        let narrow = [T::INT8, T::UINT8, T::INT4, T::INT2, T::UINT2, T::UINT1];
        let sizes = |dtype: T| Some((dtype, [m0, k0 * 16 / dtype.bits()?, 16]));
        Self { default: [m0, k0, 16], by_dtype: narrow.into_iter().filter_map(sizes).collect() }
    }
}

impl Default for BlockSizes {
    fn default() -> Self {
        Self::packed(16, 16)
    }
}

impl Soc {
    /// Whether it is of the Ascend 950's generation, for which CANN's kernels were written anew.
    pub fn is_register_based(&self) -> bool {
        self.architecture.as_deref() == Some("AIC-C-310")
    }

    /// Whether it has no instructions for a dtype. Only the floats that came late are known to be so.
    pub fn lacks(&self, dtype: DataType) -> bool {
        type T = DataType;
        match dtype {
            T::BF16 => !self.bf16,
            T::HIFLOAT8 | T::FLOAT8_E5M2 | T::FLOAT8_E4M3FN | T::FLOAT8_E8M0 => self.is_early(),
            T::FLOAT6_E3M2 | T::FLOAT6_E2M3 => self.is_early(),
            T::HIFLOAT4 | T::FLOAT4_E2M1 | T::FLOAT4_E1M2 => self.is_early(),
            _ => false,
        }
    }

    /// Whether CANN 8.1.RC1 had it, which has no floats narrower than 16 bits.
    fn is_early(&self) -> bool {
        let early = ["AIC-C-100", "AIC-M-100", "AIC-M-200", "AIC-M-300", "AIC-C-220"];
        self.architecture.as_deref().is_some_and(|name| early.contains(&name))
    }

    /// Whether float16 stops at 65504 and gives 0 for NaN, unless that is switched at run time. The
    /// modes are those of `aclrtFloatOverflowMode`, which does not name every architecture.
    pub fn saturates(&self) -> Option<bool> {
        match self.architecture.as_deref()? {
            "AIC-C-100" | "AIC-M-100" | "AIC-M-200" | "AIC-M-300" => Some(true),
            "AIC-C-220" | "AIC-C-310" => Some(false),
            _ => None,
        }
    }

    /// Whether a float32 convolution has only 11 mantissa bits by default.
    pub fn has_hf32(&self) -> bool {
        matches!(self.architecture.as_deref(), Some("AIC-C-220" | "AIC-C-310"))
    }

    /// Explains a name that is both a chip's and, misleadingly, another family's.
    pub fn name_trap(&self) -> Option<String> {
        let namesakes = crate::chips::members_of(&self.name);
        (!namesakes.is_empty() && self.family != self.name).then(|| {
            let (name, family, namesakes) = (&self.name, &self.family, namesakes.join(", "));
            format!(
                "the chip {name} belongs to the older family {family}; \
                 for the family {name}, name one of {namesakes}"
            )
        })
    }
}
