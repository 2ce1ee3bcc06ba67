//! Rules that are written as the shapes of an op's operands, with names for their dims:
//!
//! ```text
//! x[_, c, _, _] rois[r, 5] -> x[r, c, @pooled_h, @pooled_w]
//! ```
//!
//! A name takes its size from the first input that has it, and every later use must agree.
//!
//! | Left of the arrow | Meaning |
//! | --- | --- |
//! | `x[n, 4]`, `x\|y[n, 4]` | the shape of these inputs, where they are given |
//! | `@size[h, w]`, `$size[h, w]` | the integers in an input or attr: 1 or more, 0 or more |
//!
//! | Right of the arrow | Meaning |
//! | --- | --- |
//! | `x` | a result like this input |
//! | `x[n]`, `x\|y[n]` | with the dtype of this input, or the one that these must share |
//! | `int32[n]`, `@dtype[n]`, `_[n]` | with this dtype, the one in an attr, an unknown one |
//! | `x[*]`, `x[n]*3` | a result of unknown rank, three results |
//!
//! | In brackets | Meaning |
//! | --- | --- |
//! | `_`, `..` | any size, any number of dims |
//! | `..batch`, `..x` | a named run of dims, all dims of an input |
//! | `@k`, `$k` | the integer in an input or attr: 1 or more, 0 or more |
//! | `a + b`, `a - b`, `a * b`, `a / b` | arithmetic, in which a division must be exact |
//! | `min(a, b)`, `max(a, b)`, `floor(a, b)`, `ceil(a, b)` | the last two divide and round |
//! | `upto(a)` | a size from 0 to `a`, which the data settles |
//!
//! As in GE, an input of unknown rank leaves the ranks of the results unknown. For the ops to which
//! GE gives them all the same, the arrow is `=>`.

use opwright_ir::{DataType, Dim, Dims, List};
use opwright_registry::{Culprit, Input, Objection, Op, Outcome, Outputs, PortKind, Stop, refuse};

use crate::arguments::{integer, integers};
use crate::operands::given;
use crate::sizes::{up_to, within_rank_limit};

/// A row of a family's table whose rule is all in the notation of this module.
macro_rules! shaped {
    ($op_types:literal, $shapes:literal $(,)?) => {
        $crate::rule($op_types, |op, out| $crate::shapes::follow(op, out, $shapes))
    };
}
pub(crate) use shaped;

/// Checks the inputs left of the arrow, and gives the results right of it.
pub fn follow(op: &Op, out: &mut Outputs, rule: &'static str) -> Outcome {
    if let Some((inputs, results)) = rule.split_once("=>") {
        return Shapes::of(op, inputs)?.keeping_ranks().give(out, results);
    }
    let (inputs, results) = rule.split_once("->").expect("a rule has an arrow");
    Shapes::of(op, inputs)?.give(out, results)
}

/// The dims that have been named so far, for a rule that has more to do between the two sides.
pub struct Shapes<'o, 'a> {
    op: &'o Op<'a>,
    named: Vec<Named<'a>>,
    has_unknown_rank: bool,
}

struct Named<'a> {
    name: &'static str,
    /// One dim, unless the name begins with `..`.
    dims: Dims,
    source: Option<Input<'a>>,
}

impl<'o, 'a> Shapes<'o, 'a> {
    pub fn of(op: &'o Op<'a>, inputs: &'static str) -> Outcome<Self> {
        Self { op, named: Vec::new(), has_unknown_rank: false }.and(inputs)
    }

    /// Checks more inputs.
    pub fn and(mut self, inputs: &'static str) -> Outcome<Self> {
        for clause in parts(inputs, b' ') {
            let (ports, items) = bracketed(clause).expect("an input has a shape");
            if let Some((name, least)) = argument(self.op, ports) {
                self.read_values(name, least, items)?;
                continue;
            }
            for input in present(self.op, ports) {
                self.read_shape(input, items)?;
            }
        }
        Ok(self)
    }

    /// Names a size that the rule has worked out.
    pub fn with(self, name: &'static str, size: Dim) -> Self {
        self.with_run(name, &[size])
    }

    pub fn with_run(mut self, name: &'static str, dims: &[Dim]) -> Self {
        self.named.push(Named { name, dims: dims.into(), source: None });
        self
    }

    pub fn knows(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    pub fn keeping_ranks(self) -> Self {
        Self { has_unknown_rank: false, ..self }
    }

    pub fn size(&self, name: &str) -> Dim {
        self.find(name).map_or(Dim::ANY, |named| named.dims[0])
    }

    pub fn give(&self, out: &mut Outputs, results: &'static str) -> Outcome {
        let first = out.len();
        for clause in parts(results, b' ') {
            let (clause, count) = match clause.rsplit_once("]*") {
                Some((_, count)) => (&clause[..clause.len() - count.len() - 1], count.parse().ok()),
                None => (clause, Some(1)),
            };
            let Some((dtype, items)) = bracketed(clause) else {
                match present(self.op, clause).next() {
                    Some(input) => out.push_like(input),
                    None => out.push(DataType::UNDEFINED),
                };
                continue;
            };
            let (dtype, dims) = (self.dtype(out, dtype)?, self.result_dims(items)?);
            for _ in 0..count.expect("a number of results") {
                out.push(dtype).dims = dims.clone();
            }
        }
        if out[first..].iter().any(|result| result.dims.is_none()) {
            return Err(Stop::Unknown("the inputs do not settle the rank of a result"));
        }
        Ok(())
    }

    fn find(&self, name: &str) -> Option<&Named<'a>> {
        self.named.iter().rfind(|named| named.name == name)
    }

