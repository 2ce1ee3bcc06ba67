//! OpDefs. The machine runs a class's constructor against a [`Recorder`], and what that has written
//! down is then put together for each chip, as CANN's build tool does it.

mod attrs;
mod chips;
mod combinations;
mod draft;
mod merge;
mod ports;
mod recorder;

use std::mem;

use opwright_ir::{DataTypeSet, Name};
use opwright_registry::{AttrSpec, Engine, KernelSpec, Port, PortSpec, PortTypes, Prototype};
use opwright_report::{Span, quoted, rules};

pub(crate) use self::chips::lacked_dtype;
use self::draft::{Draft, Overrides, Ports, Settings, Stage};
pub(super) use self::recorder::Recorder;
use super::{Config, ConfigPort, OpDef, Reader, Subject, Unread};
use crate::cpp::{Machine, Read, Stuck, Token};
use crate::{AttrOutline, Outline, PortOutline, Spanned};

rules! {
    /// An `OpAICoreConfig` on which nothing is set is passed to `AddConfig`.
    ///
    /// `AddConfig("ascend910b")` alone gives the chip the usual flags, such as support for dynamic
    /// shapes. A blank config takes their place, and the build then makes no kernel for the chip.
    Warning BLANK_CONFIG = "blank-config";

    /// `AddConfig` names one chip, such as `ascend910b1`, and not its family.
    ///
    /// atc's `--soc_version` takes a chip, but kernels are looked up by family, such as
    /// `ascend910b`. So no chip gets the kernel of this config.
    Warning CHIP_FOR_FAMILY = "chip-for-family";

    /// A port's formats for unknown shapes are not as many as its kernel's combinations.
    ///
    /// Position `i` across all the lists is one combination. The build does not check the length of
    /// this list, so some combinations are left without a format for dynamic shapes. Leave the list
    /// out if it only repeats the port's other formats.
    Warning UNEQUAL_DYNAMIC_FORMATS = "unequal-dynamic-formats";

    /// A kernel lists a dtype that its chip does not have, such as bfloat16 on `ascend310p`.
    ///
    /// The kernel is built once for each combination, and one that computes with such a dtype does
    /// not compile. A kernel that only moves data may be right all the same.
    Warning DTYPE_NOT_ON_CHIP = "dtype-not-on-chip";
}

const BASE: &str = "OpDef";

