//! The dims of a model's inputs: what the model declares, and what the flags make of them.

use std::ops::{Index, IndexMut};

use foldhash::HashMap;
use opwright_ir::{DataType, Dim};
use opwright_lower::{InputDim, ModelInput};
use opwright_report::{Diagnostic, did_you_mean, printable, quoted, rules};

use super::fixed_size;
use super::names::{Names, is_identifier};

rules! {
    /// A `--dim` is malformed, names no dim of the inputs, or contradicts `--input_shape`.
    ///
    /// For example, `--dim batch=4` is wrong if the model calls that dim `batch_size`.
    /// `opwright shapes` lists the names. A size is a number, a range such as `1~8`, or -1.
    Error INVALID_DIM = "invalid-dim";
}

#[derive(Clone)]
pub struct Inputs {
    pub all: Vec<Input>,
    /// Where an image has its channels, unless its shape says otherwise.
    has_channels_last: bool,
}

#[derive(Clone)]
pub struct Input {
    pub name: String,
    pub dtype: DataType,
    /// `None` for an unknown rank.
    pub axes: Option<Vec<Axis>>,
}

#[derive(Clone)]
pub struct Axis {
    pub declared: InputDim,
    /// Its name in formulas. Dims that the model names alike have the same.
    pub identifier: String,
    pub given: Option<Dim>,
}

/// An axis of an input.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Place {
    pub input: usize,
    pub axis: usize,
}

impl Axis {
    pub fn size(&self) -> Dim {
        self.given.or(fixed_size(&self.declared).map(Dim::fixed)).unwrap_or(Dim::ANY)
    }

    /// The size that the model fixes, if a flag gives another.
    pub fn overridden(&self) -> Option<i64> {
        fixed_size(&self.declared).filter(|&size| Dim::fixed(size) != self.size())
    }

    /// Whether a flag makes it something other than what the model says.
    pub fn is_set(&self) -> bool {
        self.given.is_some() && fixed_size(&self.declared).map(Dim::fixed) != self.given
    }

    /// A name such as `?` says only that the size is unknown.
    pub fn own_name(&self) -> Option<&str> {
        match &self.declared {
            InputDim::Named(name) if name.chars().any(char::is_alphabetic) => Some(name),
            _ => None,
        }
    }
}

impl Inputs {
    pub fn new(declared: &[ModelInput], given: &[Option<Vec<Dim>>], input_format: &str) -> Self {
        let input = |(input, given): (&ModelInput, &Option<Vec<Dim>>)| {
            let rank = given.as_ref().map(Vec::len).or(input.dims.as_ref().map(Vec::len));
            let own = input.dims.as_ref().filter(|dims| Some(dims.len()) == rank);
            let axis = |at: usize| Axis {
                declared: own.map_or(InputDim::Unknown, |dims| dims[at].clone()),
                identifier: String::new(),
                given: given.as_ref().map(|dims| dims[at]),
            };
            let axes = rank.map(|rank| (0..rank).map(axis).collect());
            Input { name: input.name.clone(), dtype: input.dtype, axes }
        };
        let all = declared.iter().zip(given).map(input).collect();
        let mut inputs = Self { all, has_channels_last: input_format == "NHWC" };
        inputs.name_axes();
        inputs
    }

    fn name_axes(&mut self) {
        let (mut names, mut spelt) = (Names::default(), HashMap::default());
        let own = self.places().filter_map(|place| self[place].own_name());
        for name in own.filter(|name| is_identifier(name)) {
            names.reserve(name);
            spelt.insert(name.to_string(), name.to_string());
        }
        for place in Vec::from_iter(self.places()) {
            self[place].identifier = match self[place].own_name() {
                Some(name) => spelt.entry(name.into()).or_insert_with(|| names.like(name)).clone(),
                None => names.like(&format!("{}_dim{}", self.all[place.input].name, place.axis)),
            };
        }
    }

    /// The same inputs with other sizes. `given` has the ranks that these were made with.
    pub fn resized(&self, given: &[Option<Vec<Dim>>]) -> Self {
        let mut inputs = self.clone();
        for (input, given) in inputs.all.iter_mut().zip(given) {
            let axes = input.axes.iter_mut().flatten().zip(given.iter().flatten());
            axes.for_each(|(axis, &size)| axis.given = Some(size));
        }
        inputs
    }

    /// Whether no flag changes a dim that the model fixes.
    pub fn keeps_declared_dims(&self) -> bool {
        self.places().all(|place| self[place].overridden().is_none())
    }

    pub fn places(&self) -> impl Iterator<Item = Place> {
        self.all.iter().enumerate().flat_map(|(input, it)| {
            (0..it.axes.as_ref().map_or(0, Vec::len)).map(move |axis| Place { input, axis })
        })
    }

