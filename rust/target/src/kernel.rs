//! What one engine can run of one op type.

use std::fmt;

use opwright_ir::{AttrValue, DataType, DataTypeSet, Format, Name};
use opwright_registry::{Engine, Port, PortKind, PortTypes, Prototype};

#[derive(Debug, Default)]
pub struct Kernel {
    pub engine: Engine,
    /// The vendor or file that it comes from. `None` for one of the toolkit's own.
    pub source: Option<String>,
    /// The op type that it serves, if that is one which GE puts in the place of the op at hand.
    pub replacement: Option<&'static str>,
    pub inputs: Side,
    pub outputs: Side,
    pub attrs: Vec<AttrLimit>,
    pub dynamic_shape: bool,
    pub dynamic_rank: bool,
    /// The op's own code picks its dtypes and formats.
    pub has_selector: bool,
    /// The op's own code must agree as well.
    pub has_check: bool,
    /// Mixed precision leaves it in float32.
    pub keeps_fp32: bool,
    /// The entry stands for an op that GE handles by itself.
    pub is_placeholder: bool,
    /// It sets no limit on formats, constants or attrs.
    pub(crate) is_plain: bool,
}

/// The inputs or the outputs. The two lists are in step.
#[derive(Debug, Default)]
pub struct Side {
    pub outline: Vec<Port>,
    pub ports: Vec<KernelPort>,
}

/// The default takes anything.
#[derive(Debug, Default)]
pub struct KernelPort {
    /// Position `i` across an AI Core kernel's rows is one variant of it.
    pub row: Vec<DataType>,
    /// The dtypes of `row`. Empty where the table does not say.
    pub dtypes: DataTypeSet,
    /// By dtype number, a bit for each variant that has this dtype here.
    variants: Vec<Variants>,
    /// Whether the format row rules out an origin of ND: for static shapes, and for dynamic ones.
    pub needs_named_axes: [bool; 2],
    pub needs_constant: bool,
    /// Whether it is cast to the dtype that it has in common with other such inputs.
    pub promoted: bool,
}

/// Variants past the last bit share bits with earlier ones. That can hide a cast, never invent one.
pub(crate) type Variants = u128;

#[derive(Debug)]
pub struct AttrLimit {
    pub name: Name,
    /// At least one, all of one type.
    pub allowed: Vec<AttrValue>,
}

impl Kernel {
    /// This kernel of `op_type`, as a kernel for an op that GE rewrites into that type. The pass
    /// arranges all the other tensors, so only the first input counts.
    pub(crate) fn as_replacement(&self, op_type: &'static str) -> Self {
        let mut inputs = Side::default();
        if let Some((outline, port)) = self.inputs.outline.first().zip(self.inputs.ports.first()) {
            inputs.push(&outline.name, outline.kind, KernelPort::new(port.row.clone()));
        }
        let kernel = Self {
            source: self.source.clone(),
            replacement: Some(op_type),
            inputs,
            outputs: Side::default(),
            attrs: Vec::new(),
            has_check: true,
            ..*self
        };
        kernel.indexed()
    }

    pub(crate) fn ports(&self) -> impl Iterator<Item = &KernelPort> {
        self.inputs.ports.iter().chain(&self.outputs.ports)
    }

    /// The number of variants, unless the rows are independent sets or do not line up.
    pub(crate) fn variant_count(&self) -> Option<usize> {
        let mut lengths = self.ports().map(|port| port.row.len()).filter(|&length| length > 0);
        let first = lengths.next().filter(|_| !self.engine.is_cpu())?;
        lengths.all(|length| length == first).then_some(first)
    }

