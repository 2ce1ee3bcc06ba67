//! An op seen through its prototype: what a shape rule reads.

use std::cell::Cell;
use std::fmt;

use opwright_ir::{
    AttrValue, DataType, Dim, Dims, Format, Ints, OpView, Operand, Part, Site, Tensor, TensorDesc,
    same_name,
};

use crate::{Binding, Culprit, Outcome, Port, PortKind, Prototype, Stop, refuse};

/// Every getter answers [`Stop::Unknown`] for what is missing, mistyped or not known before the op
/// runs. Such faults are reported by other rules, so a shape rule just writes `?`.
pub struct Op<'a> {
    pub prototype: &'a Prototype,
    pub view: OpView<'a>,
    input_binding: Binding,
    output_binding: Binding,
    /// Set when an attr is asked for that is left to an unknown default. Many rules take a missing
    /// attr for one that their op does not have, so their answer is then worthless.
    pub(crate) missed_a_default: Cell<bool>,
}

/// An input that is present.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub port: &'a Port,
    pub slot: usize,
    pub operand: &'a Operand<'a>,
}

const NO_ATTR: Stop = Stop::Unknown("an attr is missing or has another type");
const NOT_CONSTANT: Stop = Stop::Unknown("it depends on an input that is not constant");

impl<'a> Op<'a> {
    /// `None` if it is not clear which tensors belong to which dynamic port.
    #[inline(always)]
    pub fn bind(prototype: &'a Prototype, view: OpView<'a>) -> Option<Self> {
        let input_binding = Binding::new(&prototype.inputs, view.inputs)?;
        let output_binding = Binding::new(&prototype.outputs, view.outputs)?;
        Some(Self {
            prototype,
            view,
            input_binding,
            output_binding,
            missed_a_default: Cell::new(false),
        })
    }

    pub fn input_binding(&self) -> &Binding {
        &self.input_binding
    }

    pub fn output_binding(&self) -> &Binding {
        &self.output_binding
    }

    /// The tensors present at the input port at `position`: at most one, unless it is dynamic.
    #[inline]
    pub fn inputs_at(&self, position: usize) -> impl Iterator<Item = Input<'a>> + Clone + use<'a> {
        let (port, operands) = (&self.prototype.inputs[position], self.view.inputs);
        self.input_binding.slots(position).filter_map(move |slot| {
            let operand = operands.get(slot).filter(|operand| !operand.desc.is_absent())?;
            Some(Input { port, slot, operand })
        })
    }

    /// Every input that is present, in order.
    #[inline]
    pub fn inputs(&self) -> impl Iterator<Item = Input<'a>> + Clone {
        (0..self.prototype.inputs.len()).flat_map(|position| self.inputs_at(position))
    }

    /// The input in a slot, if it is present and has a port.
    pub fn input_in(&self, slot: usize) -> Option<Input<'a>> {
        let mut ports = self.prototype.inputs.iter().enumerate();
        let (_, port) = ports.find(|&(at, _)| self.input_binding.slots(at).contains(&slot))?;
        let operand = self.view.inputs.get(slot).filter(|operand| !operand.desc.is_absent())?;
        Some(Input { port, slot, operand })
    }

    /// The members of a dynamic input.
    #[inline]
    pub fn members(&self, port: &str) -> impl Iterator<Item = Input<'a>> + Clone {
        self.position_of(port).into_iter().flat_map(|position| self.inputs_at(position))
    }

    #[inline(always)]
    pub fn optional(&self, port: &str) -> Option<Input<'a>> {
        self.inputs_at(self.position_of(port)?).next()
    }

    #[inline(always)]
    pub fn input(&self, port: &str) -> Outcome<Input<'a>> {
        self.optional(port).ok_or(Stop::Unknown("an input is missing"))
    }

    /// The input at a position, for rules that serve ops with different names for it.
    #[inline]
    pub fn nth_input(&self, position: usize) -> Outcome<Input<'a>> {
        let input =
            (position < self.prototype.inputs.len()).then(|| self.inputs_at(position).next());
        input.flatten().ok_or(Stop::Unknown("an input is missing"))
    }

    /// A plain loop is inlined into each rule, where `port` is a constant. An adapter is shared.
    #[inline(always)]
    fn position_of(&self, port: &str) -> Option<usize> {
        for (position, known) in self.prototype.inputs.iter().enumerate() {
            if same_name(&known.name, port) {
                return Some(position);
            }
        }
        None
    }

    /// An attr as set, or else its default.
    #[inline]
    pub fn attr(&self, name: &str) -> Option<&'a AttrValue> {
        self.view.attr(name).or_else(|| {
            let spec = self.prototype.attr(name)?;
            if spec.has_unknown_default() {
                self.missed_a_default.set(true);
            }
            spec.default.as_ref()
        })
    }

    /// The elements of the integer input `name` or, if there is no such port, of that attr. One
    /// rule thus serves an op and its twin that takes the constant as an attr.
    #[inline]
    pub fn ints(&self, name: &'static str) -> Outcome<Ints> {
        if self.position_of(name).is_some() {
            return self.input(name)?.ints();
        }
        match self.attr(name) {
            Some(AttrValue::ListInt(values)) => Ok(Ints::from_slice(values)),
            Some(&AttrValue::Int(value)) => Ok(Ints::from_slice(&[value])),
            Some(AttrValue::ListListInt(rows)) => Ok(rows.iter().flatten().copied().collect()),
            _ => Err(NO_ATTR),
        }
    }

    /// Like [`ints`](Self::ints), for exactly one element.
    #[inline]
    pub fn int(&self, name: &'static str) -> Outcome<i64> {
        if self.position_of(name).is_none()
            && let Some(&AttrValue::Int(value)) = self.attr(name)
        {
            return Ok(value);
        }
        match self.ints(name)?[..] {
            [value] => Ok(value),
            _ if self.position_of(name).is_none() => Err(NO_ATTR),
            ref all => refuse!([name], "expected one value in `{name}`, found {}", all.len()),
        }
    }

    #[inline]
    pub fn bool(&self, name: &str) -> Outcome<bool> {
        if let Some(&AttrValue::Bool(value)) = self.attr(name) { Ok(value) } else { Err(NO_ATTR) }
    }

    pub fn float(&self, name: &str) -> Outcome<f64> {
        if let Some(&AttrValue::Float(value)) = self.attr(name) { Ok(value) } else { Err(NO_ATTR) }
    }

    pub fn floats(&self, name: &str) -> Outcome<&'a [f64]> {
        if let Some(AttrValue::ListFloat(values)) = self.attr(name) {
            Ok(values)
        } else {
            Err(NO_ATTR)
        }
    }

    #[inline]
    pub fn string(&self, name: &str) -> Outcome<&'a str> {
        if let Some(AttrValue::String(value)) = self.attr(name) { Ok(value) } else { Err(NO_ATTR) }
    }

    pub fn tensor(&self, name: &str) -> Outcome<&'a Tensor> {
        // The default of a tensor attr is no tensor at all.
        if let Some(AttrValue::Tensor(value)) = self.view.attr(name) {
            Ok(value)
        } else {
            Err(NO_ATTR)
        }
    }

    /// A dtype attr, or an integer attr that holds a dtype's number.
    #[inline]
    pub fn dtype(&self, name: &'static str) -> Outcome<DataType> {
        let number = match self.attr(name) {
            Some(&AttrValue::DataType(dtype)) => return Ok(dtype),
            Some(&AttrValue::Int(number)) => number,
            _ => return Err(NO_ATTR),
        };
        match number.try_into().map(DataType) {
            Ok(dtype) if dtype.is_known() => Ok(dtype),
            _ => refuse!([name], "expected the number of a dtype in `{name}`, found {number}"),
        }
    }

    /// The desc that was declared for an output, for the ops whose result is whatever they say.
    pub fn declared_output(&self, slot: usize) -> Option<&'a TensorDesc> {
        self.view.outputs.get(slot).map(|output| output.desc)
    }

    /// Where to point for a culprit.
    pub fn site_of(&self, culprit: &Culprit) -> Site {
        match *culprit {
            Culprit::Input(slot, part) => Site::Input(slot, part),
            Culprit::Named(ref name) => match self.optional(name) {
                Some(input) => Site::Input(input.slot, Part::Value),
                None => Site::Attr(name.clone(), Part::Value),
            },
        }
    }
}