    /// Applies one `--dim`.
    pub fn set_dim(&mut self, setting: &str) -> Result<(), Box<Diagnostic>> {
        let fault = |cause: String| INVALID_DIM.raise(format!("--dim {} {cause}", quoted(setting)));
        let parts = setting.rsplit_once('=');
        let Some((name, Some(size))) = parts.map(|(name, size)| (name.trim(), parse_size(size)))
        else {
            return Err(fault("is not NAME=SIZE, where SIZE is like 4, 1~8 or -1".into()).into());
        };
        let open = || self.places().filter(|&place| fixed_size(&self[place].declared).is_none());
        let is_named = |axis: &Axis| axis.own_name() == Some(name) || axis.identifier == name;
        let named = Vec::from_iter(open().filter(|&place| is_named(&self[place])));
        if named.is_empty() {
            let known = open().map(|place| self[place].identifier.as_str());
            let help = did_you_mean(name, known).unwrap_or_else(|| match open().next() {
                Some(_) => "`opwright shapes` lists the names".into(),
                None => "the model fixes all its dims; --input_shape overrides them".into(),
            });
            return Err(fault("names no dim of the inputs".into()).help(help).into());
        }
        let other = |place: Place| self[place].given.filter(|&it| it != Dim::ANY && it != size);
        if let Some((place, other)) = named.iter().find_map(|&it| Some((it, other(it)?))) {
            let (input, other) = (self.name(place), spelt(other));
            return Err(fault(format!("contradicts the size {other} given for {input}")).into());
        }
        named.into_iter().for_each(|place| self[place].given = Some(size));
        Ok(())
    }

    /// The inputs with a dynamic dim of which no flag speaks. One with no dtype has been refused.
    pub fn left_dynamic(&self) -> impl Iterator<Item = &str> {
        let is_open = |axis: &Axis| axis.given.is_none() && axis.size() == Dim::ANY;
        let dynamic = self.all.iter().filter(move |input| {
            input.dtype != DataType::UNDEFINED
                && input.axes.as_ref().is_none_or(|axes| axes.iter().any(is_open))
        });
        dynamic.map(|input| input.name.as_str())
    }

    /// The input's name, in backticks.
    pub fn name(&self, place: Place) -> String {
        quoted(&self.all[place.input].name)
    }

    /// `height 360`, `s = 600`, or `size 5 in dim 1`.
    pub fn describe(&self, place: Place, size: Dim) -> String {
        match (self.role(place), self[place].own_name()) {
            (Some(role), _) => format!("{role} {}", spelt(size)),
            (None, Some(name)) => format!("{} = {}", printable(name), spelt(size)),
            (None, None) => format!("size {} in dim {}", spelt(size), place.axis),
        }
    }

    pub fn describe_all(&self, sizes: impl Iterator<Item = (Place, Dim)>) -> String {
        Vec::from_iter(sizes.map(|(place, size)| self.describe(place, size))).join(" and ")
    }

    /// What people call the axis. A name that an exporter numbered, as in `unk__7`, tells nothing.
    pub fn role(&self, place: Place) -> Option<&str> {
        let is_telling = |name: &&str| is_identifier(name) && !name.ends_with(char::is_numeric);
        match self[place].own_name().filter(is_telling) {
            None => self.usual_role(place),
            Some(letter) if letter.len() == 1 => {
                self.usual_role(place).filter(|role| role[..1].eq_ignore_ascii_case(letter))
            }
            word => word,
        }
    }

    fn usual_role(&self, place: Place) -> Option<&'static str> {
        let axes = self.all[place.input].axes.as_deref()?;
        let holds_colours = |at: usize| matches!(axes[at].declared, InputDim::Fixed(1 | 3 | 4));
        let height = match axes.len() {
            4 if self.has_channels_last => Some(1),
            4 if holds_colours(1) => Some(2),
            4 if holds_colours(3) => Some(1),
            _ => None,
        };
        match place.axis {
            0 if axes.len() > 1 => Some("batch"),
            at if Some(at) == height => Some("height"),
            at if Some(at) == height.map(|height| height + 1) => Some("width"),
            _ => None,
        }
    }
}

impl Index<Place> for Inputs {
    type Output = Axis;

    fn index(&self, place: Place) -> &Axis {
        &self.all[place.input].axes.as_deref().unwrap_or_default()[place.axis]
    }
}

impl IndexMut<Place> for Inputs {
    fn index_mut(&mut self, place: Place) -> &mut Axis {
        &mut self.all[place.input].axes.as_deref_mut().unwrap_or_default()[place.axis]
    }
}

/// As in `--input_shape`.
pub fn spelt(size: Dim) -> String {
    match size.to_range() {
        (0, -1) => "-1".into(),
        (low, high) if low == high => low.to_string(),
        (low, high) => format!("{low}~{high}"),
    }
}

fn parse_size(text: &str) -> Option<Dim> {
    let (low, high) = text.split_once('~').unwrap_or((text, text));
    match (low.trim().parse().ok()?, high.trim().parse().ok()?) {
        (-1, -1) => Some(Dim::ANY),
        (low, high) if low.max(high) == i64::MAX => None,
        (low @ 0.., high) if high == -1 || low <= high => Some(Dim::from_range((low, high))),
        _ => None,
    }
}
