//! Stands in for the classes of CANN's `op_def.h`, and writes what they are told into a [`Draft`].

use opwright_ir::Name;
use opwright_registry::{Engine, Flag};
use opwright_report::{Span, counted, quoted};

use super::draft::{Attr, Draft, Overrides, Port, Ports, SIDES};
use super::{BLANK_CONFIG, attrs, ports};
use crate::cpp::{Api, Argument, Heap, Object, Read, Token, not_read, stuck};
use crate::limits::{MAX_DECLARATIONS, MAX_NAME_BYTES};
use crate::reading::{Faults, repeated};
use crate::{Role, Spanned};

#[derive(Default)]
pub(in crate::source) struct Recorder {
    pub(super) draft: Draft,
    pub(super) faults: Faults,
    referents: Vec<Referent>,
    configs: Vec<Overrides>,
}

/// What an object of the code stands for.
#[derive(Clone, Copy)]
enum Referent {
    Op,
    AiCore,
    Cpu(Engine),
    /// Something of which nothing is recorded.
    Other,
    Config(usize),
    /// `config` is `None` for the op's own. `mention` is the name in the call that gave it.
    Port {
        config: Option<usize>,
        side: usize,
        at: usize,
        mention: Span,
    },
    Attr {
        at: usize,
        mention: Span,
    },
}

/// One call of a method.
#[derive(Clone, Copy)]
pub(super) struct Call<'c> {
    pub method: &'c str,
    pub span: Span,
    pub arguments: &'c [Argument],
    pub heap: &'c Heap<'c>,
}

/// Methods that change nothing of what is recorded, but for [`Draft::other_calls`]. Some are only
/// in older releases.
const OTHER_METHODS: [&str; 21] = [
    "Comment",
    "DataTypeForBinQuery",
    "EnableFallBack",
    "FormatForBinQuery",
    "FormatMatchMode",
    "HcclGroup",
    "HcclServerType",
    "InitValue",
    "LaunchWithZeroEleOutputTensors",
    "NeedCompile",
    "RangeLimitValue",
    "ReshapeType",
    "SetCheckSupport",
    "SetInferShapeRange",
    "SetOpSelectFormat",
    "SetOpSpecInfo",
    "SetOpSupportInfo",
    "SetParamGeneralize",
    "SetTilingParse",
    "To",
    "Version",
];

const CPU_TEXTS: [&str; 5] = ["Engine", "ComputeCost", "OpKernelLib", "KernelSo", "FunctionName"];
const CPU_FLAGS: [&str; 3] = ["FlagPartial", "FlagAsync", "UserDefined"];

impl Call<'_> {
    pub fn name(&self, argument: &Argument) -> Read<Spanned<Name>> {
        let (text, span) = (self.heap.text(argument.slot)?, self.heap.span(argument.slot));
        if text.len() > MAX_NAME_BYTES {
            return stuck(span, format!("this is longer than {}", counted(MAX_NAME_BYTES, "byte")));
        }
        Ok(Spanned { value: text.into(), span })
    }

    /// Counts a search or copy of so many items.
    fn spend(&self, steps: usize) -> Read<()> {
        self.heap.context.spend(steps, self.span)
    }

    /// The position of the item of this name, which is added if it is new.
    fn find_or_add<T>(
        &self,
        items: &mut Vec<T>,
        name: Spanned<Name>,
        name_of: fn(&T) -> &Name,
        new: fn(Spanned<Name>) -> T,
    ) -> Read<usize> {
        self.spend(items.len())?;
        if let Some(at) = items.iter().position(|item| *name_of(item) == name.value) {
            return Ok(at);
        } else if items.len() == MAX_DECLARATIONS {
            let limit = counted(MAX_DECLARATIONS, "port");
            return stuck(name.span, format!("it has more than {limit} or attrs"));
        }
        items.push(new(name));
        Ok(items.len() - 1)
    }
}

