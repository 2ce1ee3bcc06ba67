//! What an OpDef, an msopgen file or a Python declaration says of an op's kernels.

use std::collections::{BTreeMap, BTreeSet};

use opwright_ir::{DataType, Format, Name};
use serde::{Deserialize, Serialize};

use crate::stored::{dtypes, formats};
use crate::{PortKind, Prototype};

/// One kernel, with nothing left to look up: a chip's overrides are merged into the op's own lists,
/// and `DataTypeList`, `FormatList` and `Follow` are multiplied out.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default, Serialize, Deserialize)]
pub struct KernelSpec {
    pub engine: Engine,
    /// In lower case, as in `AddConfig("ascend910b")`. `None` for a kernel that serves every chip
    /// which has none of its own on that engine.
    pub family: Option<Name>,
    /// One for each port of the prototype, in its order.
    pub inputs: Vec<PortSpec>,
    pub outputs: Vec<PortSpec>,
    /// By the keys of `ExtendCfgInfo`, such as `opFile.value`. A [`Flag`] is one of these too.
    pub settings: BTreeMap<Name, Name>,
}

/// On a CPU, each port has a list of its own length. On any other engine, position `i` across all
/// lists of all ports is one combination.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default, Serialize, Deserialize)]
pub struct PortSpec {
    /// Empty where they are not known, which sets no limit.
    #[serde(serialize_with = "dtypes::of_list", deserialize_with = "dtypes::read")]
    pub dtypes: Vec<DataType>,
    /// Empty on a CPU. Elsewhere there is one for each dtype, which is ND if the source gives none.
    #[serde(with = "formats")]
    pub formats: Vec<Format>,
    /// Empty if the source gives none, and then `formats` serves dynamic shapes too.
    #[serde(with = "formats")]
    pub unknown_shape_formats: Vec<Format>,
    /// Set only where this kernel's `ParamType` is not the prototype's.
    pub kind: Option<PortKind>,
    pub marks: BTreeSet<Mark>,
}

/// In the order in which GE tries them.
#[derive(
    Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Default, Serialize, Deserialize,
)]
pub enum Engine {
    #[default]
    AiCore,
    VectorCore,
    Dsa,
    AiCpu,
    TensorFlowAiCpu,
    Dvpp,
    HostCpu,
}

/// What an OpDef can say of a port besides its lists.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Serialize, Deserialize)]
pub enum Mark {
    /// The tensor is made contiguous before the kernel gets it.
    AutoContiguous,
    /// The kernel takes a view with strides.
    IgnoreContiguous,
    /// Shapes or tiling depend on its value, so it must be a constant.
    ValueRequired,
    /// Shapes or tiling depend on its value, which may be unknown until the op runs.
    ValueOptional,
    Scalar,
    ScalarList,
    /// Only the kernel can tell the shape of this output.
    ShapeFromKernel,
}

/// The settings that `OpAICoreConfig` has a method for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Flag {
    DynamicCompileStatic,
    DynamicFormat,
    DynamicRankSupport,
    DynamicShapeSupport,
    NeedCheckSupport,
    PrecisionReduce,
}

impl KernelSpec {
    /// Whether it has each port of `prototype`, and no other.
    pub fn fits(&self, prototype: &Prototype) -> bool {
        self.inputs.len() == prototype.inputs.len() && self.outputs.len() == prototype.outputs.len()
    }

    pub fn ports(&self) -> impl Iterator<Item = &PortSpec> {
        self.inputs.iter().chain(&self.outputs)
    }

    /// Whether no port's dtypes are unknown.
    pub fn lists_every_port(&self) -> bool {
        self.ports().all(|port| !port.dtypes.is_empty())
    }

    pub fn flag(&self, flag: Flag) -> Option<bool> {
        self.settings.get(flag.key())?.parse().ok()
    }
}

impl FromIterator<(DataType, Format)> for PortSpec {
    fn from_iter<I: IntoIterator<Item = (DataType, Format)>>(cells: I) -> Self {
        let (dtypes, formats) = cells.into_iter().unzip();
        Self { dtypes, formats, ..Self::default() }
    }
}

impl Engine {
    pub const ALL: [Self; 7] = [
        Self::AiCore,
        Self::VectorCore,
        Self::Dsa,
        Self::AiCpu,
        Self::TensorFlowAiCpu,
        Self::Dvpp,
        Self::HostCpu,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::AiCore => "AI Core",
            Self::VectorCore => "vector core",
            Self::Dsa => "DSA",
            Self::AiCpu => "AI CPU",
            Self::TensorFlowAiCpu => "TensorFlow AI CPU",
            Self::Dvpp => "DVPP",
            Self::HostCpu => "host CPU",
        }
    }

    /// A CPU kernel takes any shape and any mix of its ports' dtypes, but gets no casts.
    #[inline]
    pub fn is_cpu(self) -> bool {
        matches!(self, Self::AiCpu | Self::TensorFlowAiCpu | Self::HostCpu)
    }
}

impl Mark {
    pub const ALL: [Self; 7] = [
        Self::AutoContiguous,
        Self::IgnoreContiguous,
        Self::ValueRequired,
        Self::ValueOptional,
        Self::Scalar,
        Self::ScalarList,
        Self::ShapeFromKernel,
    ];

    /// The call that sets it in an OpDef.
    pub fn call(self) -> &'static str {
        match self {
            Self::AutoContiguous => "AutoContiguous()",
            Self::IgnoreContiguous => "IgnoreContiguous()",
            Self::ValueRequired => "ValueDepend(REQUIRED)",
            Self::ValueOptional => "ValueDepend(OPTIONAL)",
            Self::Scalar => "Scalar()",
            Self::ScalarList => "ScalarList()",
            Self::ShapeFromKernel => "OutputShapeDependOnCompute()",
        }
    }
}

impl Flag {
    pub const ALL: [Self; 6] = [
        Self::DynamicCompileStatic,
        Self::DynamicFormat,
        Self::DynamicRankSupport,
        Self::DynamicShapeSupport,
        Self::NeedCheckSupport,
        Self::PrecisionReduce,
    ];

    /// The method that sets it in an OpDef.
    pub fn method(self) -> &'static str {
        match self {
            Self::DynamicCompileStatic => "DynamicCompileStaticFlag",
            Self::DynamicFormat => "DynamicFormatFlag",
            Self::DynamicRankSupport => "DynamicRankSupportFlag",
            Self::DynamicShapeSupport => "DynamicShapeSupportFlag",
            Self::NeedCheckSupport => "NeedCheckSupportFlag",
            Self::PrecisionReduce => "PrecisionReduceFlag",
        }
    }

    /// Its key in [`KernelSpec::settings`], where its value is `true` or `false`.
    pub fn key(self) -> &'static str {
        match self {
            Self::DynamicCompileStatic => "dynamicCompileStatic.flag",
            Self::DynamicFormat => "dynamicFormat.flag",
            Self::DynamicRankSupport => "dynamicRankSupport.flag",
            Self::DynamicShapeSupport => "dynamicShapeSupport.flag",
            Self::NeedCheckSupport => "needCheckSupport.flag",
            Self::PrecisionReduce => "precision_reduce.flag",
        }
    }

    /// The settings of a chip that `AddConfig` names without a config.
    pub fn defaults() -> BTreeMap<Name, Name> {
        let value = |flag| if flag == Self::NeedCheckSupport { "false" } else { "true" };
        Self::ALL.into_iter().map(|flag| (flag.key().into(), value(flag).into())).collect()
    }
}