    fn read_shape(&mut self, input: Input<'a>, items: &'static str) -> Outcome {
        let Some(dims) = logical_dims(input) else {
            self.has_unknown_rank = true;
            return Ok(());
        };
        let known = self.named.len();
        if self.matches(items, &dims, Some(input))? {
            return Ok(());
        }
        self.named.truncate(known);
        let (expected, found) = (self.show(items), List(&dims));
        match self.source_of(items).filter(|other| other.slot != input.slot) {
            Some(other) => refuse!(
                [input, other],
                "expected {input} to be {expected} to match {other}, found {found}"
            ),
            None => refuse!([input], "expected {input} to be {expected}, found {found}"),
        }
    }

    fn read_values(&mut self, name: &'static str, least: i64, items: &'static str) -> Outcome {
        let values = match integers(self.op, name) {
            Err(Stop::Unknown(_)) => return Ok(()),
            values => values?,
        };
        let values: Dims =
            values.into_iter().map(|value| at_least(least, value, name)).collect::<Outcome<_>>()?;
        let known = self.named.len();
        if !self.matches(items, &values, self.op.optional(name))? {
            self.named.truncate(known);
            refuse!([name], "expected {} in `{name}`, found {}", self.show(items), List(&values));
        }
        Ok(())
    }

    /// Whether `dims` fit `items`, whose new names they give sizes to.
    fn matches(
        &mut self,
        items: &'static str,
        mut dims: &[Dim],
        source: Option<Input<'a>>,
    ) -> Outcome<bool> {
        let singles = parts(items, b',').filter(|item| !item.starts_with("..")).count();
        let Some(mut spare) = dims.len().checked_sub(singles) else { return Ok(false) };
        for item in parts(items, b',') {
            let is_run = item.starts_with("..");
            let expected = match item {
                "_" | ".." => None,
                _ if is_run => self.find(item).map(|named| named.dims.clone()),
                _ if is_name(item) && self.find(item).is_none() => None,
                _ => Some(Dims::from_slice(&[self.evaluate(item)?])),
            };
            let length = expected.as_ref().map_or(if is_run { spare } else { 1 }, Dims::len);
            if is_run {
                let Some(left) = spare.checked_sub(length) else { return Ok(false) };
                spare = left;
            }
            let (found, rest) = dims.split_at(length);
            dims = rest;
            let shared = match expected {
                Some(expected) => expected.iter().zip(found).map(|(a, &b)| a.unify(b)).collect(),
                None => Some(Dims::from_slice(found)),
            };
            let Some(shared) = shared else { return Ok(false) };
            if is_name(item.trim_start_matches('.')) {
                let source = self.find(item).map_or(source, |earlier| earlier.source);
                self.named.push(Named { name: item, dims: shared, source });
            }
        }
        Ok(dims.is_empty())
    }

    fn evaluate(&self, term: &'static str) -> Outcome<Dim> {
        let operator = [b"+-", b"*/"].into_iter().find_map(|operators| {
            outside_brackets(term).filter(|(_, byte)| operators.contains(byte)).last()
        });
        if let Some((at, operator)) = operator {
            let (left, right) = (term[..at].trim(), term[at + 1..].trim());
            let (a, b) = (self.evaluate(left)?, self.evaluate(right)?);
            return match operator {
                b'+' => Ok(a + b),
                b'-' => Ok(a - b),
                b'*' => Ok(a * b),
                _ => a
                    .divide_exactly(b.max(Dim::ONE))
                    .ok_or_else(|| self.objection(left, format_args!("a multiple of {b}"), a)),
            };
        }
        if let Some((function, rest)) = term.split_once('(') {
            let mut operands = parts(&rest[..rest.len() - 1], b',').map(|it| self.evaluate(it));
            let a = operands.next().expect("an operand")?;
            return Ok(match (function, operands.next().transpose()?) {
                ("", None) => a,
                ("upto", None) => up_to(a),
                ("min", Some(b)) => a.min(b),
                ("max", Some(b)) => a.max(b),
                ("floor", Some(b)) => a.floor_div(b.max(Dim::ONE)),
                ("ceil", Some(b)) => a.ceil_div(b.max(Dim::ONE)),
                _ => unreachable!("{term} is no function"),
            });
        }
        match argument(self.op, term) {
            Some((name, least)) => at_least(least, integer(self.op, name)?, name),
            None => Ok(term.parse().map_or_else(|_| self.size(term), Dim::fixed)),
        }
    }

