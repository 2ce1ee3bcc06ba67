//! Verdicts that are worth a diagnostic, put into words.

use opwright_ir::{DataType, List, Operand, Part, Site, TensorDesc};
use opwright_report::{Diagnostic, printable, quoted, rules};
use opwright_target::{
    Judgement, Kernel, Obstacle, Offer, PortTensor, Query, Soc, Target, Verdict,
};

use crate::Finding;

rules! {
    /// The chip has kernels for the op type, and each of them refuses this op. atc gives EZ3002.
    ///
    /// A kernel may refuse a dtype that `--precision_mode` cannot cast away, a dynamic shape or
    /// rank, an input that is not constant, an attr's value, or ND where it needs named axes. The
    /// help shows the nearest combination that is listed. Needs `--soc`, and a toolkit, a snapshot
    /// or the op's msopgen file. With only the built-in tables, this is `kernel-not-listed`.
    Error KERNEL_MISMATCH = "kernel-mismatch";

    /// A custom op is built for other chips, but not for this one. atc gives EZ3003.
    ///
    /// Add the chip's family to the op's definition and to its build, and install the package again.
    Error KERNEL_FOR_OTHER_CHIPS = "kernel-for-other-chips";

    /// The chip's tables have no kernel for this op, but GE may rewrite it before it looks for one.
    ///
    /// Fusion passes turn some ops into others. Opwright knows the common ones, but most ship as
    /// binaries, so only atc can tell. If none applies, it gives EZ3003 or EZ3002.
    ///
    /// With no toolkit, the tables are those of the release that the message names. A later one may
    /// have the kernel: name your toolkit with `--toolkit`.
    Warning KERNEL_NOT_LISTED = "kernel-not-listed";

    /// No kernel takes the op's dtypes directly, so GE inserts casts around the op.
    ///
    /// Casts take time, and one to float16 or bfloat16 loses range or precision. A cast that the
    /// precision mode asks for gets no warning, so pass the `--precision_mode` that you give atc.
    Warning KERNEL_NEEDS_CAST = "kernel-needs-cast";

    /// Only a CPU kernel takes the op. It compiles, but runs far more slowly than on the AI Core.
    ///
    /// The usual cause is int64, which many AI Core kernels lack: cast the tensor to int32 first.
    Warning CPU_KERNEL = "cpu-kernel";

    /// A tensor has more dims than the code of the op's AI Core kernel takes.
    ///
    /// No kernel table shows this limit: atc meets it when it compiles the kernel. Most kernels take
    /// 8 dims, as read from their source in CANN 8.1.RC1. Reshape the tensor to merge dims that the
    /// op treats alike.
    Warning KERNEL_RANK = "kernel-rank";

    /// A tensor is bfloat16, and the chip has no instruction that converts to or from it.
    ///
    /// You get this warning only if the kernel tables have no answer for the op.
    Warning NO_BFLOAT16 = "no-bfloat16";
}

const MAKE_STATIC: &str =
    "give the inputs fixed sizes or gears, and pad what takes its size from the data";

/// One op on one chip.
pub(super) struct Case<'a> {
    pub target: &'a Target,
    pub soc: &'a Soc,
    pub offer: &'a Offer,
    pub query: &'a Query<'a>,
}

