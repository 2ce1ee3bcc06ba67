//! What a C++ file of an operator project registers.
//!
//! Every span lies in the file that was read. The text of a macro has the span of its use, and that
//! of a header the span of its `#include`.

use opwright_ir::{DataTypeSet, Name};
use opwright_registry::{Definition, KernelSpec, Origin, PortKind, Prototype, ShapeRule};
use opwright_report::{Diagnostic, Notes, Span};

use crate::{Outline, Spanned};

#[derive(Default, Debug)]
pub struct Source {
    /// Those of which every statement was understood. Any other is in `unread`.
    pub op_defs: Vec<OpDef>,
    pub plugins: Vec<Plugin>,
    pub registrations: Vec<Registration>,
    pub unread: Vec<Unread>,
    /// Located, and in the order of the file.
    pub diagnostics: Vec<Diagnostic>,
    /// Tells of `unread`, and of defaults that are not known.
    pub notes: Notes,
}

/// A class that derives from `OpDef`, as its constructor leaves it.
#[derive(Clone, Debug)]
pub struct OpDef {
    /// A port lists the dtypes that it has on any chip. An output may be optional.
    pub prototype: Prototype,
    pub outline: Outline,
    /// One for each chip, in the order of the calls to `AddConfig`.
    pub configs: Vec<Config>,
    /// One for each config and in their order, and then any for a CPU. An OpDef that names no engine
    /// has one for every chip.
    pub kernels: Vec<KernelSpec>,
    /// As in [`Definition::other_calls`].
    pub other_calls: Vec<Name>,
    /// Whether it defines a kernel for the AI CPU. Such a definition has no configs, lists the
    /// dtypes of each port on their own, and often leaves out the attrs.
    pub is_for_ai_cpu: bool,
}

impl OpDef {
    pub fn definition(&self, origin: Origin) -> Definition {
        Definition {
            kernels: self.kernels.clone(),
            other_calls: self.other_calls.clone(),
            ..Definition::new(self.prototype.clone(), ShapeRule::default(), origin)
        }
    }
}

/// Where the parts of one chip's AI Core kernel are written.
#[derive(Clone, Debug)]
pub struct Config {
    /// Such as `ascend910b`.
    pub chip: Spanned<Name>,
    /// The op's ports with the config's changes, and then any that only the config has.
    pub inputs: Vec<ConfigPort>,
    pub outputs: Vec<ConfigPort>,
}

#[derive(Clone, Debug)]
pub struct ConfigPort {
    pub name: Spanned<Name>,
    pub kind: Spanned<PortKind>,
    /// Empty where the config's lists do not line up. Its kernel has the combinations.
    pub dtypes: Spanned<DataTypeSet>,
}

/// `REGISTER_CUSTOM_OP` with `FrameworkType(ONNX)`.
#[derive(Clone, Debug)]
pub struct Plugin {
    pub op_type: Spanned<Name>,
    /// As written, which should be `domain::opset::type`.
    pub keys: Vec<Spanned<Name>>,
}

/// A function that is registered for an op, by a macro or by its OpDef.
#[derive(Clone, Debug)]
pub struct Registration {
    pub op_type: Spanned<Name>,
    pub role: Role,
    /// Where the registration names the function.
    pub function: Span,
    /// See [`Registration::fault`].
    pub(super) idleness: Option<Diagnostic>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Role {
    InferShape,
    InferDataType,
    /// `INFER_FUNC_REG` and its kin, whose one function gives both shapes and dtypes.
    InferShapeAndDataType,
    Tiling,
}

/// A registration that needs more C++ than is read. No rule may count on its absence.
#[derive(Clone, Debug)]
pub struct Unread {
    pub subject: Subject,
    /// `None` if not even that could be told.
    pub op_type: Option<Name>,
    /// The first thing that was not understood.
    pub span: Span,
    /// Such as "`kTypes` is not defined in this file".
    pub reason: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Subject {
    OpDef,
    Plugin,
}
