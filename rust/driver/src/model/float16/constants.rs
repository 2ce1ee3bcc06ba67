//! The small float constants of a model, followed through the nodes that only move them.

use std::ops::Deref;

use opwright_ir::DataType;
use opwright_onnx::{AttrValue, ElementType, Model, NameId, Node, Tensor};
use opwright_target::is_foldable;

/// As many as shape rules read.
const MAX_ELEMENTS: u64 = 4096;
const OVERFLOWS_FROM: f32 = 65520.0;
const INFINITY_BITS: i32 = f32::INFINITY.to_bits() as i32;
/// Half of the smallest float16.
const ZERO_UP_TO: f32 = 1.0 / (1 << 25) as f32;

/// They give elements of their first input, and nothing else.
pub const MOVES: [&str; 12] = [
    "Cast",
    "CastLike",
    "Expand",
    "Flatten",
    "Gather",
    "Identity",
    "Reshape",
    "Slice",
    "Squeeze",
    "Tile",
    "Transpose",
    "Unsqueeze",
];

/// The element of a constant that has the largest magnitude, if float16 cannot hold it. A tiny
/// number among normal ones is no loss, and infinity is not: float16 has it too.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Loss {
    TooLarge(f32),
    TooSmall(f32),
}

impl Loss {
    /// Whether the number stands for minus infinity.
    pub fn is_mask(self) -> bool {
        matches!(self, Self::TooLarge(..-1e30))
    }

    pub fn of(elements: impl IntoIterator<Item = f32, IntoIter: Clone>) -> Option<Self> {
        // Magnitudes are ordered as their bits are, and integers are compared many at a time.
        let magnitude = |it: f32| match it.abs().to_bits() as i32 {
            finite @ ..INFINITY_BITS => finite,
            _ => 0,
        };
        let elements = elements.into_iter();
        let largest = elements.clone().map(magnitude).fold(0, i32::max);
        let loss = match f32::from_bits(largest as u32) {
            OVERFLOWS_FROM.. => Self::TooLarge,
            0.0 => return None,
            ..=ZERO_UP_TO => Self::TooSmall,
            _ => return None,
        };
        elements.filter(|&it| magnitude(it) == largest).last().map(loss)
    }
}

#[derive(Clone, Copy)]
enum Elements<'a> {
    Tensor(&'a Tensor),
    Floats(&'a [f32]),
}

pub struct Constants<'a> {
    model: &'a Model,
    /// By name, for a tensor that holds elements of a constant: that constant's own name, and them.
    all: Vec<Option<(NameId, Elements<'a>)>>,
    /// By name, whether GE works the tensor out while it compiles, which it does in float32.
    is_folded: Vec<bool>,
}

impl<'a> Constants<'a> {
    pub fn new(model: &'a Model, nodes: &[&'a Node]) -> Self {
        let (mut all, mut is_folded) =
            (vec![None; model.names.count()], vec![false; model.names.count()]);
        let graphs = nodes.iter().flat_map(|node| node.subgraphs()).chain([&model.graph]);
        for tensor in graphs.flat_map(|graph| &graph.initializers) {
            all[tensor.name.index()] = Some((tensor.name, Elements::Tensor(tensor)));
            is_folded[tensor.name.index()] = true;
        }
        Self { model, all, is_folded }
    }

    /// Takes the nodes in order. Gives whether the node is folded, or only moves a constant.
    pub fn absorb(&mut self, node: &'a Node) -> bool {
        let Some(&output) = node.outputs.first() else { return false };
        let op_type = self.model[node.op].op_type.as_str();
        let is_folded = node.inputs.iter().all(|it| !it.is_present() || self.is_folded[it.index()])
            && node.subgraphs().next().is_none()
            && is_foldable(op_type);
        let stays_float = || match node.attr("to") {
            Some(&AttrValue::Int(to)) => to.try_into().is_ok_and(|to| is_float(ElementType(to))),
            _ => true,
        };
        let is_mask = |it: &&NameId| self.loss(**it).is_some_and(|it| it.1.is_mask());
        let held_by = |input: Option<&NameId>| self.all[input?.index()];
        let held = match op_type {
            "Constant" | "ConstantOfShape" => written_in(node).map(|elements| (output, elements)),
            "Trilu" => held_by(node.inputs.first()),
            _ if MOVES.contains(&op_type) && stays_float() => held_by(node.inputs.first()),
            // A mask that is folded keeps the number that it was filled with.
            "Mul" | "Where" if is_folded => held_by(node.inputs.iter().find(is_mask)),
            _ => None,
        };
        self.all[output.index()] = held.or(self.all[output.index()]);
        node.outputs.iter().for_each(|it| self.is_folded[it.index()] |= is_folded);
        is_folded || held.is_some()
    }

    /// With the constant's first name.
    pub fn loss(&self, name: NameId) -> Option<(NameId, Loss)> {
        let (origin, elements) = self.all[name.index()]?;
        let loss = match elements {
            Elements::Tensor(tensor) => Loss::of(floats(&self.data(tensor)?)),
            Elements::Floats(floats) => Loss::of(floats.iter().copied()),
        };
        Some((origin, loss?))
    }

    pub fn is_negative(&self, name: NameId) -> bool {
        match self.all[name.index()] {
            Some((_, Elements::Tensor(tensor))) => {
                self.data(tensor).is_some_and(|data| floats(&data).any(|it| it < 0.0))
            }
            Some((_, Elements::Floats(floats))) => floats.iter().any(|&it| it < 0.0),
            None => false,
        }
    }

    fn data(&self, tensor: &Tensor) -> Option<impl Deref<Target = [u8]> + use<>> {
        let is_read = is_float(tensor.element) && tensor.element_count()? <= MAX_ELEMENTS;
        is_read.then(|| self.model.weights.load(tensor).ok())?
    }
}

fn floats(data: &[u8]) -> impl Iterator<Item = f32> + Clone {
    data.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes))
}

fn is_float(element: ElementType) -> bool {
    element.dtype() == Some(DataType::FLOAT)
}

fn written_in(node: &Node) -> Option<Elements<'_>> {
    match &node.attrs.first()?.value {
        AttrValue::Tensor(tensor) => Some(Elements::Tensor(tensor)),
        AttrValue::Float(float) => Some(Elements::Floats(std::slice::from_ref(float))),
        AttrValue::Floats(floats) => Some(Elements::Floats(floats)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limits_are_those_of_rounding_to_nearest() {
        assert_eq!(Loss::of([65519.0, 1e-30]), None);
        assert_eq!(Loss::of([1.0, -65520.0]), Some(Loss::TooLarge(-65520.0)));
        assert_eq!(Loss::of([3e-8]), None);
        assert_eq!(Loss::of([0.0, 2.9e-8]), Some(Loss::TooSmall(2.9e-8)));
        assert_eq!(Loss::of([0.0, f32::NEG_INFINITY, f32::NAN]), None);
    }
}
