//! One op against one kernel, in the way that GE's engines check it. Nothing here allocates.

use std::cell::LazyCell;
use std::ops::ControlFlow;

use opwright_ir::{AttrValue, DataType, DataTypeSet, Format, Known, OpView, Operand, Part, Site};
use opwright_registry::{Binding, Op};

use crate::kernel::{Side, Variants};
use crate::{AttrLimit, Kernel, KernelPort, PrecisionMode, is_foldable};

/// An op to be judged.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub view: OpView<'a>,
    /// The op through its prototype. Without one, the kernel's own ports bind the tensors.
    pub op: Option<&'a Op<'a>>,
    pub mode: PrecisionMode,
    /// In a graph, GE infers formats and ranks that may be unknown here.
    pub in_graph: bool,
}

/// A tensor of the op, at a port of the kernel.
#[derive(Clone, Copy, Debug)]
pub struct PortTensor<'a> {
    pub is_input: bool,
    pub slot: usize,
    pub operand: &'a Operand<'a>,
    /// The port's name.
    pub name: &'a str,
    pub port: &'a KernelPort,
}

/// Why a kernel does not take an op.
#[derive(Clone, Copy, Debug)]
pub enum Obstacle<'a> {
    DynamicShape(PortTensor<'a>),
    UnknownRank(PortTensor<'a>),
    Dtype(PortTensor<'a>),
    UnnamedAxes(PortTensor<'a>),
    NotConstant(PortTensor<'a>),
    Attr(&'a AttrLimit),
}

pub(crate) enum Fit<'a> {
    Exact,
    /// It needs casts, but none that should surprise the user.
    ExpectedCast,
    /// With the first tensor that needs another cast; otherwise it is their mix that is not listed.
    Cast(Option<PortTensor<'a>>),
    ByCode,
    /// Too little is known of the op.
    Unknown,
    Refused(Obstacle<'a>),
}

impl PortTensor<'_> {
    #[inline]
    pub fn dtype(&self) -> DataType {
        self.operand.desc.dtype
    }

    pub fn site(&self, part: Part) -> Site {
        if self.is_input { Site::Input(self.slot, part) } else { Site::Output(self.slot, part) }
    }
}

impl<'a> Query<'a> {
    #[inline]
    fn operands(&self) -> impl Iterator<Item = &'a Operand<'a>> {
        self.view.inputs.iter().chain(self.view.outputs)
    }

    /// The mode that applies to this op, which may be marked to keep its dtypes.
    pub fn own_mode(&self) -> PrecisionMode {
        match self.view.attr("_keep_dtype") {
            Some(AttrValue::Int(1..)) => PrecisionMode::KeepOrigin,
            _ => self.mode,
        }
    }

    /// Whether the op only turns constants and shapes into others, which needs no device.
    pub(crate) fn is_folded(&self) -> bool {
        let all = |operands: &[Operand], is_known: fn(&Operand) -> bool| {
            let mut present = operands.iter().filter(|it| !it.desc.is_absent()).peekable();
            present.peek().is_some() && present.all(is_known)
        };
        self.in_graph
            && (all(self.view.inputs, is_constant)
                || all(self.view.outputs, |it| it.value.has_elements()))
            && is_foldable(self.view.op_type)
    }

    /// GE gives an op's ND tensors the format of any other that it has, or that in `data_format`.
    fn is_all_nd(&self) -> bool {
        let named = self.op.and_then(|op| op.string("data_format").ok());
        named.is_none_or(|name| name == "ND")
            && self.operands().all(|it| it.desc.origin_format == Format::ND || it.desc.is_absent())
    }
}

/// A value that follows from dynamic shapes is not.
fn is_constant(operand: &Operand) -> bool {
    match operand.value {
        Known::Ints(values) | Known::Reals(values) => values.iter().all(|it| it.size().is_some()),
        value => value.has_elements(),
    }
}

impl Side {
    #[inline]
    fn variants_for(&self, binding: &Binding, operands: &[Operand]) -> Variants {
        let mut variants = !0;
        for (position, port) in self.ports.iter().enumerate() {
            for operand in binding.slots(position).map_while(|slot| operands.get(slot)) {
                if !operand.desc.is_absent() {
                    variants &= port.variants_with(operand.desc.dtype);
                }
            }
        }
        variants
    }
}

impl Kernel {
    /// Visits each tensor that is present and has a port. `None` if they cannot be bound.
    #[inline]
    pub(crate) fn visit<'a, B>(
        &'a self,
        query: &Query<'a>,
        mut visit: impl FnMut(PortTensor<'a>) -> ControlFlow<B>,
    ) -> Option<ControlFlow<B>> {
        let own;
        let (inputs, outputs) = match query.op {
            Some(op) => (op.input_binding(), op.output_binding()),
            None => {
                let inputs = Binding::new(&self.inputs.outline, query.view.inputs)?;
                own = (inputs, Binding::new(&self.outputs.outline, query.view.outputs)?);
                (&own.0, &own.1)
            }
        };
        for is_input in [true, false] {
            let (side, binding, operands) = match is_input {
                true => (&self.inputs, inputs, query.view.inputs),
                false => (&self.outputs, outputs, query.view.outputs),
            };
            for (position, (port, outline)) in side.ports.iter().zip(&side.outline).enumerate() {
                for slot in binding.slots(position) {
                    if let Some(operand) = operands.get(slot).filter(|it| !it.desc.is_absent())
                        && let stop @ ControlFlow::Break(_) =
                            visit(PortTensor { is_input, slot, operand, name: &outline.name, port })
                    {
                        return Some(stop);
                    }
                }
            }
        }
        Some(ControlFlow::Continue(()))
    }

    #[inline]
    pub(crate) fn fit<'a>(&'a self, query: &Query<'a>) -> Fit<'a> {
        match self.takes_plainly(query) {
            true if self.has_selector || self.has_check => Fit::ByCode,
            true => Fit::Exact,
            false => self.fit_in_detail(query),
        }
    }

    /// A shortcut for the common case, in which only dtypes matter and they match a variant.
    #[inline]
    fn takes_plainly(&self, query: &Query) -> bool {
        let (Some(op), true, view) = (query.op, self.is_plain, query.view) else { return false };
        let fits = |it: &Operand| match self.dynamic_shape {
            true => !it.desc.has_unknown_rank(),
            false => !it.desc.is_dynamic(),
        };
        let takes_shapes = (self.dynamic_shape && self.dynamic_rank)
            || (view.inputs.iter().all(fits) && view.outputs.iter().all(fits));
        if self.has_selector || !takes_shapes {
            return takes_shapes;
        }
        let inputs = self.inputs.variants_for(op.input_binding(), view.inputs);
        inputs & self.outputs.variants_for(op.output_binding(), view.outputs) != 0
    }

    #[inline(never)]
    fn fit_in_detail<'a>(&'a self, query: &Query<'a>) -> Fit<'a> {
        let dynamic = query.operands().any(|operand| operand.desc.is_dynamic());
        let (mut variants, mut cast, mut unknown): (Variants, _, _) = (!0, false, false);
        let reachable = LazyCell::new(|| self.reach(query));
        let all_nd = LazyCell::new(|| query.is_all_nd());
        let outcome = self.visit(query, |tensor| {
            let PortTensor { operand: &Operand { desc, value, .. }, port, .. } = tensor;
            let mut obstacle = None;
            if !self.has_selector {
                match port.variants_with(desc.dtype) {
                    0 if desc.dtype == DataType::UNDEFINED => unknown = true,
                    0 if reachable(tensor).is_empty() => {
                        obstacle = Some(Obstacle::Dtype(tensor));
                    }
                    0 => cast = true,
                    matching => variants &= matching,
                }
            }
            if port.needs_named_axes[usize::from(dynamic)] && *all_nd {
                unknown |= query.in_graph;
                obstacle = obstacle.or((!query.in_graph).then_some(Obstacle::UnnamedAxes(tensor)));
            }
            if port.needs_constant && !value.has_elements() && desc.dtype != DataType::UNDEFINED {
                obstacle = obstacle.or(Some(Obstacle::NotConstant(tensor)));
            }
            if dynamic && !(self.dynamic_shape && self.dynamic_rank) {
                match (desc.has_unknown_rank(), query.in_graph) {
                    (true, true) => unknown = true,
                    (true, false) => obstacle = obstacle.or(Some(Obstacle::UnknownRank(tensor))),
                    _ if desc.is_dynamic() && !self.dynamic_shape => {
                        obstacle = obstacle.or(Some(Obstacle::DynamicShape(tensor)));
                    }
                    _ => {}
                }
            }
            obstacle.map_or(ControlFlow::Continue(()), ControlFlow::Break)
        });

        let broken = |it: &&AttrLimit| query.view.attr(&it.name).is_some_and(|set| !it.admits(set));
        match (outcome, self.attrs.iter().find(broken)) {
            (Some(ControlFlow::Break(obstacle)), _) => Fit::Refused(obstacle),
            (_, Some(limit)) => Fit::Refused(Obstacle::Attr(limit)),
            (None, _) => Fit::Unknown,
            _ if cast => self.with_casts(query),
            _ if unknown => Fit::Unknown,
            _ if self.has_selector || self.has_check => Fit::ByCode,
            _ if variants == 0 => self.with_casts(query),
            _ => Fit::Exact,
        }
    }

    fn with_casts<'a>(&'a self, query: &Query<'a>) -> Fit<'a> {
        let (mode, mut variants, mut surprise): (_, Variants, _) = (query.own_mode(), !0, None);
        let _: Option<ControlFlow<()>> = self.visit(query, |tensor| {
            let dtype = tensor.dtype();
            let asked = mode.asks_for(dtype, query.view.op_type);
            // Widening loses nothing, and a model's author has no better choice.
            let widened = (query.in_graph && dtype == DataType::FLOAT16).then_some(DataType::FLOAT);
            let allowed = mode.casts(dtype, self.keeps_fp32);
            let expected = asked.into_iter().chain(widened).filter(|&to| allowed.contains(to));
            match expected.chain([dtype]).fold(0, |all, to| all | tensor.port.variants_with(to)) {
                _ if dtype == DataType::UNDEFINED => {}
                0 => surprise = surprise.or(Some(tensor)),
                matching => variants &= matching,
            }
            ControlFlow::Continue(())
        });
        match surprise {
            None if variants != 0 || self.has_check => Fit::ExpectedCast,
            _ => Fit::Cast(surprise),
        }
    }

    /// Gives for each tensor the dtypes of its port to which GE may cast it.
    pub(crate) fn reach(&self, query: &Query) -> impl Fn(PortTensor) -> DataTypeSet {
        let (mode, common) = (query.own_mode(), self.common_dtype(query));
        // A Cast is what GE would insert, so it keeps its own dtypes.
        let gets_casts = !self.engine.is_cpu() && query.view.op_type != "Cast";
        move |tensor| {
            let casts = mode.casts(tensor.dtype(), self.keeps_fp32);
            let common = common.filter(|_| tensor.port.promoted);
            let holds_common = |to| common.is_some_and(|common| common.promote(to) == Some(to));
            let reached = |&to: &DataType| casts.contains(to) || holds_common(to);
            tensor.port.dtypes.iter().filter(|_| gets_casts).filter(reached).collect()
        }
    }

    /// Whether atc's default precision mode would cast the tensor to a dtype that its port lists.
    pub fn allows_by_default(&self, tensor: PortTensor) -> bool {
        let casts = PrecisionMode::default().casts(tensor.dtype(), self.keeps_fp32);
        !self.engine.is_cpu() && casts.iter().any(|to| tensor.port.dtypes.contains(to))
    }

    /// What the inputs that may be promoted meet in. GE promotes only where they differ.
    fn common_dtype(&self, query: &Query) -> Option<DataType> {
        let mut dtypes = DataTypeSet::EMPTY;
        let _: ControlFlow<()> = self.visit(query, |tensor| {
            if tensor.port.promoted {
                dtypes = dtypes.with(tensor.dtype());
            }
            ControlFlow::Continue(())
        })?;
        let first = dtypes.iter().next().filter(|_| dtypes.len() > 1)?;
        dtypes.iter().try_fold(first, DataType::promote)
    }

    /// Whether this kernel could stand in for the op once its constant inputs have become attrs.
    #[cold]
    pub(crate) fn could_replace(&self, query: &Query, with_casts: bool) -> bool {
        let inputs = || query.view.inputs.iter().filter(|input| !input.desc.is_absent());
        let mode = query.own_mode();
        let takes = |input: &Operand| {
            let dtype = input.desc.dtype;
            let casts = with_casts.then(|| mode.casts(dtype, self.keeps_fp32));
            let reached = casts.unwrap_or_default().with(dtype);
            let listed = |port: &KernelPort| reached.iter().any(|to| port.variants_with(to) != 0);
            (self.dynamic_shape || !input.desc.is_dynamic())
                && (self.has_selector || self.inputs.ports.iter().any(listed))
        };
        inputs().any(is_constant) && inputs().filter(|input| !is_constant(input)).all(takes)
    }
}