impl Api for Recorder {
    fn construct(&mut self, class: &str, arguments: &[Argument]) -> Option<Object> {
        let settings = match (class, arguments) {
            ("OpAICoreConfig", []) => Default::default(),
            ("OpAICoreConfig", [_chip]) => Flag::defaults(),
            ("ScalarVar", _) => return Some(self.add(Referent::Other)),
            _ => return None,
        };
        Some(self.add_config(Overrides { ports: Ports::default(), settings }))
    }

    fn copy(&mut self, object: Object, heap: &Heap, span: Span) -> Read<Object> {
        let config = match self.referents[object] {
            Referent::Config(config) => config,
            Referent::Other => return Ok(object),
            _ => return stuck(span, "this makes a copy, where a reference may be meant"),
        };
        heap.context.spend(COPY_STEPS * self.configs[config].size(), span)?;
        let copy = self.configs[config].take_copy();
        Ok(self.add_config(copy))
    }

    fn call(
        &mut self,
        object: Object,
        method: &Token,
        arguments: &[Argument],
        heap: &Heap,
    ) -> Read<Object> {
        let call = Call { method: method.text, span: method.span, arguments, heap };
        let referent = self.referents[object];
        if let Some(part) = self.part(referent, call)? {
            return Ok(self.add(part));
        }
        let is_recorded = self.record(referent, call)?;
        let is_other = OTHER_METHODS.contains(&call.method);
        // The scope of `ValueDepend` is not recorded.
        if is_other || (call.method == "ValueDepend" && arguments.len() > 1) {
            self.draft
                .other_calls
                .insert(if is_other { call.method } else { "DependScope" }.into());
        }
        if is_recorded || is_other { Ok(object) } else { not_read(call.span, call.method) }
    }
}

/// What it costs to copy one port or setting, in memory more than in time.
const COPY_STEPS: usize = 4;

impl Recorder {
    pub(super) fn op(&mut self) -> Object {
        self.add(Referent::Op)
    }

    fn add(&mut self, referent: Referent) -> Object {
        self.referents.push(referent);
        self.referents.len() - 1
    }

    fn add_config(&mut self, config: Overrides) -> Object {
        self.configs.push(config);
        self.add(Referent::Config(self.configs.len() - 1))
    }

    /// The methods that give a part of their object.
    fn part(&mut self, referent: Referent, call: Call) -> Read<Option<Referent>> {
        Ok(Some(match (referent, call.method, call.arguments) {
            (Referent::Op | Referent::Config(_), "Input" | "Output", [name]) => {
                let config =
                    if let Referent::Config(config) = referent { Some(config) } else { None };
                let ports = config.map_or(&mut self.draft.ports, |it| &mut self.configs[it].ports);
                let (side, name) = (usize::from(call.method == "Output"), call.name(name)?);
                let mention = name.span;
                let at =
                    call.find_or_add(&mut ports[side], name, |it| &it.name.value, Port::new)?;
                Referent::Port { config, side, at, mention }
            }
            (Referent::Op, "Attr", [name]) => {
                let (attrs, name) = (&mut self.draft.attrs, call.name(name)?);
                let mention = name.span;
                let at = call.find_or_add(attrs, name, |it| &it.name.value, Attr::new)?;
                Referent::Attr { at, mention }
            }
            (Referent::Op, "AICore", []) => Referent::AiCore,
            (Referent::Op, "MC2", []) => Referent::Other,
            (Referent::Op, "AICPU" | "HostCPU", []) => {
                let engine = if call.method == "AICPU" { Engine::AiCpu } else { Engine::HostCpu };
                self.draft.cpus.entry(engine).or_default();
                Referent::Cpu(engine)
            }
            _ => return Ok(None),
        }))
    }

