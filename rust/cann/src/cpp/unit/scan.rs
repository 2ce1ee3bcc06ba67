//! Cuts the text of a namespace or class into declarations, by its brackets alone. So a declaration
//! that is not understood costs no other.

use super::{FunctionText, Meaning, Unit};
use crate::cpp::syntax::{Binding, Declared, Expr, Form, Path, Type, Variable};
use crate::cpp::token::split_at_commas;
use crate::cpp::{Kind, Parser, Read, Token, closer_of, span_of, stuck};
use crate::limits::MAX_EXPRESSION_DEPTH;
use crate::literal::Number;

type Tokens<'a> = &'a [Token<'a>];

impl<'a> Unit<'a> {
    pub(super) fn scan(&mut self, mut rest: Tokens<'a>, scope: Path<'a>, depth: usize) -> Read<()> {
        if depth.max(scope.len()) > MAX_EXPRESSION_DEPTH {
            return stuck(span_of(rest), "scopes are nested too deeply");
        }
        while let Some(first) = rest.first() {
            let length = match first.text {
                _ if first.kind == Kind::Unsure => 1,
                "public" | "protected" | "private" | ":" | ";" => 1,
                "template" => self.template_head(rest),
                _ => {
                    let length = declaration_length(rest);
                    self.declaration(&rest[..length], scope, depth)?;
                    length
                }
            };
            rest = &rest[length..];
        }
        Ok(())
    }

    /// Its length.
    fn template_head(&mut self, tokens: Tokens<'a>) -> usize {
        let length = tokens.iter().position(|it| it.text == ">").map_or(tokens.len(), |at| at + 1);
        let pairs = tokens[..length].windows(2);
        let parameters = pairs.filter(|pair| matches!(pair[0].text, "typename" | "class"));
        self.template_parameters.extend(parameters.map(|pair| pair[1].text));
        length
    }

    fn declaration(&mut self, tokens: Tokens<'a>, scope: Path<'a>, depth: usize) -> Read<()> {
        let open = tokens.iter().position(|token| token.text == "{").unwrap_or(tokens.len());
        let (head, block) = tokens.split_at(open);
        let inner = block.get(1..closer_of(block).unwrap_or(block.len())).unwrap_or_default();
        match Vec::from_iter(head.iter().take(3).map(|token| token.text))[..] {
            ["namespace", ..] => {
                let names = head[1..].iter().filter_map(Token::word);
                return self.scan(inner, self.within(scope, names), depth + 1);
            }
            ["extern", "\"C\""] => return self.scan(inner, scope, depth + 1),
            ["class" | "struct", name, ..] if !block.is_empty() => {
                let list = head.iter().position(|token| token.text == ":").map(|at| &head[at..]);
                let bases = split_at_commas(list.unwrap_or_default(), Token::nesting);
                let bases = self.within(&[], bases.filter_map(|base| Some(base.last()?.text)));
                self.opened.extend(bases);
                self.declare(name, scope, Meaning::Class(&head[1], bases));
                return self.scan(inner, self.within(scope, [name]), depth + 1);
            }
            ["enum", "class" | "struct", name] => self.enumeration(name, inner, scope),
            ["enum"] | ["enum", ":", _] => self.enumerators(inner, scope),
            ["enum", name, ..] => {
                self.opened.insert(name);
                self.enumeration(name, inner, scope);
            }
            ["using", name, "="] => {
                let aliased = Parser::whole(self.context, &tokens[3..], Parser::declared_type);
                let alias = |aliased: Declared<'a>| Meaning::Alias(aliased.base);
                let aliased = aliased.ok().filter(|aliased| !aliased.is_reference);
                aliased.into_iter().for_each(|it| self.declare(name, scope, alias(it)));
            }
            ["using" | "typedef" | "extern" | "friend" | "class" | "struct", ..] => {}
            _ => match function(tokens) {
                Some((qualifiers, text)) => {
                    let scope = self.within(scope, qualifiers.iter().filter_map(Token::word));
                    self.declare(text.name.text, scope, Meaning::Function(text));
                }
                None => self.variables(tokens, scope),
            },
        }
        Ok(())
    }

    fn variables(&mut self, tokens: Tokens<'a>, scope: Path<'a>) {
        let Some(Binding::Whole(first)) = Parser::new(self.context, tokens).declared_name() else {
            return;
        };
        if self.is_prototype(tokens) {
            return;
        }
        match Parser::whole(self.context, tokens, Parser::variables) {
            Ok(variables) => variables.iter().for_each(|variable| {
                // Such a member of a class gets its value somewhere else.
                let Declared { is_static, is_const, .. } = variable.declared;
                let is_defined = variable.value.is_some() || !(is_static && is_const);
                if let (Binding::Whole(name), true) = (variable.binding, is_defined) {
                    self.declare(name, scope, Meaning::Variable(variable));
                }
            }),
            Err(cause) => self.declare(first, scope, Meaning::Unreadable(cause)),
        }
    }

    /// Whether it declares a function. In `T f(a)`, `a` is taken for a value, and not for a type.
    fn is_prototype(&self, tokens: Tokens<'a>) -> bool {
        let open = tokens.iter().position(|it| matches!(it.text, "(" | "=" | "{" | "operator"));
        let rest = &tokens[open.unwrap_or(tokens.len())..];
        let is_value = |it: &Variable| {
            matches!((it.binding, it.declared.base), (Binding::Whole(""), Type::Named(_)))
                && !(it.declared.is_reference || it.declared.is_const)
        };
        let parameters = Parser::new(self.context, rest).parameters();
        rest.first().is_some_and(|first| first.text == "operator")
            || parameters.is_ok_and(|all| !all.iter().any(|it| is_value(it) || is_call(it)))
    }

    fn enumeration(&mut self, name: &'a str, members: Tokens<'a>, scope: Path<'a>) {
        self.declare(name, scope, Meaning::Alias(Type::Number(&[])));
        self.enumerators(members, self.within(scope, [name]));
    }

    /// Each is a constant. One without a value counts on from the last that has one.
    fn enumerators(&mut self, members: Tokens<'a>, scope: Path<'a>) {
        let arena = &self.context.arena;
        let int = |value, span| Expr { form: Form::Number(Number::Int(value)), span };
        let (mut base, mut offset) = (int(0, span_of(members)), 0);
        for member in split_at_commas(members, Token::nesting).filter(|it| !it.is_empty()) {
            match member {
                [_] => {}
                [_, equals, value @ ..] if equals.text == "=" => {
                    let value = Parser::whole(self.context, value, Parser::expression);
                    let Ok(value) = value else { return };
                    (base, offset) = (value, 0);
                }
                _ => return,
            }
            let Token { text: name, span, .. } = member[0];
            let form = Form::Binary("+", arena.alloc(base), arena.alloc(int(offset, span)));
            let declared =
                Declared { is_const: true, is_static: true, ..Declared::plain(Type::Auto) };
            let value = Some(Expr { form, span });
            let variable =
                arena.alloc(Variable { declared, binding: Binding::Whole(name), value, span });
            self.declare(name, scope, Meaning::Variable(variable));
            offset += 1;
        }
    }

    fn within(&self, scope: Path<'a>, names: impl IntoIterator<Item = &'a str>) -> Path<'a> {
        self.context.arena.alloc_slice_copy(&Vec::from_iter(scope.iter().copied().chain(names)))
    }
}

