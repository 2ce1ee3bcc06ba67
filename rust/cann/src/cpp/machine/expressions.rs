//! Expressions and their operators.

use std::cmp::Ordering;

use opwright_report::Span;

use super::{Argument, Machine};
use crate::cpp::heap::Value;
use crate::cpp::syntax::{Expr, Form, Type};
use crate::cpp::{Read, Slot, Token, not_read, stuck};
use crate::literal::Number;

impl<'a> Machine<'_, 'a> {
    /// The slot of a variable or item that it names, or else a new one.
    pub(super) fn evaluate(&mut self, expr: &Expr<'a>) -> Read<Slot> {
        self.nested(expr.span, |machine| machine.evaluate_form(&expr.form, expr.span))
    }

    pub(super) fn arguments(&mut self, exprs: &[Expr<'a>]) -> Read<Vec<Argument>> {
        let argument =
            |expr: &Expr<'a>| Ok(Argument { slot: self.evaluate(expr)?, span: expr.span });
        exprs.iter().map(argument).collect()
    }

    fn evaluate_form(&mut self, form: &Form<'a>, span: Span) -> Read<Slot> {
        match *form {
            Form::Number(number) => self.heap.add(Value::Number(number), span),
            Form::Text(text) => self.heap.add(Value::Text(text), span),
            Form::Name(path) => self.look_up(path, span),
            Form::Braces(items) => {
                let items = self.arguments(items)?.iter().map(|item| item.slot).collect();
                self.heap.add(Value::Braces(items), span)
            }
            Form::Make(made, arguments) => {
                self.arguments(arguments).and_then(|arguments| self.make(*made, &arguments, span))
            }
            Form::Call(callee, arguments) => self.call(callee, arguments, span),
            Form::Member(owner, name) => self.evaluate(owner).and_then(|it| self.field(it, name)),
            Form::Index(list, index) => {
                let (list, index) = (self.evaluate(list)?, self.evaluate(index)?);
                self.item(list, index, span)
            }
            Form::Prefix(operator, operand) => {
                self.evaluate(operand).and_then(|operand| self.prefix(operator, operand, span))
            }
            Form::Postfix(operator, operand) => {
                let operand = self.evaluate(operand)?;
                let before = self.copy(operand)?;
                self.prefix(operator, operand, span).map(|_| before)
            }
            Form::Binary(operator @ ("&&" | "||"), left, right) => {
                let left = self.holds(left)?;
                let result = if left == (operator == "||") { left } else { self.holds(right)? };
                self.heap.add(Value::int(result), span)
            }
            Form::Binary(operator, left, right) => {
                let (left, right) = (self.evaluate(left)?, self.evaluate(right)?);
                self.binary(operator, left, right, span)
            }
            Form::Assign(operator, target, value) => {
                let (value, target) = (self.evaluate(value)?, self.evaluate(target)?);
                let value =
                    operator.map_or(Ok(value), |it| self.binary(it, target, value, span))?;
                self.assign(target, value)
            }
            Form::Choice([condition, then, otherwise]) => {
                let chosen = if self.holds(condition)? { then } else { otherwise };
                self.evaluate(chosen)
            }
            Form::Lambda(lambda) => self.capture(lambda, span),
        }
    }

    fn field(&mut self, owner: Slot, name: &'a Token<'a>) -> Read<Slot> {
        if Some(owner) == self.this {
            // A local of the same name must not be found.
            let frame = super::Frame { scope: self.frame.scope, locals: Vec::new() };
            let path = std::slice::from_ref(&name.text);
            return self.in_frame(frame, |machine| machine.look_up(path, name.span));
        }
        let fields = self.heap.fields(owner)?;
        self.unit.context.spend(fields.len(), name.span)?;
        match fields.iter().find(|(field, _)| *field == name.text) {
            Some(&(_, slot)) => Ok(slot),
            None => not_read(name.span, name.text),
        }
    }

    fn prefix(&mut self, operator: &str, operand: Slot, span: Span) -> Read<Slot> {
        let value = match (operator, &self.heap[operand]) {
            ("&", _) => Value::Pointer(operand),
            ("*", &Value::Pointer(target)) => return Ok(target),
            ("*", &Value::Iterator(list, at)) => return self.item_at(list, at, span),
            ("*", _) => return self.heap.mismatch(operand, "a pointer"),
            ("!", _) => Value::int(!self.heap.is_true(operand)?),
            ("++" | "--", _) => {
                let one = self.heap.add(Value::int(1), span)?;
                let next = self.binary(&operator[..1], operand, one, span)?;
                return self.assign(operand, next);
            }
            _ => {
                let sign = self.heap.add(Value::int(if operator == "-" { -1 } else { 1 }), span)?;
                return self.binary("*", sign, operand, span);
            }
        };
        self.heap.add(value, span)
    }

    fn binary(&mut self, operator: &str, left: Slot, right: Slot, span: Span) -> Read<Slot> {
        let value = match (operator, &self.heap[left], &self.heap[right]) {
            (_, unknown @ Value::Unknown(_), _) | (_, _, unknown @ Value::Unknown(_)) => {
                unknown.clone()
            }
            ("==", ..) => Value::int(self.compare(left, right)?.is_eq()),
            ("!=", ..) => Value::int(self.compare(left, right)?.is_ne()),
            ("<", ..) => Value::int(self.compare(left, right)?.is_lt()),
            ("<=", ..) => Value::int(self.compare(left, right)?.is_le()),
            (">", ..) => Value::int(self.compare(left, right)?.is_gt()),
            (">=", ..) => Value::int(self.compare(left, right)?.is_ge()),
            ("+", Value::Text(_), _) => {
                let joined = [self.heap.text(left)?, self.heap.text(right)?].concat();
                Value::Text(self.unit.context.arena.alloc_str(&joined))
            }
            ("+", &Value::Iterator(list, at), _) => {
                Value::Iterator(list, at.saturating_add(self.heap.count(right)?))
            }
            _ => {
                let (left, right) = (self.heap.number(left)?, self.heap.number(right)?);
                let result = left.apply(operator.as_bytes()[0], right);
                Value::Number(result.map_or_else(|| not_read(span, operator), Ok)?)
            }
        };
        self.heap.add(value, span)
    }

    pub(super) fn compare(&self, left: Slot, right: Slot) -> Read<Ordering> {
        let order = match (&self.heap[left], &self.heap[right]) {
            (Value::Text(_), _) => Some(self.heap.text(left)?.cmp(self.heap.text(right)?)),
            (Value::Iterator(list, left), Value::Iterator(same, right)) if list == same => {
                Some(left.cmp(right))
            }
            _ => match (self.heap.number(left)?, self.heap.number(right)?) {
                (Number::Int(left), Number::Int(right)) => Some(left.cmp(&right)),
                (left, right) => left.to_f64().partial_cmp(&right.to_f64()),
            },
        };
        order.map_or_else(|| stuck(self.heap.span(left), "this is not a number"), Ok)
    }

    /// The value becomes one of the type that the target has.
    pub(super) fn assign(&mut self, target: Slot, value: Slot) -> Read<Slot> {
        let wanted = match self.heap[target] {
            Value::Number(Number::Int(_)) => Type::Number(&["int64_t"]),
            Value::Number(Number::Float(_)) => Type::Number(&["double"]),
            Value::Text(_) => Type::Text,
            Value::List(item, _) => Type::List(item, None),
            _ if self.heap.is_unknown(target) || matches!(self.heap[value], Value::Braces(_)) => {
                return self.heap.mismatch(target, "something that braces can be assigned to");
            }
            _ => Type::Auto,
        };
        let value = self.convert(wanted, value)?;
        self.heap.overwrite(target, value);
        Ok(target)
    }
}
