//! Statements.

use opwright_report::Span;

use super::Machine;
use crate::cpp::heap::Value;
use crate::cpp::syntax::{Binding, Expr, Statement, Variable};
use crate::cpp::{Read, Slot, stuck};

/// How a statement ends.
#[derive(Clone, Copy)]
pub(super) enum Flow {
    Next,
    Break,
    Continue,
    Return(Option<Slot>),
}

impl<'a> Machine<'_, 'a> {
    /// `span` is that of the call which it runs for.
    pub(super) fn run_block(&mut self, statements: &'a [Statement<'a>], span: Span) -> Read<Flow> {
        let (outer, mut flow) = (self.frame.locals.len(), Flow::Next);
        for statement in statements {
            flow = self.nested(span, |machine| machine.run(statement, span))?;
            if !matches!(flow, Flow::Next) {
                break;
            }
        }
        self.frame.locals.truncate(outer);
        Ok(flow)
    }

    fn run_alone(&mut self, statement: &'a Statement<'a>, span: Span) -> Read<Flow> {
        self.run_block(std::slice::from_ref(statement), span)
    }

    fn run(&mut self, statement: &'a Statement<'a>, span: Span) -> Read<Flow> {
        match statement {
            Statement::Expr(expr) => {
                let result = self.evaluate(expr)?;
                // It may be a macro that does anything.
                if let Value::Unknown(cause) = &self.heap[result] {
                    return Err(cause.clone());
                }
            }
            Statement::Variables(variables) => {
                for variable in *variables {
                    let slot = match variable.declared.is_static {
                        true => self.lasting(variable)?,
                        false => self.initial_value(variable)?,
                    };
                    self.bind(variable, slot)?;
                }
            }
            Statement::Block(statements) => return self.run_block(statements, span),
            Statement::If { condition, then, otherwise } => {
                let branch = if self.holds(condition)? { then } else { otherwise };
                return self.run_alone(branch, span);
            }
            Statement::While { condition, body, step } => {
                while self.holds(condition)? {
                    let flow = match self.run_alone(body, span)? {
                        Flow::Next | Flow::Continue => self.run_alone(step, span)?,
                        flow => flow,
                    };
                    match flow {
                        Flow::Break => break,
                        Flow::Next | Flow::Continue => {}
                        flow => return Ok(flow),
                    }
                }
            }
            Statement::ForEach { item, range, body } => return self.for_each(item, range, body),
            Statement::Switch { subject, body } => return self.switch(subject, body),
            Statement::Case(_) => {}
            Statement::Return(value) => {
                let value = value.as_ref().map(|value| self.evaluate(value));
                return value.transpose().map(Flow::Return);
            }
            Statement::Break => return Ok(Flow::Break),
            Statement::Continue => return Ok(Flow::Continue),
        }
        Ok(Flow::Next)
    }

    fn for_each(
        &mut self,
        item: &Variable<'a>,
        range: &Expr<'a>,
        body: &'a Statement<'a>,
    ) -> Read<Flow> {
        let (list, outer) = (self.evaluate(range)?, self.frame.locals.len());
        for at in 0.. {
            let Some(&slot) = self.heap.contents(list)?.get(at) else { break };
            let slot = self.pass(item.declared, slot)?;
            self.bind(item, slot)?;
            let flow = self.run_alone(body, range.span)?;
            self.frame.locals.truncate(outer);
            match flow {
                Flow::Break => break,
                Flow::Next | Flow::Continue => {}
                flow => return Ok(flow),
            }
        }
        Ok(Flow::Next)
    }

    fn switch(&mut self, subject: &Expr<'a>, body: &'a [Statement<'a>]) -> Read<Flow> {
        let (found, mut start) = (self.evaluate(subject)?, body.len());
        self.unit.context.spend(body.len(), subject.span)?;
        for (at, statement) in body.iter().enumerate() {
            match statement {
                Statement::Case(None) => start = at,
                Statement::Case(Some(value)) => {
                    let value = self.evaluate(value)?;
                    if self.heap.number(value)? == self.heap.number(found)? {
                        start = at;
                        break;
                    }
                }
                _ => {}
            }
        }
        let flow = self.run_block(&body[start..], subject.span)?;
        Ok(if let Flow::Break = flow { Flow::Next } else { flow })
    }

    pub(super) fn holds(&mut self, condition: &Expr<'a>) -> Read<bool> {
        self.evaluate(condition).and_then(|slot| self.heap.is_true(slot))
    }

    pub(super) fn initial_value(&mut self, variable: &Variable<'a>) -> Read<Slot> {
        match &variable.value {
            Some(value) => self.evaluate(value).and_then(|slot| self.pass(variable.declared, slot)),
            None => self.make(variable.declared.base, &[], variable.span),
        }
    }

    pub(super) fn bind(&mut self, variable: &Variable<'a>, slot: Slot) -> Read<()> {
        match variable.binding {
            Binding::Whole(name) => self.frame.locals.push((name, slot)),
            Binding::Parts(names) => {
                self.unit.context.spend(names.len(), variable.span)?;
                let fields = self.heap.fields(slot)?;
                if fields.len() != names.len() {
                    return stuck(variable.span, "these are not as many names as there are parts");
                }
                self.frame.locals.extend(names.iter().zip(fields).map(|(&name, it)| (name, it.1)));
            }
        }
        Ok(())
    }
}