impl<'a> Reader<'_, 'a> {
    /// `added` holds the name in each `OP_ADD`.
    pub(super) fn op_defs(&mut self, added: &[&'a Token<'a>]) -> Read<()> {
        for name in added {
            self.context.spend(self.source.unread.len(), name.span)?;
            let is_this = |unread: &Unread| {
                unread.subject == Subject::OpDef && unread.op_type.as_deref() == Some(name.text)
            };
            if !self.source.unread.iter().any(is_this)
                && let Err(cause) = self.op_def(name)
            {
                self.source.unread.push(Unread::new(Subject::OpDef, Some(name.text), *cause));
            }
        }
        for class in self.unit.heirs_of(BASE).filter(|_| added.is_empty()) {
            let reason = format!("no `OP_ADD` in this file names {}", quoted(class.text));
            let cause = Stuck { span: class.span, reason };
            self.source.unread.push(Unread::new(Subject::OpDef, Some(class.text), cause));
        }
        Ok(())
    }

    fn op_def(&mut self, name: &'a Token<'a>) -> Read<()> {
        let mut recorder = Recorder::default();
        let this = recorder.op();
        mem::swap(&mut recorder.faults, self.faults);
        let outcome = Machine::new(self.unit, &mut recorder).instantiate(name, BASE, this);
        mem::swap(&mut recorder.faults, self.faults);
        outcome?;

        let Draft { mut ports, attrs, chips, cpus, functions, other_calls } = recorder.draft;
        if let ([[], []], Some((_, first))) = (ports.each_ref().map(Vec::as_slice), chips.first()) {
            ports = merge::bare(&first.ports);
        }
        merge::follow_leaders(&mut ports, Stage::BeforeMerging, self.faults);
        let lists = ports.iter().flatten().flat_map(|port| &port.dtypes);
        self.context.spend(lists.map(|list| list.items.len()).sum(), name.span)?;
        let is_for_ai_cpu = chips.is_empty() && !cpus.is_empty();
        let cores = chips.into_iter().map(|(chip, overrides)| self.core(&ports, chip, overrides));
        let (configs, mut kernels): (Vec<_>, Vec<_>) = cores.collect::<Read<_>>()?;
        chips::check(&configs, self.faults);
        kernels.extend(cpus.into_iter().map(|(engine, settings)| cpu(&ports, engine, settings)));
        if kernels.is_empty() {
            // Which chips it is built for is left to the build.
            let anywhere = Spanned { value: Name::default(), span: name.span };
            let (_, kernel) = self.core(&ports, anywhere, Overrides::default())?;
            kernels.push(KernelSpec { family: None, ..kernel });
        }

        for (role, span) in functions {
            self.register(name, role, span, &self.tokens_in(span)?)?;
        }
        let [(inputs, input_spans), (outputs, output_spans)] =
            [0, 1].map(|side| interface(&ports[side], &kernels, side));
        let (attrs, attr_spans) = attrs.into_iter().map(attr).unzip();
        let op_type = name.text.into();
        let prototype = Prototype { op_type, inputs, outputs, attrs, ..Prototype::default() };
        let outline = Outline {
            op_type: name.span,
            inputs: input_spans,
            outputs: output_spans,
            attrs: attr_spans,
        };
        let other_calls = other_calls.into_iter().collect();
        let op_def = OpDef { prototype, outline, configs, kernels, other_calls, is_for_ai_cpu };
        self.source.op_defs.push(op_def);
        Ok(())
    }

    /// A chip's kernel, with its spans and as the registry keeps it.
    fn core(
        &mut self,
        own: &Ports,
        chip: Spanned<Name>,
        overrides: Overrides,
    ) -> Read<(Config, KernelSpec)> {
        let size = own[0].len() + own[1].len() + overrides.size();
        self.context.spend(size * (8 + size / 16), chip.span)?;
        let merged = merge::merge(own, &overrides.ports, self.faults);
        let all = Vec::from_iter(merged.iter().flatten());
        let mut specs = combinations::spell_out(&all, self.context, self.faults)?.into_iter();
        let [(inputs, input_specs), (outputs, output_specs)] = [0, 1].map(|side| {
            let ports = merged[side].iter().zip(&mut specs).map(|(port, spec)| {
                let value = spec.dtypes.iter().copied().collect();
                let dtypes = Spanned { value, span: dtypes_span(port) };
                (ConfigPort { name: port.name.clone(), kind: port.kind, dtypes }, spec)
            });
            let (ports, specs): (Vec<_>, Vec<_>) = ports.unzip();
            let specs = specs.into_iter().zip(&ports).zip(&own[side]).map(|((spec, port), own)| {
                PortSpec { kind: Some(port.kind.value).filter(|&it| it != own.kind.value), ..spec }
            });
            let specs = specs.collect();
            (ports, specs)
        });
        let kernel = KernelSpec {
            engine: Engine::AiCore,
            family: Some(chip.value.clone()),
            inputs: input_specs,
            outputs: output_specs,
            settings: overrides.settings,
        };
        Ok((Config { chip, inputs, outputs }, kernel))
    }
}

fn cpu(ports: &Ports, engine: Engine, settings: Settings) -> KernelSpec {
    let spec = |port: &draft::Port| PortSpec {
        dtypes: port.dtypes.as_ref().map(|list| list.items.to_vec()).unwrap_or_default(),
        marks: port.marks.clone(),
        ..PortSpec::default()
    };
    let [inputs, outputs] = ports.each_ref().map(|side| side.iter().map(spec).collect());
    KernelSpec { engine, family: None, inputs, outputs, settings }
}

/// The ports of one side, each with the dtypes that any kernel takes there.
fn interface(
    ports: &[draft::Port],
    kernels: &[KernelSpec],
    side: usize,
) -> (Vec<Port>, Vec<PortOutline>) {
    let described = ports.iter().enumerate().map(|(at, port)| {
        let rows = || kernels.iter().map(|it| &[&it.inputs, &it.outputs][side][at].dtypes);
        let types = match rows().any(Vec::is_empty) {
            true => PortTypes::Any,
            false => PortTypes::Listed(rows().flatten().copied().collect::<DataTypeSet>()),
        };
        let spans =
            PortOutline { name: port.name.span, kind: port.kind.span, dtypes: dtypes_span(port) };
        (Port { name: port.name.value.clone(), kind: port.kind.value, types }, spans)
    });
    described.unzip()
}

fn dtypes_span(port: &draft::Port) -> Span {
    port.dtypes.as_ref().map_or(port.name.span, |list| list.span)
}

fn attr(
    draft::Attr { name, is_required, attr_type, default, .. }: draft::Attr,
) -> (AttrSpec, AttrOutline) {
    let spans = AttrOutline {
        name: name.span,
        kind: is_required.span,
        attr_type: attr_type.span,
        default: default.span,
    };
    let (is_required, attr_type) = (is_required.value, attr_type.value);
    let default = default.value.filter(|_| !is_required);
    (AttrSpec { name: name.value, attr_type, is_required, default }, spans)
}
