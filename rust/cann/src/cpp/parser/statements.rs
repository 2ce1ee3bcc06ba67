//! Statements.

use super::Parser;
use crate::cpp::Read;
use crate::cpp::syntax::{Expr, Form, Statement};
use crate::literal::Number;

const NOTHING: Statement = Statement::Block(&[]);

impl<'a> Parser<'a> {
    pub fn block(&mut self) -> Read<&'a [Statement<'a>]> {
        self.expect("{")?;
        let mut statements = Vec::new();
        while !self.eat("}") {
            statements.push(*self.statement()?);
        }
        Ok(self.context.arena.alloc_slice_copy(&statements))
    }

    fn statement(&mut self) -> Read<&'a Statement<'a>> {
        let statement = self.nested(|parser| {
            Ok(if parser.peek() == "{" {
                Statement::Block(parser.block()?)
            } else if parser.eat("if") {
                parser.eat("constexpr");
                let (condition, then) = (parser.condition()?, parser.statement()?);
                let otherwise = if parser.eat("else") { parser.statement()? } else { &NOTHING };
                Statement::If { condition, then, otherwise }
            } else if parser.eat("while") {
                let (condition, body) = (parser.condition()?, parser.statement()?);
                Statement::While { condition, body, step: &NOTHING }
            } else if parser.eat("do") {
                parser.do_loop()?
            } else if parser.eat("for") {
                parser.for_loop()?
            } else if parser.eat("switch") {
                Statement::Switch { subject: parser.condition()?, body: parser.block()? }
            } else if parser.eat("default") {
                parser.expect(":").map(|()| Statement::Case(None))?
            } else if parser.eat("case") {
                let value = parser.expression()?;
                parser.expect(":").map(|()| Statement::Case(Some(value)))?
            } else {
                parser.simple_statement(";")?
            })
        })?;
        Ok(self.keep(statement))
    }

    fn simple_statement(&mut self, end: &str) -> Read<Statement<'a>> {
        let statement = if self.peek() == end {
            NOTHING
        } else if self.eat("break") {
            Statement::Break
        } else if self.eat("continue") {
            Statement::Continue
        } else if self.eat("return") {
            Statement::Return((self.peek() != end).then(|| self.expression()).transpose()?)
        } else if self.eat("static_assert") {
            self.brackets("(").map(|_| NOTHING)?
        } else if self.eat("using") {
            // The unit has taken note of it.
            self.expect("namespace").and_then(|()| self.path()).map(|_| NOTHING)?
        } else if self.declared_name().is_some() {
            Statement::Variables(self.variables()?)
        } else {
            Statement::Expr(self.expression()?)
        };
        self.expect(end).map(|()| statement)
    }

    fn condition(&mut self) -> Read<Expr<'a>> {
        self.expect("(")?;
        let condition = self.expression()?;
        self.expect(")").map(|()| condition)
    }

    /// It is an endless loop, whose step tests the condition.
    fn do_loop(&mut self) -> Read<Statement<'a>> {
        let body = self.statement()?;
        self.expect("while")?;
        let condition = self.condition()?;
        self.expect(";")?;
        let step = Statement::If { condition, then: &NOTHING, otherwise: &Statement::Break };
        let condition = Expr { form: Form::Number(Number::Int(1)), ..condition };
        Ok(Statement::While { condition, body, step: self.keep(step) })
    }

    fn for_loop(&mut self) -> Read<Statement<'a>> {
        self.expect("(")?;
        let item = self.attempt(|parser| {
            let item = parser.variable()?;
            parser.expect(":").map(|()| parser.keep(item))
        });
        if let Some(item) = item {
            let range = self.expression()?;
            self.expect(")")?;
            return Ok(Statement::ForEach { item, range, body: self.statement()? });
        }
        let (start, condition) = (self.simple_statement(";")?, self.expression()?);
        self.expect(";")?;
        let step = self.list(")", |parser| parser.expression().map(Statement::Expr))?;
        let (step, body) = (self.keep(Statement::Block(step)), self.statement()?);
        Ok(Statement::Block(self.keep([start, Statement::While { condition, body, step }])))
    }
}
