//! Types, variables and parameters.

use super::Parser;
use crate::cpp::syntax::{Binding, Declared, Expr, Form, Path, Type, Variable};
use crate::cpp::{Kind, Read};
use crate::limits::MAX_EXPRESSION_DEPTH;
use crate::literal::is_number_type;

/// Words that start a statement or an expression, and so name no type.
const KEYWORDS: [&str; 7] = ["return", "throw", "new", "delete", "goto", "else", "sizeof"];

impl<'a> Parser<'a> {
    /// `T a = 1, &b{c}`, without its semicolon.
    pub fn variables(&mut self) -> Read<&'a [Variable<'a>]> {
        let declared = self.specifiers()?;
        let mut variables = Vec::new();
        while variables.is_empty() || self.eat(",") {
            let mut variable = self.declarator(declared)?;
            variable.value = self.initializer(variable.declared.base)?;
            variables.push(variable);
        }
        Ok(self.context.arena.alloc_slice_copy(&variables))
    }

    /// The name of the variable or function that is declared next, if one is.
    pub fn declared_name(&self) -> Option<Binding<'a>> {
        let variable = self.clone().variable().ok()?;
        Some(variable.binding).filter(|binding| !matches!(binding, Binding::Whole("")))
    }

    /// With their parentheses.
    pub fn parameters(&mut self) -> Read<&'a [Variable<'a>]> {
        self.expect("(")?;
        if self.peek_at(1) == ")" {
            self.eat("void");
        }
        self.list(")", |parser| {
            let mut parameter = parser.variable()?;
            // An array is passed as its address.
            parameter.declared.is_reference |= parser.tokens[parser.at - 1].text == "]";
            parameter.value = parser.initializer(parameter.declared.base)?;
            Ok(parameter)
        })
    }

    pub fn declared_type(&mut self) -> Read<Declared<'a>> {
        self.specifiers().map(|declared| self.indirections(declared))
    }

    /// A type and a name, which may be left out.
    pub(super) fn variable(&mut self) -> Read<Variable<'a>> {
        let declared = self.specifiers()?;
        self.declarator(declared)
    }

    fn declarator(&mut self, declared: Declared<'a>) -> Read<Variable<'a>> {
        let mut declared = self.indirections(declared);
        let span = self.here();
        let binding = if matches!(declared.base, Type::Auto) && self.eat("[") {
            Binding::Parts(self.list("]", |parser| Ok(parser.word()?.text))?)
        } else {
            Binding::Whole(if self.next_is(Kind::Word) { self.word()?.text } else { "" })
        };
        declared.base = self.array_of(declared.base)?;
        Ok(Variable { declared, binding, value: None, span })
    }

    fn array_of(&mut self, item: Type<'a>) -> Read<Type<'a>> {
        if !self.eat("[") {
            return Ok(item);
        }
        let length = if self.peek() == "]" { None } else { Some(self.expression()?) };
        self.expect("]")?;
        Ok(match self.nested(|parser| parser.array_of(item))? {
            Type::Number(["char"]) => Type::Text,
            item => Type::List(self.keep(item), length.map(|length| self.keep(length))),
        })
    }

    fn initializer(&mut self, base: Type<'a>) -> Read<Option<Expr<'a>>> {
        let start = self.at;
        let form = match self.peek() {
            "=" => return self.expect("=").and_then(|()| self.expression()).map(Some),
            "{" | "(" => Form::Make(self.keep(base), self.constructor_arguments()?),
            _ => return Ok(None),
        };
        Ok(Some(Expr { form, span: self.span_from(start) }))
    }

    fn specifiers(&mut self) -> Read<Declared<'a>> {
        let mut declared = Declared::plain(Type::Auto);
        self.qualifiers(&mut declared);
        declared.base = self.nested(Self::base_type)?;
        self.qualifiers(&mut declared);
        Ok(declared)
    }

    fn qualifiers(&mut self, declared: &mut Declared) {
        loop {
            match self.peek() {
                "const" | "constexpr" => declared.is_const = true,
                "static" => declared.is_static = true,
                "inline" | "explicit" | "virtual" | "typename" => {}
                // `[[maybe_unused]]`
                "[" if self.peek_at(1) == "[" && self.brackets("[").is_ok() => continue,
                _ => return,
            }
            self.at += 1;
        }
    }

    fn indirections(&mut self, mut declared: Declared<'a>) -> Declared<'a> {
        while self.eat("*") {
            let is_text = matches!(declared.base, Type::Number(["char"]));
            declared.base = if is_text { Type::Text } else { Type::Pointer };
            self.qualifiers(&mut declared);
        }
        declared.is_reference = self.eat("&") || self.eat("&&");
        declared
    }

    pub(super) fn base_type(&mut self) -> Read<Type<'a>> {
        if KEYWORDS.contains(&self.peek()) {
            return self.unexpected();
        }
        let path = self.path()?;
        Ok(self.library_type(path)?.unwrap_or(Type::Named(path)))
    }

    /// Takes the rest of the type, if `path` starts one of the language or its library.
    pub(super) fn library_type(&mut self, path: Path<'a>) -> Read<Option<Type<'a>>> {
        let ([name] | ["std" | "ge", name]) = *path else { return Ok(None) };
        let has_arguments = self.peek() == "<";
        Ok(Some(match name {
            "auto" => Type::Auto,
            "void" => Type::Void,
            "string" | "string_view" | "AscendString" => Type::Text,
            "vector" | "initializer_list" | "array" if has_arguments => {
                self.expect("<")?;
                let item = self.declared_type()?.base;
                let has_length = name == "array" && self.eat(",");
                let length = has_length.then(|| self.template_argument()).transpose()?;
                self.expect(">")?;
                Type::List(self.keep(item), length.map(|length| self.keep(length)))
            }
            "vector" | "array" if path.len() == 2 => Type::List(&Type::Auto, None),
            "pair" | "map" if has_arguments => {
                self.expect("<")?;
                let parts = self.list(">", |parser| Ok(parser.declared_type()?.base))?;
                let Ok(parts) = parts.try_into() else { return self.unexpected() };
                if name == "map" { Type::Map(parts) } else { Type::Pair(parts) }
            }
            _ if is_number_type(name) => {
                let mut words = vec![name];
                // `unsigned long long int` is the longest.
                while words.len() < 4 && is_number_type(self.peek()) {
                    words.push(self.word()?.text);
                }
                Type::Number(self.context.arena.alloc_slice_copy(&words))
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn path(&mut self) -> Read<Path<'a>> {
        self.eat("::");
        let mut path = vec![self.word()?.text];
        while path.len() < MAX_EXPRESSION_DEPTH && self.eat("::") {
            path.push(self.word()?.text);
        }
        Ok(self.context.arena.alloc_slice_copy(&path))
    }
}