/// Up to its semicolon, or to the end of its body. At least 1.
fn declaration_length(tokens: &[Token]) -> usize {
    let has_body = matches!(tokens[0].text, "namespace" | "extern");
    let (mut at, mut has_parentheses, mut has_value, mut has_colon) = (0, false, false, false);
    while let Some(token) = tokens.get(at) {
        let group = if token.nesting() > 0 { closer_of(&tokens[at..]) } else { Some(0) };
        let end = group.map_or(tokens.len(), |closer| at + closer + 1);
        match token.text {
            ";" => return at,
            // A macro before it needs no semicolon.
            "namespace" | "class" | "struct" | "template" | "static" | "const" | "constexpr"
                if at > 0 && tokens[at - 1].text == ")" && is_macro(&tokens[0]) =>
            {
                return at;
            }
            "(" => has_parentheses = true,
            "=" => has_value |= at == 0 || tokens[at - 1].text != "operator",
            ":" => has_colon = true,
            "{" if has_colon && at > 0 && tokens[at - 1].kind == Kind::Word => {}
            "{" if has_body || (has_parentheses && !has_value) => return end,
            _ => {}
        }
        at = end;
    }
    at
}

fn is_macro(token: &Token) -> bool {
    token.kind == Kind::Word && !token.text.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// Such as `size()`, which reads as a type with an initializer.
fn is_call(parameter: &Variable) -> bool {
    matches!(parameter.value, Some(Expr { form: Form::Make(..), .. }))
}

/// The qualifiers of its name, and its parts. `None` if it is no function with a body.
fn function<'a>(tokens: Tokens<'a>) -> Option<(Tokens<'a>, FunctionText<'a>)> {
    let mut depth = 0;
    let body_at = tokens.iter().rposition(|token| {
        depth += token.nesting();
        depth == 0
    })?;
    let (head, body) = tokens.split_at(body_at);
    let open = head.iter().position(|it| matches!(it.text, "(" | "=")).filter(|&at| at > 0)?;
    if body[0].text != "{" || head[open].text != "(" {
        return None;
    }
    let (parameters, rest) = head[open..].split_at(closer_of(&head[open..])? + 1);
    let colon = rest.iter().position(|token| token.text == ":");
    let initializers = colon.map_or(&[][..], |colon| &rest[colon + 1..]);
    let (name, mut result) = head[..open].split_last()?;
    if let ([.., last, _], true) = (parameters, name.text.starts_with("IMPLEMT_")) {
        // `IMPLEMT_INFERFUNC(Op, name)`
        return Some((
            &[],
            FunctionText { result, name: last, parameters: &[], initializers, body },
        ));
    }
    while let [before @ .., _, separator] = result
        && separator.text == "::"
    {
        result = before;
    }
    if result.last().is_some_and(|last| last.text == "~") {
        return None;
    }
    let qualifiers = &head[result.len()..open - 1];
    let arrow = rest.iter().position(|token| token.text == "->");
    let result = arrow.map_or(result, |arrow| &rest[arrow + 1..]);
    Some((qualifiers, FunctionText { result, name, parameters, initializers, body }))
}