    fn result_dims(&self, items: &'static str) -> Outcome<Option<Dims>> {
        let (mut dims, mut is_ranked) = (Dims::new(), !self.has_unknown_rank);
        for item in parts(items, b',') {
            if item == "*" {
                is_ranked = false;
            } else if let Some(name) = item.strip_prefix("..") {
                let run = self.find(item).map(|named| named.dims.clone());
                let run = run.or_else(|| logical_dims(self.op.optional(name)?));
                is_ranked &= run.is_some();
                dims.extend(run.unwrap_or_default());
            } else {
                let size = self.evaluate(item)?;
                let too_small = || self.objection(item, format_args!("room for a result"), size);
                dims.push(size.require_at_least(0).ok_or_else(too_small)?);
            }
        }
        within_rank_limit(dims.len())?;
        Ok(is_ranked.then_some(dims))
    }

    fn dtype(&self, out: &mut Outputs, name: &'static str) -> Outcome<DataType> {
        if let Some((attr, _)) = argument(self.op, name) {
            return match self.op.dtype(attr) {
                Err(Stop::Unknown(_)) => Ok(DataType::UNDEFINED),
                dtype => dtype,
            };
        }
        Ok(match name {
            "_" => DataType::UNDEFINED,
            _ if has_port(self.op, name) => out.common_dtype(present(self.op, name)),
            _ => DataType::from_name(name).unwrap_or_else(|| unreachable!("{name} is no dtype")),
        })
    }

    /// The input that gave the first of the names in `text` its size.
    fn source_of(&self, text: &str) -> Option<Input<'a>> {
        let is_separator = |it: char| !it.is_alphanumeric() && it != '_' && it != '.';
        text.split(is_separator).find_map(|name| self.find(name)?.source)
    }

    fn objection(&self, term: &str, expected: std::fmt::Arguments, found: Dim) -> Stop {
        let source = self.source_of(term);
        let place = source.map_or(String::new(), |input| format!(" in {input}"));
        let message = format!("expected {expected}{place}, found a size of {found}");
        Stop::Refused(Objection::new(source.into_iter().map(Culprit::from).collect(), message))
    }

    /// `items` for a message, with the sizes that are known.
    fn show(&self, items: &'static str) -> String {
        let mut shown = Vec::new();
        for item in parts(items, b',') {
            match self.find(item) {
                Some(named) => shown.extend(named.dims.iter().map(Dim::to_string)),
                None if item.starts_with("..") => shown.push("...".to_string()),
                None => shown.push(self.evaluate(item).unwrap_or(Dim::ANY).to_string()),
            }
        }
        format!("[{}]", shown.join(", "))
    }
}

/// The rank of an input, if it is there and its rank is known.
pub fn rank_of(op: &Op, port: &str) -> Option<usize> {
    logical_dims(op.optional(port)?).map(|dims| dims.len())
}

/// A tensor that is only known in its blocks says nothing about the dims that they were cut from.
fn logical_dims(input: Input) -> Option<Dims> {
    input.dims().ok().filter(|_| input.desc().has_logical_shape())
}

fn at_least(least: i64, value: Dim, name: &str) -> Outcome<Dim> {
    match value.require_at_least(least) {
        Some(size) => Ok(size),
        None => refuse!([name], "expected {least} or more in `{name}`, found {value}"),
    }
}

/// The name and the least value of `@name` or `$name`.
fn argument(op: &Op, term: &'static str) -> Option<(&'static str, i64)> {
    let name = term.strip_prefix(['@', '$'])?;
    debug_assert!(has_port(op, name) || op.prototype.attr(name).is_some(), "there is no {term}");
    Some((name, term.starts_with('@').into()))
}

fn has_port(op: &Op, ports: &str) -> bool {
    ports.split('|').any(|name| op.prototype.inputs.iter().any(|port| port.name == name))
}

fn present<'a>(op: &Op<'a>, ports: &'static str) -> impl Iterator<Item = Input<'a>> {
    debug_assert!(has_port(op, ports), "{} has no input {ports}", op.prototype.op_type);
    ports.split('|').filter_map(|port| {
        given(op, port).or(op.optional(port).filter(|input| input.port.kind != PortKind::Optional))
    })
}

fn is_name(item: &str) -> bool {
    item.starts_with(char::is_alphabetic)
        && item.chars().all(|it| it.is_alphanumeric() || it == '_')
}

fn bracketed(clause: &'static str) -> Option<(&'static str, &'static str)> {
    clause.strip_suffix(']')?.split_once('[')
}

fn outside_brackets(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let mut depth = 0;
    text.bytes().enumerate().filter(move |(_, byte)| {
        depth += i32::from(b"[(".contains(byte)) - i32::from(b"])".contains(byte));
        depth == 0
    })
}

fn parts(text: &'static str, separator: u8) -> impl Iterator<Item = &'static str> {
    let ends = outside_brackets(text).filter(move |&(_, byte)| byte == separator).map(|(at, _)| at);
    let mut start = 0;
    let part = move |end: usize| text[std::mem::replace(&mut start, end + 1)..end].trim();
    ends.chain([text.len()]).map(part).filter(|part| !part.is_empty())
}
