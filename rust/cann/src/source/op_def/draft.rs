//! An OpDef as its constructor's calls leave it, before any config is merged.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use opwright_ir::{AttrType, AttrValue, DataType, Format, Name};
use opwright_registry::{Engine, Mark, PortKind};
use opwright_report::Span;

use crate::{Role, Spanned};

#[derive(Default)]
pub(super) struct Draft {
    pub ports: Ports,
    pub attrs: Vec<Attr>,
    /// In the order of the calls to `AddConfig`.
    pub chips: Vec<(Spanned<Name>, Overrides)>,
    pub cpus: BTreeMap<Engine, Settings>,
    pub functions: BTreeMap<Role, Span>,
    pub other_calls: BTreeSet<Name>,
}

pub(super) type Settings = BTreeMap<Name, Name>;

/// The inputs, and then the outputs.
pub(super) type Ports = [Vec<Port>; 2];

pub(super) const SIDES: [&str; 2] = ["input", "output"];

/// An `OpAICoreConfig`.
#[derive(Clone, Default)]
pub(super) struct Overrides {
    pub ports: Ports,
    pub settings: Settings,
}

#[derive(Clone)]
pub(super) struct Port {
    pub name: Spanned<Name>,
    pub kind: Spanned<PortKind>,
    pub dtypes: Option<List<DataType>>,
    pub formats: Option<List<Format>>,
    pub unknown_shape_formats: Option<List<Format>>,
    pub marks: BTreeSet<Mark>,
    pub leader: Option<Leader>,
    /// The mention that gave it its dtypes, until those have been used.
    pub declared_at: Option<Span>,
}

#[derive(Clone)]
pub(super) struct List<T> {
    pub items: Rc<[T]>,
    pub pairing: Pairing,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pairing {
    /// Position `i` across such lists is one combination, as with `DataType`.
    ByPosition,
    /// The op's list by position, for a port of a config that gives none. CANN does not look at its
    /// length.
    Inherited,
    /// Each item goes with every combination of the others, as with `DataTypeList`.
    WithAll,
    /// It is whatever the input at this position has.
    AsInput(usize),
}

/// The input that a port takes after, by `Follow` or `To`.
#[derive(Clone)]
pub(super) struct Leader {
    pub name: Spanned<Name>,
    pub gives_dtypes: bool,
    pub gives_formats: bool,
    pub stage: Stage,
}

/// When a port takes after its leader. `Follow` sees the op's own lists, and `To` those of the chip.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    BeforeMerging,
    AfterMerging,
}

pub(super) struct Attr {
    pub name: Spanned<Name>,
    pub is_required: Spanned<bool>,
    pub attr_type: Spanned<AttrType>,
    /// `None` if it is not known.
    pub default: Spanned<Option<AttrValue>>,
    /// The mention that gave it its type.
    pub declared_at: Option<Span>,
}

impl Overrides {
    pub fn size(&self) -> usize {
        self.settings.len() + self.ports[0].len() + self.ports[1].len()
    }

    /// A copy for a chip. From then on, it is no slip to give a port of this one new dtypes.
    pub fn take_copy(&mut self) -> Self {
        self.ports.iter_mut().flatten().for_each(|port| port.declared_at = None);
        self.clone()
    }
}

impl Port {
    pub fn new(name: Spanned<Name>) -> Self {
        let kind = Spanned { value: PortKind::Required, span: name.span };
        let (dtypes, formats, unknown_shape_formats, marks, leader, declared_at) =
            Default::default();
        Self { name, kind, dtypes, formats, unknown_shape_formats, marks, leader, declared_at }
    }
}

impl Attr {
    /// Until it is told otherwise, CANN takes it for a required bool.
    pub fn new(name: Spanned<Name>) -> Self {
        let span = name.span;
        Self {
            name,
            is_required: Spanned { value: true, span },
            attr_type: Spanned { value: AttrType::Bool, span },
            default: Spanned { value: Some(AttrValue::Bool(false)), span },
            declared_at: None,
        }
    }
}
