//! The inputs and outputs of a node.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use opwright_ir::{Attr, Name, TensorDesc};
use opwright_registry::{Port, PortKind};
use serde::{Deserialize, Serialize};

use crate::{Content, Fact, ValueId};

static UNSET: LazyLock<TensorDesc> = LazyLock::new(TensorDesc::default);
static ABSENT: LazyLock<TensorDesc> =
    LazyLock::new(|| TensorDesc { origin_format: Default::default(), ..TensorDesc::absent() });

/// What a tensor desc, a body or a model holds besides what rules read.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default, Serialize, Deserialize)]
pub struct Extras {
    pub attrs: Vec<Attr>,
    /// Fields that only the file's reader and writer understand, in an encoding of their choice.
    pub opaque: Bytes,
}

/// What inputs and outputs have in common. Most descs of a graph are equal, so they are shared.
#[derive(Clone, PartialEq, Eq, Debug, Default, Serialize, Deserialize)]
pub struct Slot {
    /// Member `n` of the dynamic port `x` is called `x{n}`. Empty if a file gave no name.
    pub name: Name,
    /// `None` until it is set or inferred. GE then shows a float32 scalar, which it is not.
    pub desc: Option<Arc<TensorDesc>>,
    /// The port attrs, and the desc's opaque fields.
    pub extras: Option<Arc<Extras>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Input {
    pub slot: Slot,
    pub optional: bool,
    pub(crate) link: Option<Link>,
    origin: Origin,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Link {
    pub source: ValueId,
    /// Where the source node lists this use, so that unlinking takes constant time.
    pub position: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Output {
    pub slot: Slot,
    /// What inference, or a hook, found out about the elements.
    pub content: Content,
    origin: Origin,
}

/// Inference overwrites descs, but must not take its own earlier answers for declarations.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
enum Origin {
    #[default]
    Declared,
    Inferred {
        declared: Option<Arc<TensorDesc>>,
    },
}

impl Slot {
    pub fn named(name: impl Into<Name>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// The desc as GE shows it.
    #[inline]
    pub fn desc(&self) -> &TensorDesc {
        self.desc.as_deref().unwrap_or_else(|| &UNSET)
    }

    pub fn attrs(&self) -> &[Attr] {
        self.extras.as_ref().map_or(&[], |extras| &extras.attrs)
    }

    pub fn attrs_mut(&mut self) -> &mut Vec<Attr> {
        &mut Arc::make_mut(self.extras.get_or_insert_default()).attrs
    }
}

impl Input {
    pub fn new(name: impl Into<Name>) -> Self {
        Slot::named(name).into()
    }

    pub fn optional(name: impl Into<Name>) -> Self {
        Self { optional: true, ..Self::new(name) }
    }

    /// The input of a fixed port, with the desc that has been `inferred` for it, if any.
    #[inline]
    pub(crate) fn of_port(port: &Port, inferred: Option<Arc<TensorDesc>>) -> Self {
        Self {
            origin: inferred
                .as_ref()
                .map_or(Origin::Declared, |_| Origin::Inferred { declared: None }),
            slot: Slot { name: port.name.clone(), desc: inferred, extras: None },
            optional: port.kind == PortKind::Optional,
            link: None,
        }
    }

    #[inline]
    pub fn source(&self) -> Option<ValueId> {
        self.link.map(|link| link.source)
    }

    /// The desc as GE shows it: an optional input is absent until it is linked or described.
    #[inline]
    pub fn desc(&self) -> &TensorDesc {
        match self.slot.desc {
            None if self.optional && self.link.is_none() => &ABSENT,
            _ => self.slot.desc(),
        }
    }
}

impl Output {
    #[inline]
    pub(crate) fn inferred(port: &Port, fact: Fact) -> Self {
        let slot = Slot { name: port.name.clone(), desc: Some(fact.desc), extras: None };
        Self { slot, content: fact.content, origin: Origin::Inferred { declared: None } }
    }

    #[inline]
    pub(crate) fn is_inferred(&self) -> bool {
        matches!(self.origin, Origin::Inferred { .. })
    }

    pub fn new(name: impl Into<Name>) -> Self {
        Slot::named(name).into()
    }
}

macro_rules! extends_slot {
    ($($side:ty),*) => {$(
        impl $side {
            /// The desc that a user or a file gave, whatever has been inferred since.
            #[inline]
            pub fn declared(&self) -> Option<&Arc<TensorDesc>> {
                match &self.origin {
                    Origin::Declared => self.slot.desc.as_ref(),
                    Origin::Inferred { declared } => declared.as_ref(),
                }
            }

            pub fn declare(&mut self, desc: Arc<TensorDesc>) {
                self.slot.desc = Some(desc);
                self.origin = Origin::Declared;
            }

            #[inline]
            pub(crate) fn set_inferred(&mut self, desc: Option<Arc<TensorDesc>>, overrule: bool) {
                let old = std::mem::replace(&mut self.slot.desc, desc);
                match self.origin {
                    _ if overrule => self.origin = Origin::Inferred { declared: None },
                    Origin::Declared => self.origin = Origin::Inferred { declared: old },
                    Origin::Inferred { .. } => {}
                }
            }
        }

        impl From<Slot> for $side {
            #[inline]
            fn from(slot: Slot) -> Self {
                Self { slot, ..Self::default() }
            }
        }

        impl Deref for $side {
            type Target = Slot;

            #[inline]
            fn deref(&self) -> &Slot {
                &self.slot
            }
        }

        impl DerefMut for $side {
            #[inline]
            fn deref_mut(&mut self) -> &mut Slot {
                &mut self.slot
            }
        }
    )*};
}

extends_slot!(Input, Output);