impl<'a> Input<'a> {
    #[inline]
    pub fn desc(&self) -> &'a TensorDesc {
        self.operand.desc
    }

    /// [`DataType::UNDEFINED`] where the producer's dtype is not known.
    #[inline]
    pub fn dtype(&self) -> DataType {
        self.desc().dtype
    }

    /// The format that orders [`dims`](Self::dims).
    #[inline]
    #[expect(clippy::misnamed_getters, reason = "rules see only the origin")]
    pub fn format(&self) -> Format {
        self.desc().origin_format
    }

    /// The logical shape.
    #[inline(always)]
    pub fn dims(&self) -> Outcome<Dims> {
        self.operand.dims().ok_or(Stop::Unknown("an input's rank is unknown"))
    }

    /// The elements of an integer constant.
    pub fn ints(&self) -> Outcome<Ints> {
        let values = self.operand.ints().ok_or(NOT_CONSTANT)?;
        values.iter().map(|value| value.size().ok_or(NOT_CONSTANT)).collect()
    }

    /// The elements of a constant of any real dtype.
    pub fn floats(&self) -> Outcome<Vec<f64>> {
        self.operand.floats().ok_or(NOT_CONSTANT)
    }

    /// The elements of an input that holds sizes, each as far as it is known. Where only their
    /// number is, each is [`Dim::ANY`], which still gives a result its rank.
    pub fn held_sizes(&self) -> Outcome<Dims> {
        if let Some(values) = self.operand.ints() {
            // An element that is not known may be any integer, but as a size it is not negative.
            let as_size = |value: Dim| value.size().map_or(value.max(Dim::fixed(0)), |_| value);
            return Ok(values.into_iter().map(as_size).collect());
        }
        match self.dims()?.into_iter().product::<Dim>().size() {
            Some(count) if count <= 2 * opwright_ir::limits::MAX_RANK as i64 => {
                Ok(Dims::from_elem(Dim::ANY, count as usize))
            }
            _ => Err(NOT_CONSTANT),
        }
    }

    /// Blames this input's dtype, where the input itself would blame its shape.
    pub fn its_dtype(&self) -> Culprit {
        Culprit::Input(self.slot, Part::Type)
    }
}

/// Prints the input's name in backticks.
impl fmt::Display for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.port.kind {
            PortKind::Dynamic if self.port.has_member_named(self.operand.name) => {
                write!(f, "`{}`", self.operand.name)
            }
            PortKind::Dynamic => write!(f, "`{}` (input {})", self.port.name, self.slot),
            _ => write!(f, "`{}`", self.port.name),
        }
    }
}