impl Case<'_> {
    #[inline]
    pub fn report(&self, judgement: &Judgement, findings: &mut Vec<Finding>) {
        if let Some(most) = self.offer.max_rank
            && let Some(site) =
                self.first_tensor(|desc| desc.origin_shape.len() > most, Part::Shape)
            && matches!(
                judgement.verdict(),
                Verdict::Listed | Verdict::ListedWithCast | Verdict::DecidedByCode
            )
        {
            findings.push(self.too_many_dims(most, site));
        }
        let finding = match *judgement {
            Judgement::Plain(Verdict::Listed) if !self.offer.is_declared => return,
            Judgement::Plain(
                Verdict::Listed
                | Verdict::ListedWithCast
                | Verdict::DecidedByCode
                | Verdict::NoTable,
            ) => {
                let Some(site) = self.unconvertible_bf16() else { return };
                self.no_bfloat16(site)
            }
            Judgement::Plain(_) => return,
            Judgement::Cast(kernel, tensor) => self.needs_cast(kernel, tensor),
            Judgement::CpuOnly(_) if self.is_written_for_cpu() => return,
            Judgement::CpuOnly(_) | Judgement::Refused if self.meets_static_chip() => {
                self.static_chip()
            }
            Judgement::CpuOnly(kernel) => self.cpu_only(kernel),
            Judgement::Refused => self.refused(),
            Judgement::Absent => self.absent(),
        };
        findings.push(finding);
    }

    /// A custom op that has no other kernel runs where its author meant it to.
    fn is_written_for_cpu(&self) -> bool {
        let offer = self.offer;
        let has_no_other = offer.kernels.iter().all(|kernel| kernel.engine.is_cpu());
        offer.is_custom && has_no_other && offer.other_families.is_empty()
    }

    #[inline]
    fn unconvertible_bf16(&self) -> Option<Site> {
        if self.soc.bf16 {
            return None;
        }
        self.first_tensor(|desc| desc.dtype == DataType::BF16, Part::Type)
    }

    #[inline]
    fn first_tensor(&self, is_wanted: impl Fn(&TensorDesc) -> bool, part: Part) -> Option<Site> {
        let view = self.query.view;
        let first = |operands: &[Operand]| operands.iter().position(|it| is_wanted(it.desc));
        match first(view.inputs) {
            Some(slot) => Some(Site::Input(slot, part)),
            None => first(view.outputs).map(|slot| Site::Output(slot, part)),
        }
    }

    #[cold]
    fn too_many_dims(&self, most: usize, site: Site) -> Finding {
        let view = self.query.view;
        let ranks = view.inputs.iter().chain(view.outputs).map(|it| it.desc.origin_shape.len());
        let (heading, rank) = (self.heading(), ranks.max().unwrap_or(0));
        let message =
            format!("{heading}: the AI Core kernel takes a rank of at most {most}, found {rank}");
        let help = "reshape the tensor, to merge dims that the op treats alike";
        Finding::new(KERNEL_RANK.raise(message).help(help), site)
    }

    /// As in `Relu on Ascend310P3`.
    fn heading(&self) -> String {
        let op_type = quoted(self.query.view.op_type);
        format!("{} on {}", op_type.trim_matches('`'), self.soc.name)
    }

    /// The heading, with the release where the verdict rests on its tables.
    fn heading_with_release(&self) -> String {
        let is_built_in = self.target.has_built_in_tables();
        match if is_built_in { !self.offer.is_custom } else { self.target.version.is_some() } {
            true => format!("{} ({})", self.heading(), self.target.release()),
            false => self.heading(),
        }
    }

    #[cold]
    fn no_bfloat16(&self, site: Site) -> Finding {
        let message = format!("{}: the chip has no bfloat16 instructions", self.heading());
        let help = "use float16 or float32, or a chip such as Ascend910B1";
        Finding::new(NO_BFLOAT16.raise(message).help(help), site)
    }

    #[cold]
    fn needs_cast(&self, kernel: &Kernel, tensor: Option<PortTensor>) -> Finding {
        let (cause, site) = match tensor {
            Some(tensor) => (unlisted_dtype(tensor), tensor.site(Part::Type)),
            None => ("does not list this mix of dtypes".into(), Site::Op),
        };
        let (heading, mode) = (self.heading_with_release(), self.query.own_mode());
        let message = format!("{heading}: {kernel} {cause}, so GE inserts a cast");
        let mut diagnostic = KERNEL_NEEDS_CAST.raise(message).maybe_help(self.nearest(kernel));
        diagnostic = diagnostic.note(format!("the precision mode is {mode}"));
        if self.unconvertible_bf16().is_some() {
            let chip = &self.soc.name;
            diagnostic = diagnostic
                .note(format!("{chip} has no bfloat16 instructions, so that cast may itself fail"));
        }
        Finding::new(diagnostic, site)
    }

    #[cold]
    fn meets_static_chip(&self) -> bool {
        let first = self.offer.obstacles(self.query).first().map(|it| it.1);
        self.query.in_graph
            && !self.offer.is_custom
            && matches!(first, Some(Obstacle::DynamicShape(_)))
            && self.target.is_static()
    }

    /// The message names no op type, so that all of a graph's nodes share it.
    #[cold]
    fn static_chip(&self) -> Finding {
        let (chip, release) = (&self.soc.name, self.target.release());
        let message = format!(
            "dynamic shapes on {chip} ({release}): its AI Core kernels mostly take static ones, \
             so ops run on a CPU or do not compile"
        );
        Finding::new(KERNEL_NOT_LISTED.raise(message).help(MAKE_STATIC), Site::Op)
    }

    #[cold]
    fn cpu_only(&self, kernel: &Kernel) -> Finding {
        let message = format!("{}: only {kernel} takes this op", self.heading_with_release());
        match self.offer.obstacles(self.query).first() {
            Some(&(refusing, obstacle)) if !refusing.engine.is_cpu() => {
                let (cause, site) = describe(obstacle, self.query);
                let diagnostic = CPU_KERNEL.raise(format!("{message}, since {refusing} {cause}"));
                Finding::new(diagnostic.maybe_help(self.remedy(refusing, obstacle)), site)
            }
            _ if self.offer.is_custom => Finding::new(CPU_KERNEL.raise(message).once(), Site::Op),
            _ => {
                let caveat = "a fusion pass may yet turn it into ops that run on the AI Core";
                let help = match self.query.view.op_type.contains("Random") {
                    true => "draw the random numbers on the host, and feed them as an input",
                    false => "if it takes too long, use other ops, or do this step on the host",
                };
                Finding::new(CPU_KERNEL.raise(message).help(help).note(caveat).once(), Site::Op)
            }
        }
    }

    #[cold]
    fn refused(&self) -> Finding {
        let obstacles = self.offer.obstacles(self.query);
        let Some((&(kernel, obstacle), others)) = obstacles.split_first() else {
            return self.absent();
        };
        let (cause, site) = describe(obstacle, self.query);
        let message = format!("{}: {kernel} {cause}", self.heading_with_release());
        let diagnostic = match self.offer.loophole(self.query) {
            None => KERNEL_MISMATCH.raise(message),
            Some(loophole) => KERNEL_NOT_LISTED.raise(message).note(loophole),
        };
        let diagnostic = diagnostic.ge_code("EZ3002").maybe_help(self.remedy(kernel, obstacle));
        let note = |diagnostic: Diagnostic, &(kernel, obstacle): &(&Kernel, Obstacle)| {
            diagnostic.note(format!("{kernel} {}", describe(obstacle, self.query).0))
        };
        Finding::new(others.iter().fold(diagnostic, note), site)
    }

    #[cold]
    fn absent(&self) -> Finding {
        let heading = self.heading_with_release();
        let family = self.soc.family.to_ascii_lowercase();
        let built_for = self.offer.other_families.join(", ");
        let diagnostic = if self.offer.is_custom {
            KERNEL_FOR_OTHER_CHIPS
                .raise(format!("{heading}: expected a kernel for {family}, found only {built_for}"))
                .help(format!(
                    "add `AddConfig(\"{family}\")` to its definition, and build it again"
                ))
        } else {
            KERNEL_NOT_LISTED
                .raise(format!("{heading}: no kernel table lists this op type"))
                .help("it compiles only if a fusion pass rewrites it, or a vendor package has it")
                .once()
        };
        Finding::new(diagnostic.ge_code("EZ3003"), Site::Op)
    }

    fn remedy(&self, kernel: &Kernel, obstacle: Obstacle) -> Option<String> {
        Some(match obstacle {
            Obstacle::Dtype(PortTensor { is_input: false, .. })
                if self.query.in_graph && self.query.view.op_type == "NonZero" =>
            {
                "cast its result to int32 at once: GE then merges the two ops".into()
            }
            Obstacle::Dtype(_) if self.query.view.op_type == "Cast" => self.nearest(kernel)?,
            Obstacle::Dtype(tensor) => {
                let nearest = self.nearest(kernel)?;
                match kernel.allows_by_default(tensor) {
                    true if self.query.own_mode() != self.query.mode => {
                        format!("{nearest}; the node is marked to keep its dtypes")
                    }
                    true => format!("{nearest}; {} forbids the cast to it", self.query.own_mode()),
                    false if self.query.in_graph && tensor.is_input => {
                        format!("cast the tensor before this op; {nearest}")
                    }
                    false => nearest,
                }
            }
            Obstacle::DynamicShape(_) if self.query.in_graph => MAKE_STATIC.into(),
            Obstacle::DynamicShape(_) => "compile it once for each static shape".into(),
            Obstacle::UnknownRank(_) if !kernel.dynamic_shape => "give it a static shape".into(),
            Obstacle::UnknownRank(_) => "give it a rank, with -1 for each unknown dim".into(),
            Obstacle::UnnamedAxes(_) => "give it a format such as NCHW or NHWC".into(),
            Obstacle::NotConstant(_) if self.query.in_graph => "feed it from a Const".into(),
            Obstacle::NotConstant(_) => "give it `is_const` and `const_value`".into(),
            Obstacle::Attr(limit) => {
                let allowed: Vec<_> = limit.allowed.iter().map(ToString::to_string).collect();
                format!("it allows {}", allowed.join(", "))
            }
        })
    }

    fn nearest(&self, kernel: &Kernel) -> Option<String> {
        let nearest = kernel.nearest(self.query)?;
        let [inputs, outputs] = [true, false].map(|is_input| {
            let side = nearest.iter().filter(|(tensor, _)| tensor.is_input == is_input);
            let ports = side.map(|(tensor, dtype)| format!("{}: {dtype}", printable(tensor.name)));
            ports.collect::<Vec<_>>().join(", ")
        });
        let arrow = if outputs.is_empty() { "" } else { " -> " };
        Some(format!("the nearest listed combination is ({inputs}){arrow}{outputs}"))
    }
}