    /// Turns the rows into bit sets, so that matching a whole variant takes one AND per tensor.
    pub(crate) fn indexed(mut self) -> Self {
        let is_free =
            |port: &KernelPort| port.needs_named_axes == [false; 2] && !port.needs_constant;
        self.is_plain = self.attrs.is_empty() && self.ports().all(is_free);
        let lined_up = self.variant_count().is_some();
        for port in self.inputs.ports.iter_mut().chain(&mut self.outputs.ports) {
            port.variants =
                vec![0; port.dtypes.iter().last().map_or(0, |last| last.0 as usize + 1)];
            for (variant, dtype) in port.row.iter().enumerate() {
                if let Some(bits) = port.variants.get_mut(dtype.0 as usize) {
                    *bits |= if lined_up { 1 << (variant as u32 % Variants::BITS) } else { !0 };
                }
            }
        }
        self
    }

    /// Whether the table has the prototype's ports, in its order. Where it has not, it describes
    /// what a fusion pass makes of the op.
    pub(crate) fn mirrors(&self, prototype: &Prototype) -> bool {
        let agree = |side: &Side, ports: &[Port]| {
            let in_place = |(position, own): (usize, &Port)| {
                ports.iter().position(|port| port.name == own.name).is_none_or(|at| at == position)
            };
            let counted = side.outline.len() == ports.len() || self.engine.is_cpu();
            counted && side.outline.iter().enumerate().all(in_place)
        };
        self.replacement.is_some()
            || (agree(&self.inputs, &prototype.inputs) && agree(&self.outputs, &prototype.outputs))
    }
}

/// Prints as in `the AI Core kernel of acme`.
impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} kernel", self.engine.name())?;
        self.source.iter().try_for_each(|source| write!(f, " of {source}"))?;
        self.replacement.iter().try_for_each(|op_type| write!(f, " for its rewrite to {op_type}"))
    }
}

impl Side {
    pub(crate) fn push(&mut self, name: &str, kind: PortKind, port: KernelPort) {
        self.outline.push(Port { name: name.into(), kind, types: PortTypes::Any });
        self.ports.push(port);
    }
}

impl KernelPort {
    /// A word that names no dtype stands in the row as [`DataType::UNDEFINED`].
    pub(crate) fn new(row: Vec<DataType>) -> Self {
        let dtypes = row.iter().copied().filter(|&dtype| dtype != DataType::UNDEFINED).collect();
        Self { row, dtypes, ..Self::default() }
    }

    #[inline]
    pub(crate) fn variants_with(&self, dtype: DataType) -> Variants {
        match self.variants.get(dtype.0 as usize) {
            Some(&variants) => variants,
            None if self.dtypes.is_empty() => !0,
            None => 0,
        }
    }
}

/// Whether no format of a port can be made from ND: for static shapes, and for dynamic ones.
pub(crate) fn needs_named_axes(fixed: &[Format], dynamic: &[Format]) -> [bool; 2] {
    type F = Format;
    let from_nd = [F::ND, F::ALL, F::FRACTAL_NZ, F::FRACTAL_Z, F::FRACTAL_ZN_RNN, F::ND_RNN_BIAS];
    // A static shape may be given to either implementation.
    let either = [fixed, dynamic].concat();
    [&either[..], if dynamic.is_empty() { fixed } else { dynamic }]
        .map(|row| !row.is_empty() && !row.iter().any(|format| from_nd.contains(format)))
}

/// Whether a kernel with this `op.pattern` takes whatever format comes.
pub(crate) fn takes_any_format(engine: Engine, pattern: Option<&str>) -> bool {
    engine.is_cpu() || matches!(pattern, Some("formatAgnostic" | "broadcast" | "reduce"))
}

impl AttrLimit {
    /// A value of another type passes: that is the business of the prototype's rules.
    #[inline]
    pub(crate) fn admits(&self, value: &AttrValue) -> bool {
        self.allowed.iter().any(|allowed| match (allowed, value) {
            (AttrValue::Float(a), AttrValue::Float(b)) => (a - b).abs() <= f32::EPSILON.into(),
            _ => allowed == value || allowed.attr_type() != value.attr_type(),
        })
    }
}
