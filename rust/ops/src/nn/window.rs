//! A window that slides over an image, as in convolution and pooling.

use opwright_ir::{AttrValue, Dim, List};
use opwright_registry::{Input, Op, Outcome, Outputs, objection, refuse};

use super::image::{Layout, spatial_name};
use crate::operands::list;

pub struct Window<const S: usize> {
    /// From the first tap to the last, so with any dilation counted in.
    pub extents: [Dim; S],
    pub strides: [i64; S],
    pub padding: Padding<S>,
    pub rounding: Rounding,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Padding<const S: usize> {
    /// As much as gives one result per stride.
    Same,
    /// Before and after each axis.
    Sides([[i64; 2]; S]),
}

/// What becomes of a last window that would overhang the padded input.
#[derive(Clone, Copy, PartialEq)]
pub enum Rounding {
    Dropped,
    Kept,
    /// Kept unless it would start beyond the input, and so hold nothing but padding.
    KeptIfOnInput,
}

impl<const S: usize> Window<S> {
    /// The number of places that the window takes along each spatial axis of `x`.
    #[inline]
    pub fn slide(&self, x: Input, mut sizes: [Dim; S]) -> Outcome<[Dim; S]> {
        for (axis, size) in sizes.iter_mut().enumerate() {
            let Some(places) = self.places(axis, *size) else {
                let (name, extent) = (spatial_name::<S>(axis), self.extents[axis]);
                let [before, after] = self.padding.sides(axis);
                refuse!(
                    [x],
                    "a window of {name} {extent} does not fit in {x}, \
                     whose {name} is {size} with pads of {before} and {after}"
                );
            };
            *size = places;
        }
        Ok(sizes)
    }

    #[inline]
    fn places(&self, axis: usize, size: Dim) -> Option<Dim> {
        let stride = Dim::fixed(self.strides[axis]);
        if self.padding == Padding::Same {
            return Some(size.ceil_div(stride));
        }
        let [before, after] = self.padding.sides(axis).map(Dim::fixed);
        let room = size + before + after - self.extents[axis];
        let mut places = Dim::ONE
            + if self.rounding == Rounding::Dropped {
                room.floor_div(stride)
            } else {
                room.ceil_div(stride)
            };
        if self.rounding == Rounding::KeptIfOnInput {
            places = places.min((size + before).ceil_div(stride)).max(places - Dim::ONE);
        }
        // Only an empty input may give an empty result.
        if size.low() > 0 { places.require_at_least(1) } else { Some(places.max(Dim::ZERO)) }
    }

    /// The smallest size along `axis` in which the window takes this many places.
    pub fn span(&self, axis: usize, places: Dim) -> Dim {
        let [before, after] = self.padding.sides(axis).map(Dim::fixed);
        let last_start = (places - Dim::ONE) * Dim::fixed(self.strides[axis]) - before - after;
        last_start + if self.padding == Padding::Same { Dim::ONE } else { self.extents[axis] }
    }
}

impl<const S: usize> Padding<S> {
    pub const NONE: Self = Self::Sides([[0; 2]; S]);

    /// Reads an attr that holds the pads before and after each axis in turn.
    #[inline]
    pub fn listed(name: &str, pads: &[i64]) -> Outcome<Self> {
        if pads.len() != 2 * S {
            refuse!([name], "expected {} values in `{name}`, found {}", 2 * S, List(pads));
        }
        if pads.iter().any(|&pad| pad < 0) {
            refuse!([name], "expected no negative value in `{name}`, found {}", List(pads));
        }
        Ok(Self::Sides(std::array::from_fn(|axis| [pads[2 * axis], pads[2 * axis + 1]])))
    }

    /// GE's model parsers leave attrs that no prototype lists, and these outrank `pads`.
    #[inline]
    pub fn left_by_parser(op: &Op) -> Option<Self> {
        op.view.attrs.iter().find_map(|attr| match &attr.value {
            AttrValue::String(mode) if attr.name == "padding" || attr.name == "auto_pad" => {
                match mode.as_str() {
                    "SAME" | "SAME_UPPER" | "SAME_LOWER" => Some(Self::Same),
                    "VALID" => Some(Self::NONE),
                    _ => None,
                }
            }
            _ => None,
        })
    }

    #[inline]
    fn sides(&self, axis: usize) -> [i64; 2] {
        match self {
            Self::Same => [0; 2],
            Self::Sides(sides) => sides[axis],
        }
    }
}

/// The extent of this many taps, each `dilation` from the next.
#[inline]
pub fn dilated(taps: Dim, dilation: i64) -> Dim {
    (taps - Dim::ONE) * Dim::fixed(dilation) + Dim::ONE
}

/// The spatial values of an attr that has a positive one for every axis of `layout`.
#[inline]
pub fn per_axis<const S: usize>(
    op: &Op,
    out: &mut Outputs,
    name: &str,
    layout: Layout<S>,
) -> Outcome<[i64; S]> {
    let (values, format) = (list(op, name)?, layout.format);
    if values.len() != S + 2 {
        refuse!([name], "expected {} values in `{name}`, found {}", S + 2, List(values));
    }
    // Working files hold -1 in these places too, so only a step that would be lost gets a warning.
    if values[layout.batch] > 1 || values[layout.channel] > 1 {
        let found = List(values);
        let lost =
            objection!([name], "expected 1 for N and C in `{name}` ({format}), found {found}");
        // GE verifies this only when it pools an image.
        if S == 2 && op.prototype.attr("ksize").is_some() {
            out.warn_and_distrust(lost)
        } else {
            out.warn(lost)
        }
    }
    all_positive(name, layout.spatial(values))
}

/// An attr with `N` values, or with fewer that each stand for as many in a row.
pub fn repeated<const N: usize>(op: &Op, name: &str) -> Outcome<[i64; N]> {
    let values = list(op, name)?;
    if !N.is_multiple_of(values.len()) {
        refuse!([name], "expected {N} values in `{name}`, or one for all, found {}", List(values));
    }
    Ok(std::array::from_fn(|index| values[index * values.len() / N]))
}

#[inline]
pub fn all_positive<const S: usize>(name: &str, values: [i64; S]) -> Outcome<[i64; S]> {
    if let Some(axis) = values.iter().position(|&value| value < 1) {
        let (axis, found) = (spatial_name::<S>(axis), values[axis]);
        refuse!([name], "expected 1 or more for the {axis} in `{name}`, found {found}");
    }
    Ok(values)
}