    /// Says whether it knows the method.
    fn record(&mut self, referent: Referent, call: Call) -> Read<bool> {
        let Self { draft, faults, configs, .. } = self;
        match (referent, call.method, call.arguments) {
            (Referent::Port { config, side, at, mention }, ..) => {
                let ports = config.map_or(&mut draft.ports, |config| &mut configs[config].ports);
                return ports::record(&mut ports[side][at], SIDES[side], mention, call, faults);
            }
            (Referent::Attr { at, mention }, ..) => {
                return attrs::record(&mut draft.attrs[at], mention, call, faults);
            }
            (Referent::Config(config), ..) => {
                return Ok(config_setting(call)?
                    .map(|it| configs[config].settings.extend([it]))
                    .is_some());
            }
            (Referent::Cpu(engine), ..) => {
                let settings = draft.cpus.entry(engine).or_default();
                return Ok(cpu_setting(call)?.map(|it| settings.extend([it])).is_some());
            }
            (Referent::AiCore, "AddConfig", [chip, config @ ..]) => {
                self.add_chip(call.name(chip)?, config.first(), call)?
            }
            (Referent::AiCore, "SetTiling", [it]) => {
                draft.functions.extend([(Role::Tiling, it.span)])
            }
            (Referent::Op, "SetInferShape", [it]) => {
                draft.functions.extend([(Role::InferShape, it.span)])
            }
            (Referent::Op, "SetInferDataType", [it]) => {
                draft.functions.extend([(Role::InferDataType, it.span)])
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn add_chip(&mut self, chip: Spanned<Name>, config: Option<&Argument>, call: Call) -> Read<()> {
        let referent = config.map(|it| call.heap.object(it.slot)).transpose()?;
        let overrides = match referent.map(|object| self.referents[object]) {
            None => Overrides { ports: Ports::default(), settings: Flag::defaults() },
            Some(Referent::Config(config)) => self.configs[config].take_copy(),
            Some(_) => return not_read(call.span, call.method),
        };
        call.spend(COPY_STEPS * overrides.size() + self.draft.chips.len())?;
        if let (Some(config), 0) = (config, overrides.size()) {
            self.faults.add(|| {
                let message = format!("the config for {} is blank", quoted(&chip.value));
                let help = "set its flags, or leave it out of `AddConfig` to get the usual ones";
                BLANK_CONFIG.raise(message).at(config.span, "nothing is set on this").help(help)
            });
        }
        let chips = &mut self.draft.chips;
        if let Some(at) = chips.iter().position(|(earlier, _)| earlier.value == chip.value) {
            let spans = [chips.remove(at).0.span, chip.span];
            self.faults.add(|| repeated("chip", &chip.value, spans, "the last counts"));
        }
        chips.push((chip, overrides));
        Ok(())
    }
}

fn config_setting(call: Call) -> Read<Option<(Name, Name)>> {
    let flag = Flag::ALL.into_iter().find(|flag| flag.method() == call.method);
    let key = flag.map(Flag::key).or((call.method == "AsyncFlag").then_some("async.flag"));
    match (key, call.arguments) {
        (Some(key), [value]) => {
            Ok(Some((key.into(), call.heap.is_true(value.slot)?.to_string().into())))
        }
        _ => extension(call),
    }
}

fn cpu_setting(call: Call) -> Read<Option<(Name, Name)>> {
    let value = match call.arguments {
        [text] if CPU_TEXTS.contains(&call.method) => call.name(text)?.value,
        [flag] if CPU_FLAGS.contains(&call.method) => {
            if call.heap.is_true(flag.slot)? { "True" } else { "False" }.into()
        }
        _ => return extension(call),
    };
    let (initial, rest) = call.method.split_at(1);
    Ok(Some((format!("opInfo.{}{rest}", initial.to_lowercase()).into(), value)))
}

fn extension(call: Call) -> Read<Option<(Name, Name)>> {
    let ("ExtendCfgInfo", [key, value]) = (call.method, call.arguments) else { return Ok(None) };
    Ok(Some((call.name(key)?.value, call.name(value)?.value)))
}
