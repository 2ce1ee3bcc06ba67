//! One decoded entry, in buffers that the next one reuses.

use std::mem;
use std::ops::Deref;

use arrayvec::ArrayVec;
use opwright_ir::{Attr, Known, Name, OpView, Operand, TensorDesc};
use opwright_json::{Node, Parser};
use opwright_registry::{Port, PortKind};

#[derive(Clone, PartialEq, Debug, Default)]
pub struct Entry {
    pub op_type: Name,
    /// Empty if it has none.
    pub name: Name,
    pub inputs: Slots,
    pub outputs: Slots,
    pub attrs: Vec<Attr>,
}

/// A tensor of an entry.
#[derive(Clone, Debug, Default)]
pub struct Slot {
    /// Empty if it has none.
    pub name: Name,
    pub desc: TensorDesc,
    /// As [`TensorDesc::is_plain`] would answer. The quick decoder knows it for nothing.
    pub(crate) is_plain: bool,
    pub(crate) is_constant: bool,
    pub(crate) data: Vec<u8>,
    /// In the text of its entry, the last `{` before this offset is its own.
    pub(crate) inside: usize,
}

/// A list that keeps the slots that it drops, and their allocations with them.
#[derive(Clone, Debug, Default)]
pub struct Slots {
    slots: Vec<Slot>,
    length: usize,
    /// Whether any slot may have a name, ranges or data.
    has_extras: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Side {
    Input,
    Output,
}

impl Entry {
    /// Leaves the op type, which a decoder always replaces.
    #[inline(always)]
    pub(crate) fn clear(&mut self) {
        self.name = Name::default();
        self.inputs.clear();
        self.outputs.clear();
        self.attrs.clear();
    }

    #[inline(always)]
    pub(crate) fn with_view<T>(&self, use_view: impl FnOnce(OpView) -> T) -> T {
        let (inputs, outputs) = (&*self.inputs, &*self.outputs);
        let mut few = ArrayVec::<Operand, 16>::new();
        let mut many = Vec::new();
        let operands = if inputs.len() + outputs.len() <= few.capacity() {
            for side in [&self.inputs, &self.outputs] {
                match side.has_extras {
                    true => side.iter().for_each(|slot| few.push(slot.operand())),
                    false => side.iter().for_each(|slot| few.push(slot.bare_operand())),
                }
            }
            &few[..]
        } else {
            many.extend(inputs.iter().chain(outputs).map(Slot::operand));
            &many
        };
        let (inputs, outputs) = operands.split_at(inputs.len());
        use_view(OpView { op_type: &self.op_type, inputs, outputs, attrs: &self.attrs })
    }
}

impl Slot {
    #[inline]
    pub fn constant(&self) -> Option<&[u8]> {
        self.is_constant.then_some(&self.data)
    }

    /// Parses it again, from the text of its entry. Also gives whether it is strict JSON.
    pub(crate) fn tree<'a>(&self, entry: &'a [u8]) -> Option<(Node<'a>, bool)> {
        /// It stands in the file's list, its entry and that side's list.
        const DEPTH: usize = 3;
        let mut parser = Parser::new(entry);
        parser.skip(memchr::memrchr(b'{', &entry[..self.inside])?);
        Some((parser.value(DEPTH).ok()?, parser.tolerated.is_empty()))
    }

    #[inline(always)]
    fn operand(&self) -> Operand<'_> {
        let value = self.constant().map_or(Known::Nothing, Known::Bytes);
        Operand { name: &self.name, value, ..self.bare_operand() }
    }

    #[inline(always)]
    fn bare_operand(&self) -> Operand<'_> {
        Operand { is_plain: self.is_plain, ..Operand::new("", &self.desc) }
    }

    /// Takes away its name, ranges and data. Its dtype, formats and shapes are left over.
    #[inline(always)]
    pub(crate) fn reset(&mut self) {
        self.name = Name::default();
        self.desc.ranges.clear();
        self.is_constant = false;
        self.data.clear();
    }
}

/// Where it is written does not count.
impl PartialEq for Slot {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.desc, self.is_plain) == (&other.name, &other.desc, other.is_plain)
            && self.constant() == other.constant()
    }
}

impl Slots {
    #[inline(always)]
    fn clear(&mut self) {
        if mem::take(&mut self.has_extras) {
            self.slots[..self.length].iter_mut().for_each(Slot::reset);
        }
        self.length = 0;
    }

    /// Adds a slot with no name, ranges or data. Its dtype, formats and shapes are left over.
    pub(crate) fn push(&mut self) -> &mut Slot {
        self.push_bare();
        self.last_mut().1
    }

    /// Like [`push`](Self::push), for a caller that gives it no name, ranges or data.
    #[inline(always)]
    pub(crate) fn push_bare(&mut self) -> &mut Slot {
        if self.length >= self.slots.len() {
            self.grow();
        }
        self.length += 1;
        &mut self.slots[self.length - 1]
    }

    /// With its position.
    #[inline]
    pub(crate) fn last_mut(&mut self) -> (usize, &mut Slot) {
        self.has_extras = true;
        (self.length - 1, &mut self.slots[self.length - 1])
    }

    #[cold]
    fn grow(&mut self) {
        self.slots.push(Slot::default());
    }
}

impl Deref for Slots {
    type Target = [Slot];

    #[inline]
    fn deref(&self) -> &[Slot] {
        &self.slots[..self.length]
    }
}

impl PartialEq for Slots {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Side {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Input => "input",
            Self::Output => "output",
        }
    }

    pub fn key(self) -> &'static str {
        match self {
            Self::Input => "input_desc",
            Self::Output => "output_desc",
        }
    }

    /// What GE calls a tensor with no name, when it has stored `count` others.
    pub fn default_name(self, count: usize) -> String {
        format!("__{}{count}", self.noun())
    }
}

/// The ports that GE counts tensors against.
#[inline]
pub(crate) fn required(ports: &[Port]) -> impl Iterator<Item = &Port> {
    ports.iter().filter(|port| port.kind == PortKind::Required)
}
