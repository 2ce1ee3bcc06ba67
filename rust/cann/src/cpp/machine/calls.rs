//! Calls of the file's own functions, lambdas and constructors.

use std::slice;

use opwright_report::{Span, quoted};

use super::statements::Flow;
use super::{Argument, Frame, Machine, undeclared};
use crate::cpp::heap::Value;
use crate::cpp::syntax::{Declared, Expr, Form, Function, Lambda, Path, Type};
use crate::cpp::token::split_at_commas;
use crate::cpp::unit::{Entity, FunctionText, Meaning};
use crate::cpp::{Kind, Parser, Read, Slot, Token, not_read, stuck};

impl<'m, 'a> Machine<'m, 'a> {
    pub(super) fn call(&mut self, callee: &Expr<'a>, exprs: &[Expr<'a>], span: Span) -> Read<Slot> {
        match callee.form {
            Form::Member(owner, method) => {
                let (owner, arguments) = (self.evaluate(owner)?, self.arguments(exprs)?);
                self.call_method(owner, method, &arguments)
            }
            Form::Name(path) if self.local(path, span)?.is_none() => {
                self.arguments(exprs).and_then(|it| self.call_named(path, &it, callee.span))
            }
            _ => {
                let (closure, arguments) = (self.evaluate(callee)?, self.arguments(exprs)?);
                self.call_closure(closure, &arguments, span)
            }
        }
    }

    fn call_method(
        &mut self,
        owner: Slot,
        method: &'a Token<'a>,
        arguments: &[Argument],
    ) -> Read<Slot> {
        let Value::Object(object) = self.heap[owner] else {
            return self.library_method(owner, method, arguments);
        };
        if Some(owner) == self.this
            && let Some(result) = self.call_own(&[method.text], arguments, method.span, true)?
        {
            return Ok(result);
        }
        match self.api.call(object, method, arguments, &self.heap)? {
            result if result == object => Ok(owner),
            result => self.heap.add(Value::Object(result), method.span),
        }
    }

    fn call_named(&mut self, path: Path<'a>, arguments: &[Argument], span: Span) -> Read<Slot> {
        if let Some(result) = self.call_own(path, arguments, span, false)? {
            return Ok(result);
        } else if let Some(result) = self.library_function(path, arguments, span)? {
            return Ok(result);
        }
        let callee = self.look_up(path, span)?;
        if !self.heap.is_unknown(callee) {
            return self.call_closure(callee, arguments, span);
        }
        // Such as `std::pow(2, 3)`, which can change nothing.
        let is_number = |it: &Argument| matches!(self.heap[it.slot], Value::Number(_));
        if matches!(path, ["std", name] if !name.contains("swap") && *name != "exchange")
            && arguments.iter().all(is_number)
        {
            return Ok(callee);
        }
        // What is left is a type, an inherited method, or something that is not known.
        self.make_named(path, arguments, span).or_else(|_| match (path, self.this) {
            ([text] | ["OpDef", text], Some(this)) => {
                let method = Token { kind: Kind::Word, text, span, follows_space: false };
                let method = self.unit.context.arena.alloc(method);
                self.call_method(this, method, arguments).map_err(|cause| match cause.span {
                    at if at == span => undeclared(path, span),
                    _ => cause,
                })
            }
            _ => Err(undeclared(path, span)),
        })
    }

    /// `None` if the file defines no such function.
    fn call_own(
        &mut self,
        path: Path,
        arguments: &[Argument],
        span: Span,
        is_method: bool,
    ) -> Read<Option<Slot>> {
        let Some((entity, text)) = self.overload(path, self.frame.scope, arguments, span)? else {
            return Ok(None);
        };
        let is_class = |it: &Entity| matches!(it.meaning, Meaning::Class(..));
        let owner = entity.scope.last().filter(|owner| self.unit.called(owner).any(is_class));
        if (is_method && owner.is_none()) || owner == Some(&entity.name) {
            return Ok(None);
        }
        let context = self.unit.context;
        let result = Parser::whole(context, text.result, Parser::declared_type)?;
        let parameters = Parser::whole(context, text.parameters, Parser::parameters)?;
        let function = Function { result, parameters, body: text.body };
        let frame = Frame { scope: entity.scope, locals: Vec::new() };
        self.in_frame(frame, |machine| {
            machine.bind_arguments(&function, arguments, span)?;
            machine.run_body(&function, span).map(Some)
        })
    }

    /// Overloads are told apart by the number of their parameters alone.
    fn overload(
        &self,
        path: Path,
        from: Path,
        arguments: &[Argument],
        span: Span,
    ) -> Read<Option<(&'m Entity<'a>, FunctionText<'a>)>> {
        let fits = |meaning: &Meaning<'a>| {
            let Meaning::Function(text) = meaning else { return false };
            Parser::whole(self.unit.context, text.parameters, Parser::parameters).map_or(
                true,
                |all| {
                    let required = all.iter().filter(|parameter| parameter.value.is_none()).count();
                    (required..=all.len()).contains(&arguments.len())
                },
            )
        };
        Ok(self.unit.find(path, from, span, fits)?.and_then(|entity| match entity.meaning {
            Meaning::Function(text) => Some((entity, text)),
            _ => None,
        }))
    }

    pub(super) fn capture(&mut self, lambda: &'a Lambda<'a>, span: Span) -> Read<Slot> {
        let Lambda { captures, function } = lambda;
        let cost = (captures.len() + function.body.len()) * self.frame.locals.len() / 8;
        self.unit.context.spend(cost, span)?;
        let copies_the_rest = captures.first().is_some_and(|first| first.text == "=");
        let mut captured = self.frame.locals.clone();
        captured.retain(|(name, _)| function.body.iter().any(|token| token.text == *name));
        for (name, slot) in &mut captured {
            let listed = captures.iter().position(|token| token.text == *name);
            if listed.map_or(copies_the_rest, |at| at == 0 || captures[at - 1].text != "&") {
                *slot = self.copy(*slot)?;
            }
        }
        self.heap.add(Value::Closure(function, self.frame.scope, captured), span)
    }

    pub(super) fn call_closure(
        &mut self,
        closure: Slot,
        arguments: &[Argument],
        span: Span,
    ) -> Read<Slot> {
        let Value::Closure(function, scope, locals) = self.heap[closure].clone() else {
            return self.heap.mismatch(closure, "a lambda");
        };
        self.unit.context.spend(locals.len(), span)?;
        self.in_frame(Frame { scope, locals }, |machine| {
            machine.bind_arguments(function, arguments, span)?;
            machine.run_body(function, span)
        })
    }

    /// Runs the constructors of the class and of its bases, up to the API's class `base`.
    pub(super) fn construct_class(
        &mut self,
        name: &'a Token<'a>,
        base: &str,
        arguments: &[Argument],
    ) -> Read<()> {
        let (class, span) = (self.class(name)?, name.span);
        let scope =
            &*self.unit.context.arena.alloc_slice_copy(&[class.scope, &[class.name]].concat());
        let constructor = self.overload(&[class.name], scope, arguments, span)?;
        let (Some((_, text)), Meaning::Class(_, [parent])) = (constructor, &class.meaning) else {
            return stuck(span, format!("{} needs one base and a constructor", quoted(name.text)));
        };
        let context = self.unit.context;
        let parameters = Parser::whole(context, text.parameters, Parser::parameters)?;
        let function =
            Function { result: Declared::plain(Type::Void), parameters, body: text.body };
        self.in_frame(Frame { scope, locals: Vec::new() }, |machine| {
            machine.bind_arguments(&function, arguments, span)?;
            if text.initializers.is_empty() {
                return stuck(text.name.span, "this constructor does not call that of its base");
            }
            for initializer in split_at_commas(text.initializers, Token::nesting) {
                let open = initializer.iter().position(|token| token.nesting() > 0);
                let (path, rest) = initializer.split_at(open.unwrap_or(0));
                match path.last().unwrap_or(text.name) {
                    name if name.text == base => {}
                    name if name.text == *parent => {
                        let exprs = Parser::whole(context, rest, Parser::constructor_arguments)?;
                        let arguments = machine.arguments(exprs)?;
                        machine.nested(span, |it| it.construct_class(name, base, &arguments))?;
                    }
                    other => return not_read(other.span, other.text),
                }
            }
            for (_, field) in machine.unit.fields_of(class, span)? {
                machine.lasting(field)?;
            }
            machine.run_body(&function, span).map(drop)
        })
    }

    /// The class that a name or its alias stands for, in whichever scope.
    fn class(&self, name: &'a Token<'a>) -> Read<&'m Entity<'a>> {
        let mut path = slice::from_ref(&name.text);
        loop {
            let is_type =
                |it: &&Entity| matches!(it.meaning, Meaning::Class(..) | Meaning::Alias(_));
            self.unit.context.spend(1, name.span)?;
            path = match Vec::from_iter(self.unit.called(path[path.len() - 1]).filter(is_type))[..]
            {
                [&Entity { meaning: Meaning::Alias(Type::Named(path)), .. }] => path,
                [class] => return Ok(class),
                [] => return Err(undeclared(path, name.span)),
                _ => {
                    return stuck(
                        name.span,
                        format!("{} has several definitions", quoted(name.text)),
                    );
                }
            };
        }
    }

    fn bind_arguments(
        &mut self,
        function: &Function<'a>,
        arguments: &[Argument],
        span: Span,
    ) -> Read<()> {
        if arguments.len() > function.parameters.len() {
            return stuck(span, "this call has too many arguments");
        }
        for (at, parameter) in function.parameters.iter().enumerate() {
            let slot = match arguments.get(at) {
                Some(argument) => self.pass(parameter.declared, argument.slot)?,
                None if parameter.value.is_some() => self.initial_value(parameter)?,
                None => return stuck(span, "this call has too few arguments"),
            };
            self.bind(parameter, slot)?;
        }
        Ok(())
    }

    fn run_body(&mut self, function: &Function<'a>, span: Span) -> Read<Slot> {
        let key = function.body.as_ptr();
        let body = match self.bodies.get(&key) {
            Some(body) => body,
            None => Parser::whole(self.unit.context, function.body, Parser::block)?,
        };
        self.bodies.insert(key, body);
        match self.run_block(body, span)? {
            Flow::Return(Some(value)) => self.pass(function.result, value),
            _ => self.heap.add(Value::Void, span),
        }
    }
}
