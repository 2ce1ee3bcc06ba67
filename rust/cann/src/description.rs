//! What one file says of one op, in a form that is the same for every kind of file.

use opwright_ir::{AttrType, AttrValue, DataType, Name};
use opwright_registry::{Definition, Engine, KernelSpec, Port, PortKind, Prototype};
use opwright_report::Span;

use crate::{AttrOutline, ConfigPort, OpDef, Outline, PortOutline, Spanned};

/// A kind of file that describes ops. Each may narrow the dtypes of those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Medium {
    Header,
    Msopgen,
    /// C++ with OpDefs, ONNX plugins or registered functions.
    Source,
    /// An ini file, or the JSON table that is made of it.
    OpInfo,
    /// The list of an op's prebuilt kernels for one family.
    BinaryConfig,
}

pub(crate) struct Description {
    pub medium: Medium,
    pub op_type: Spanned<Name>,
    pub engine: Engine,
    /// The chips that it is about, if not all.
    pub family: Option<Name>,
    pub lists: Lists,
    /// An OpDef's inputs and outputs, as the config of each family leaves them.
    pub ports_by_family: Vec<(Name, [List; 2])>,
    pub contribution: Contribution,
}

/// Inputs, outputs and attrs.
pub(crate) type Lists = [List; 3];

#[derive(Default)]
pub(crate) struct List {
    pub parts: Vec<Part>,
    /// Whether the op may have further parts, of which this file need not tell.
    pub is_open: bool,
}

/// A port or an attr. What the file does not say is absent, and agrees with anything.
#[derive(Default)]
pub(crate) struct Part {
    pub name: Option<Spanned<Name>>,
    pub kind: Option<Spanned<PortKind>>,
    /// Each once, where it is first listed.
    pub dtypes: Vec<Spanned<DataType>>,
    pub attr_type: Option<Spanned<AttrType>>,
    pub default: Option<Spanned<AttrValue>>,
}

/// What a registry gets from it.
pub(crate) enum Contribution {
    Definition(Box<Definition>),
    /// With the ports of the description.
    Kernel(KernelSpec),
    Nothing,
}

impl Description {
    pub fn new(medium: Medium, op_type: Spanned<Name>, lists: Lists) -> Self {
        let (engine, family, ports_by_family) = Default::default();
        Self {
            medium,
            op_type,
            engine,
            family,
            lists,
            ports_by_family,
            contribution: Contribution::Nothing,
        }
    }

    pub fn of_definition(medium: Medium, definition: Definition, outline: &Outline) -> Self {
        let prototype = &definition.prototype;
        let op_type = at(outline.op_type, prototype.op_type.clone());
        let described = Self::new(medium, op_type, lists_of(prototype, outline));
        Self { contribution: Contribution::Definition(definition.into()), ..described }
    }

    pub fn of_op_def(op_def: &OpDef, definition: Definition) -> Self {
        let mut described = Self::of_definition(Medium::Source, definition, &op_def.outline);
        if op_def.is_for_ai_cpu {
            described.engine = Engine::AiCpu;
            described.lists[2].is_open = true;
        }
        for config in &op_def.configs {
            let family = config.chip.value.to_ascii_lowercase();
            let lists = [&config.inputs, &config.outputs].map(|it| it.iter().map(config_part));
            described.ports_by_family.push((family, lists.map(List::from_iter)));
        }
        // A dtype that only one family has is shown in that family's list.
        for (_, lists) in described.ports_by_family.iter().rev() {
            for (common, own) in described.lists.iter_mut().zip(lists) {
                for (common, own) in common.parts.iter_mut().zip(&own.parts) {
                    for dtype in &mut common.dtypes {
                        *dtype = own.listing(dtype.value).unwrap_or(*dtype);
                    }
                }
            }
        }
        described
    }

    pub fn definition(&self) -> Option<&Definition> {
        if let Contribution::Definition(definition) = &self.contribution {
            Some(definition)
        } else {
            None
        }
    }

    /// Its lists as they are for the chips of `family`.
    pub fn lists_for(&self, family: Option<&Name>) -> [&List; 3] {
        let [inputs, outputs, attrs] = &self.lists;
        match self.ports_by_family.iter().find(|(known, _)| Some(known) == family) {
            Some((_, [inputs, outputs])) => [inputs, outputs, attrs],
            None => [inputs, outputs, attrs],
        }
    }

    /// What messages call it.
    pub fn noun(&self) -> &'static str {
        match (self.medium, self.engine.is_cpu()) {
            (Medium::Header, _) => "the header",
            (Medium::Msopgen, _) => "the msopgen file",
            (Medium::Source, false) => "the OpDef",
            (Medium::Source, true) => "the AI CPU OpDef",
            (Medium::OpInfo, false) => "the op info",
            (Medium::OpInfo, true) => "the AI CPU op info",
            (Medium::BinaryConfig, _) => "the binary config",
        }
    }
}

impl FromIterator<Part> for List {
    fn from_iter<I: IntoIterator<Item = Part>>(parts: I) -> Self {
        Self { parts: parts.into_iter().collect(), is_open: false }
    }
}

impl Part {
    pub fn listing(&self, dtype: DataType) -> Option<Spanned<DataType>> {
        self.dtypes.iter().copied().find(|listed| listed.value == dtype)
    }

    pub fn add_dtype(&mut self, dtype: Spanned<DataType>) {
        if self.listing(dtype.value).is_none() {
            self.dtypes.push(dtype);
        }
    }
}

pub(crate) fn at<T>(span: Span, value: T) -> Spanned<T> {
    Spanned { value, span }
}

fn lists_of(prototype: &Prototype, outline: &Outline) -> Lists {
    let port = |(port, outline): (&Port, &PortOutline)| {
        let dtypes = prototype.dtypes_of(port).into_iter().flat_map(|set| set.iter());
        Part {
            name: Some(at(outline.name, port.name.clone())),
            kind: Some(at(outline.kind, port.kind)),
            dtypes: dtypes.map(|dtype| at(outline.dtypes, dtype)).collect(),
            ..Part::default()
        }
    };
    let attrs = prototype.attrs.iter().zip(&outline.attrs).map(|(attr, outline)| {
        let AttrOutline { name, kind, attr_type, default } = *outline;
        let need = if attr.is_required { PortKind::Required } else { PortKind::Optional };
        let written = attr.default.clone().filter(|_| default != name);
        Part {
            name: Some(at(name, attr.name.clone())),
            kind: Some(at(kind, need)),
            attr_type: Some(at(attr_type, attr.attr_type)),
            default: written.map(|value| at(default, value.rounded())),
            ..Part::default()
        }
    });
    [
        prototype.inputs.iter().zip(&outline.inputs).map(port).collect(),
        prototype.outputs.iter().zip(&outline.outputs).map(port).collect(),
        attrs.collect(),
    ]
}

fn config_part(port: &ConfigPort) -> Part {
    let mut part = Part { name: Some(port.name.clone()), kind: Some(port.kind), ..Part::default() };
    port.dtypes.value.iter().for_each(|dtype| part.add_dtype(at(port.dtypes.span, dtype)));
    part
}