/// What a kernel does not do, to follow its name, and where to point.
fn describe(obstacle: Obstacle, query: &Query) -> (String, Site) {
    let found = |tensor: PortTensor, limit: &str, part| {
        let (name, shape) = (quoted(tensor.name), List(&tensor.operand.desc.shape));
        // The nodes of a graph share one diagnostic, whatever their shapes.
        let cause = match query.in_graph {
            true => format!("{limit}, and {name} has one"),
            false => format!("{limit}, and {name} has the shape {shape}"),
        };
        (cause, tensor.site(part))
    };
    match obstacle {
        Obstacle::Dtype(tensor) => (unlisted_dtype(tensor), tensor.site(Part::Type)),
        Obstacle::DynamicShape(tensor) => found(tensor, "takes no dynamic shapes", Part::Shape),
        Obstacle::UnknownRank(tensor) => found(tensor, "takes no dynamic rank", Part::Shape),
        Obstacle::UnnamedAxes(tensor) => {
            (format!("does not take ND for {}", quoted(tensor.name)), tensor.site(Part::Format))
        }
        Obstacle::NotConstant(tensor) => {
            (format!("needs {} to be a constant", quoted(tensor.name)), tensor.site(Part::Whole))
        }
        Obstacle::Attr(limit) => {
            let value = query.view.attr(&limit.name).map(ToString::to_string).unwrap_or_default();
            let cause = format!("does not allow {value} for {}", quoted(&limit.name));
            (cause, Site::Attr(limit.name.clone(), Part::Value))
        }
    }
}

fn unlisted_dtype(tensor: PortTensor) -> String {
    format!("does not list {} for {}", tensor.dtype(), quoted(tensor.name))
}
