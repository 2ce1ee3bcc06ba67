//! Everything that a target has for one op type, and the verdict that follows for an op.

use std::sync::Arc;

use opwright_registry::{Definition, Tier};

use crate::built_in::max_rank;
use crate::fit::Fit;
use crate::kernelless::{is_collective, needs_no_kernel};
use crate::rewrites::{replacements_of, twin_of};
use crate::{Engine, Kernel, Obstacle, PortTensor, Query, Target, declared};

/// From the best outcome to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Verdict {
    NoKernelNeeded,
    Listed,
    DecidedByCode,
    NoTable,
    /// The op is faulty, or too little is known of its tensors.
    NotJudged,
    ListedWithCast,
    CpuOnly,
    NotListed,
}

/// A verdict, with what there is to say about it.
#[derive(Clone, Copy, Debug)]
pub enum Judgement<'a> {
    Plain(Verdict),
    /// With the first tensor whose own dtype is not listed, unless it is only their mix that is not.
    Cast(&'a Kernel, Option<PortTensor<'a>>),
    CpuOnly(&'a Kernel),
    /// There are kernels, and each has an [`Obstacle`].
    Refused,
    /// There is no kernel.
    Absent,
}

#[derive(Default)]
pub struct Offer {
    /// In the order in which GE tries them.
    pub kernels: Vec<Arc<Kernel>>,
    /// The families for which the op is built or declared, if it is not for this target.
    pub other_families: Vec<String>,
    /// Whether the op is a vendor's or the user's, so that none of CANN's passes rewrites it.
    pub is_custom: bool,
    /// Whether the first kernel is the definition's, whose author may list what the chip lacks.
    pub is_declared: bool,
    /// The highest rank that the code of its AI Core kernels takes, where that is known.
    pub max_rank: Option<usize>,
    /// Whether its kernels are those of the built-in tables, which the user's release may add to.
    is_built_in: bool,
    /// The verdict for every op of the type, where there is one.
    pub(crate) settled: Option<Verdict>,
    /// The kernel of the op that GE puts in this one's place if some of its inputs are constant.
    twin: Option<Arc<Kernel>>,
    /// Whether no kernel can be missing for want of a table.
    pub(crate) complete: bool,
}

impl Verdict {
    pub const ALL: [Self; 8] = [
        Self::NoKernelNeeded,
        Self::Listed,
        Self::DecidedByCode,
        Self::NoTable,
        Self::NotJudged,
        Self::ListedWithCast,
        Self::CpuOnly,
        Self::NotListed,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::NoKernelNeeded => "no kernel needed",
            Self::Listed => "listed",
            Self::DecidedByCode => "decided by code",
            Self::NoTable => "no table loaded",
            Self::NotJudged => "not judged",
            Self::ListedWithCast => "listed with a cast",
            Self::CpuOnly => "AI CPU only",
            Self::NotListed => "not listed",
        }
    }
}

impl Judgement<'_> {
    #[inline]
    pub fn verdict(self) -> Verdict {
        match self {
            Self::Plain(verdict) => verdict,
            Self::Cast(..) => Verdict::ListedWithCast,
            Self::CpuOnly(_) => Verdict::CpuOnly,
            Self::Refused | Self::Absent => Verdict::NotListed,
        }
    }
}

impl Offer {
    pub fn new(target: &Target, op_type: &str, definition: Option<&Definition>) -> Self {
        if needs_no_kernel(op_type) {
            return Self { settled: Some(Verdict::NoKernelNeeded), ..Self::default() };
        }
        let Some(soc) = target.soc() else { return Self::default() };
        let mut kernels = target.kernels(op_type);
        let has_custom = kernels.iter().any(|kernel| kernel.source.is_some());
        let mut other_families = target.other_families(op_type);
        let is_own = |kernel: &Arc<Kernel>| kernel.source.is_none();
        // An installed package is the better witness of a kernel that names no chip.
        let is_installed = has_custom || !other_families.is_empty();
        let mut is_declared = false;
        if let Some(definition) = definition {
            let specs = definition.kernels_for(&soc.family);
            for spec in specs.filter(|spec| spec.family.is_some() || !is_installed) {
                kernels.insert(0, Arc::new(declared::kernel(definition, spec)));
                is_declared |= !spec.engine.is_cpu();
            }
            other_families.extend(declared::families(definition));
        }
        other_families.retain(|_| !has_custom && !is_declared);
        other_families.sort();
        other_families.dedup();

        let is_canns = definition.is_some_and(|it| it.origin.tier <= Tier::Toolkit);
        let is_built_anywhere = !kernels.is_empty() || !other_families.is_empty();
        // CANN's open projects define its own ops, for the new chips alone. Older ones rewrite some.
        let has_rewrite = || {
            !replacements_of(op_type).is_empty() || !target.kernels(&twin_of(op_type)).is_empty()
        };
        let is_custom = is_built_anywhere
            && !is_canns
            && !kernels.iter().any(is_own)
            && (is_declared || is_installed || !has_rewrite());
        let settled = match kernels.first() {
            Some(first) if first.is_placeholder => Some(Verdict::NoKernelNeeded),
            _ => is_collective(op_type).then_some(Verdict::DecidedByCode),
        };
        let on_core = |op_type: &str| {
            let first = target.kernels(op_type).into_iter().next();
            first.filter(|kernel| !is_custom && kernel.engine == Engine::AiCore)
        };
        let twin = on_core(&twin_of(op_type));
        let replacements = replacements_of(op_type).iter();
        kernels.extend(replacements.filter_map(|to| Some(on_core(to)?.as_replacement(to).into())));
        kernels.sort_by_key(|kernel| kernel.engine);
        let is_on_core = |it: &Arc<Kernel>| it.engine == Engine::AiCore;
        let complete = is_custom
            || match &target.built_in {
                Some(tables) if tables.is_partial() => {
                    kernels.iter().any(|it| is_on_core(it) && it.replacement.is_none())
                }
                // Only a toolkit tells which vendor packages are installed.
                Some(_) => is_canns || !kernels.is_empty(),
                None => target.has_tables(),
            };
        // The kernels of later chips are not written in Python, where the limit is read.
        let has_limits = kernels.first().is_some_and(|it| is_on_core(it) && is_own(it))
            && !soc.is_register_based();
        let mut op_types = [op_type].into_iter().chain(replacements_of(op_type).iter().copied());
        let max_rank = op_types.find_map(max_rank).filter(|_| has_limits);
        let is_built_in = target.has_built_in_tables() && !is_custom;
        Self {
            kernels,
            other_families,
            is_custom,
            is_declared,
            max_rank,
            is_built_in,
            settled,
            twin,
            complete,
        }
    }

