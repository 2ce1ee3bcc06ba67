//! Works out what code does, one statement after another.

mod calls;
mod expressions;
mod library;
mod statements;
mod types;

use std::{mem, ptr};

use foldhash::HashMap;
use opwright_report::{Span, quoted};

use super::constants::constant;
use super::heap::{Named, Value};
use super::syntax::{Expr, Path, Statement, Variable};
use super::unit::{Entity, Meaning};
use super::{Heap, Read, Slot, Stuck, Token, Unit, stuck};
use crate::limits::MAX_SOURCE_DEPTH;

/// An object of the [`Api`], by a number of its choice.
pub(crate) type Object = usize;

#[derive(Clone, Copy)]
pub(crate) struct Argument {
    pub slot: Slot,
    pub span: Span,
}

/// The classes that the code calls, and whose headers are not read.
pub(crate) trait Api {
    /// `None` if it has no such class.
    fn construct(&mut self, class: &str, arguments: &[Argument]) -> Option<Object>;

    /// Fails for an object whose copies it does not follow.
    fn copy(&mut self, object: Object, heap: &Heap, span: Span) -> Read<Object>;

    /// Every method gives an object, so that calls can be chained.
    fn call(
        &mut self,
        object: Object,
        method: &Token,
        arguments: &[Argument],
        heap: &Heap,
    ) -> Read<Object>;
}

pub(crate) struct Machine<'m, 'a> {
    pub heap: Heap<'a>,
    unit: &'m Unit<'a>,
    api: &'m mut dyn Api,
    frame: Frame<'a>,
    /// The object under construction.
    this: Option<Slot>,
    /// The variables that outlive a call, from their first use on.
    lasting: HashMap<*const Variable<'a>, Slot>,
    bodies: HashMap<*const Token<'a>, &'a [Statement<'a>]>,
    /// The outcome of the file's initializers, once a variable that they could change is read.
    start_up: Option<Read<()>>,
    depth: usize,
}

#[derive(Default)]
struct Frame<'a> {
    scope: Path<'a>,
    /// The innermost is last.
    locals: Named<'a>,
}

impl<'m, 'a> Machine<'m, 'a> {
    pub fn new(unit: &'m Unit<'a>, api: &'m mut dyn Api) -> Self {
        let (frame, this, lasting, bodies, start_up, depth) = Default::default();
        let heap = Heap::new(unit.context);
        Self { heap, unit, api, frame, this, lasting, bodies, start_up, depth }
    }

    /// Runs the constructor of the class that `name` names, with that name as its argument. `this` is
    /// its object of the API's class `base`.
    pub fn instantiate(&mut self, name: &'a Token<'a>, base: &str, this: Object) -> Read<()> {
        self.this = Some(self.heap.add(Value::Object(this), name.span)?);
        let slot = self.heap.add(Value::Text(name.text), name.span)?;
        self.construct_class(name, base, &[Argument { slot, span: name.span }])
    }

    /// The value of an expression that stands in this namespace.
    pub fn evaluate_in(&mut self, scope: Path<'a>, expr: &Expr<'a>) -> Read<Slot> {
        self.in_frame(Frame { scope, locals: Vec::new() }, |machine| machine.evaluate(expr))
    }

    /// Every recursion goes through this.
    fn nested<T>(&mut self, span: Span, run: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        self.unit.context.spend(1, span)?;
        if self.depth == MAX_SOURCE_DEPTH {
            return stuck(span, "it is nested too deeply");
        }
        self.depth += 1;
        let result = run(self);
        self.depth -= 1;
        result
    }

    fn in_frame<T>(&mut self, frame: Frame<'a>, run: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        let outer = mem::replace(&mut self.frame, frame);
        let result = run(self);
        self.frame = outer;
        result
    }

    fn local(&self, path: Path, span: Span) -> Read<Option<Slot>> {
        let [name] = path else { return Ok(None) };
        self.unit.context.spend(self.frame.locals.len() / 8, span)?;
        Ok(self.frame.locals.iter().rfind(|(local, _)| local == name).map(|&(_, slot)| slot))
    }

    fn look_up(&mut self, path: Path<'a>, span: Span) -> Read<Slot> {
        if let Some(slot) = self.local(path, span)? {
            return Ok(slot);
        } else if let (["this"], Some(this)) = (path, self.this) {
            return self.heap.add(Value::Pointer(this), span);
        }
        let has_value = |it: &Meaning| matches!(it, Meaning::Variable(_) | Meaning::Unreadable(_));
        let found =
            self.unit.find(path, self.frame.scope, span, has_value).and_then(|entity| {
                match (entity, constant(path)) {
                    (Some(entity), _) => self.global(entity, span),
                    (None, Some(value)) => self.heap.add(value, span),
                    (None, None) => Err(undeclared(path, span)),
                }
            });
        found.or_else(|cause| self.heap.add(Value::Unknown(cause), span))
    }

    fn global(&mut self, entity: &Entity<'a>, span: Span) -> Read<Slot> {
        let variable = match &entity.meaning {
            Meaning::Variable(variable) => *variable,
            Meaning::Unreadable(cause) => return Err(cause.clone()),
            _ => return Err(undeclared(&[entity.name], span)),
        };
        if !variable.declared.is_const && !self.lasting.contains_key(&ptr::from_ref(variable)) {
            self.start_up(span)?;
        } else if let (false, Some(Err(cause))) = (variable.declared.is_const, &self.start_up) {
            return Err(cause.clone());
        }
        let frame = Frame { scope: entity.scope, locals: Vec::new() };
        self.in_frame(frame, |machine| machine.lasting(variable))
    }

    /// Runs the initializers of all the file's variables, as any of them may change another.
    fn start_up(&mut self, span: Span) -> Read<()> {
        if self.start_up.is_none() {
            self.start_up = Some(Ok(()));
            let unit = self.unit;
            self.start_up = Some(unit.entities.iter().try_for_each(|it| match it.meaning {
                Meaning::Variable(variable) if variable.value.is_none() => Ok(()),
                Meaning::Variable(_) | Meaning::Unreadable(_) => self.global(it, span).map(drop),
                _ => unit.context.spend(1, span),
            }));
        }
        self.start_up.clone().unwrap_or(Ok(()))
    }

    fn lasting(&mut self, variable: &'a Variable<'a>) -> Read<Slot> {
        if let Some(&slot) = self.lasting.get(&ptr::from_ref(variable)) {
            return Ok(slot);
        }
        let slot = self.initial_value(variable)?;
        self.lasting.insert(variable, slot);
        Ok(slot)
    }
}

fn undeclared(path: &[&str], span: Span) -> Box<Stuck> {
    let reason = format!("{} is not defined in this file", quoted(&path.join("::")));
    Box::new(Stuck { span, reason })
}