    #[inline]
    pub fn judge<'a>(&'a self, query: &Query<'a>) -> Judgement<'a> {
        if let Some(verdict) = self.settled {
            return Judgement::Plain(verdict);
        }
        for kernel in &self.kernels {
            return match kernel.fit(query) {
                Fit::Refused(_) => continue,
                Fit::Unknown => Judgement::Plain(Verdict::NotJudged),
                _ if kernel.engine.is_cpu() => {
                    self.off_the_cores(query, Judgement::CpuOnly(kernel))
                }
                Fit::Exact => Judgement::Plain(Verdict::Listed),
                Fit::ByCode => Judgement::Plain(Verdict::DecidedByCode),
                Fit::Cast(_) | Fit::ExpectedCast if self.goes_to_twin(query, false) => {
                    Judgement::Plain(Verdict::DecidedByCode)
                }
                Fit::ExpectedCast => Judgement::Plain(Verdict::ListedWithCast),
                Fit::Cast(_) if self.is_folded(query) => Judgement::Plain(Verdict::NoKernelNeeded),
                Fit::Cast(tensor) => Judgement::Cast(kernel, tensor),
            };
        }
        let judgement =
            if self.kernels.is_empty() { Judgement::Absent } else { Judgement::Refused };
        self.off_the_cores(query, judgement)
    }

    /// Withholds a judgement that rests on there being no AI Core kernel, where there may be one.
    #[inline]
    fn off_the_cores<'a>(&self, query: &Query, judgement: Judgement<'a>) -> Judgement<'a> {
        match self.complete {
            false => Judgement::Plain(Verdict::NoTable),
            true if self.goes_to_twin(query, true) => Judgement::Plain(Verdict::DecidedByCode),
            // GE folds an op by running a CPU kernel.
            true if matches!(judgement, Judgement::CpuOnly(_)) && self.is_folded(query) => {
                Judgement::Plain(Verdict::NoKernelNeeded)
            }
            true => judgement,
        }
    }

    fn is_folded(&self, query: &Query) -> bool {
        !self.is_custom && query.is_folded()
    }

    fn goes_to_twin(&self, query: &Query, with_casts: bool) -> bool {
        self.twin.as_ref().is_some_and(|twin| twin.could_replace(query, with_casts))
    }

    /// The kernels that GE tries in vain before it finds one, each with its reason.
    pub fn obstacles<'a>(&'a self, query: &Query<'a>) -> Vec<(&'a Kernel, Obstacle<'a>)> {
        let refusal = |kernel: &'a Arc<Kernel>| match kernel.fit(query) {
            Fit::Refused(obstacle) => Some((&**kernel, obstacle)),
            _ => None,
        };
        self.kernels.iter().map_while(refusal).collect()
    }

    /// Why an op that every kernel refuses may compile all the same.
    pub fn loophole(&self, query: &Query) -> Option<&'static str> {
        let mut inputs =
            query.view.inputs.iter().filter(|input| !input.desc.is_absent()).peekable();
        if inputs.peek().is_some() && inputs.all(|input| input.value.has_elements()) {
            return Some("its inputs are all constant, so GE may fold it away");
        }
        let obstacles = self.obstacles(query);
        let mirrored = |kernel: &Kernel| query.op.is_none_or(|op| kernel.mirrors(op.prototype));
        let is_of_dtype = |obstacle| matches!(obstacle, Obstacle::Dtype(_) | Obstacle::Attr(_));
        let is_own_on_core = |it: &Arc<Kernel>| !it.engine.is_cpu() && it.replacement.is_none();
        if !obstacles.iter().all(|(kernel, _)| mirrored(kernel)) {
            Some("the table's ports are not the prototype's, so a fusion pass may rewrite the op")
        } else if !self.is_custom && !self.kernels.iter().any(is_own_on_core) {
            Some("it has no AI Core kernel of its own, so a fusion pass may rewrite it")
        } else if query.in_graph && !obstacles.iter().all(|&(_, obstacle)| is_of_dtype(obstacle)) {
            Some("constant folding may settle shapes and values that are unknown here")
        } else if self.is_built_in {
            Some("later releases add kernels; name your toolkit with --toolkit to be sure")
        } else {
            None
        }
    }
}
