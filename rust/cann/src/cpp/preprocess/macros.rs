//! Macros, and their expansion.

use std::rc::Rc;

use foldhash::HashMap;
use opwright_report::Span;

use crate::cpp::token::{split_at_commas, tokens_of};
use crate::cpp::{Context, Kind, Read, Token, span_of, stuck};
use crate::limits::MAX_EXPRESSION_DEPTH;

pub(super) struct Macros<'a> {
    context: &'a Context,
    defined: HashMap<&'a str, Rc<Macro<'a>>>,
    /// Those being expanded, which do not expand within themselves.
    active: Vec<&'a str>,
}

struct Macro<'a> {
    parameters: Option<Vec<Parameter<'a>>>,
    /// `None` if the build decides between two.
    body: Option<Vec<Token<'a>>>,
    /// Whether it is defined in every build.
    is_certain: bool,
}

struct Parameter<'a> {
    name: &'a str,
    takes_the_rest: bool,
}

/// The name of a parameter, and what it is given.
type Argument<'t, 'a> = (&'a str, &'t [Token<'a>]);

impl<'a> Macros<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { context, defined: HashMap::default(), active: Vec::new() }
    }

    pub fn is_certain(&self, name: &str) -> bool {
        self.defined.get(name).is_some_and(|found| found.is_certain)
    }

    pub fn contains(&self, name: &str) -> bool {
        self.defined.contains_key(name)
    }

    /// `rest` is what follows the name.
    pub fn define(&mut self, name: &'a str, rest: &[Token<'a>], is_certain: bool) {
        let takes_arguments = rest.first().is_some_and(|it| it.text == "(" && !it.follows_space);
        let closer = rest.iter().position(|token| token.text == ")").filter(|_| takes_arguments);
        let (head, body) = rest.split_at(closer.map_or(0, |closer| closer + 1));
        let written = head.get(1..closer.unwrap_or(0)).filter(|written| !written.is_empty());
        let parameter = |tokens: &[Token<'a>]| Parameter {
            name: tokens.first().and_then(Token::word).unwrap_or("__VA_ARGS__"),
            takes_the_rest: tokens.iter().any(|token| token.text == ".."),
        };
        let each = written.into_iter().flat_map(|written| written.split(|it| it.text == ","));
        let parameters = closer.map(|_| each.map(parameter).collect());
        let body = (is_certain || !self.contains(name)).then(|| body.to_vec());
        self.defined.insert(name, Rc::new(Macro { parameters, body, is_certain }));
    }

    pub fn undefine(&mut self, name: &'a str, is_certain: bool) {
        if self.defined.remove(name).is_some() && !is_certain {
            self.defined.insert(name, Rc::new(Macro { parameters: None, body: None, is_certain }));
        }
    }

    pub fn expand(&mut self, mut tokens: &[Token<'a>], out: &mut Vec<Token<'a>>) -> Read<()> {
        while let Some(&token) = tokens.split_off_first() {
            let found = token.word().and_then(|word| self.defined.get(word));
            let Some(found) = found.filter(|_| !self.active.contains(&token.text)).cloned() else {
                out.push(token);
                continue;
            };
            let Some(body) = &found.body else {
                out.push(Token { kind: Kind::Unsure, ..token });
                continue;
            };
            let arguments = match &found.parameters {
                None => Some(Vec::new()),
                Some(parameters) => self.take_arguments(parameters, &mut tokens)?,
            };
            match arguments {
                Some(arguments) => {
                    let text = self.substitute(body, &arguments, token.span)?;
                    self.expand_within(token.text, &text, token.span, out)?;
                }
                None => out.push(token),
            }
        }
        Ok(())
    }

    fn expand_within(
        &mut self,
        name: &'a str,
        tokens: &[Token<'a>],
        span: Span,
        out: &mut Vec<Token<'a>>,
    ) -> Read<()> {
        self.context.spend(1 + tokens.len(), span)?;
        if self.active.len() == MAX_EXPRESSION_DEPTH {
            return stuck(span, "macros are nested too deeply");
        }
        self.active.push(name);
        self.expand(tokens, out)?;
        self.active.pop();
        Ok(())
    }

    /// `None` if `tokens` do not start with a call.
    fn take_arguments<'t>(
        &self,
        parameters: &[Parameter<'a>],
        tokens: &mut &'t [Token<'a>],
    ) -> Read<Option<Vec<Argument<'t, 'a>>>> {
        let Some(open) = tokens.first().filter(|first| first.text == "(") else { return Ok(None) };
        // Braces do not protect a comma from the preprocessor.
        let nesting =
            |token: &Token| isize::from(token.text == "(") - isize::from(token.text == ")");
        let mut depth = 0;
        let closer = tokens.iter().position(|token| {
            depth += nesting(token);
            depth == 0
        });
        self.context.spend(closer.unwrap_or(tokens.len()) + parameters.len(), open.span)?;
        let Some(closer) = closer else { return Ok(None) };
        let mut inner = &tokens[1..closer];
        *tokens = &tokens[closer + 1..];
        let arguments = parameters.iter().map(|&Parameter { name, takes_the_rest }| {
            let next = split_at_commas(inner, nesting).next().unwrap_or_default();
            let argument = if takes_the_rest { inner } else { next };
            inner = inner.get(argument.len() + 1..).unwrap_or_default();
            (name, argument)
        });
        Ok(Some(arguments.collect()))
    }

    /// The body with the arguments in place. Its own tokens get the span of the macro's use.
    fn substitute(
        &mut self,
        body: &[Token<'a>],
        arguments: &[Argument<'_, 'a>],
        span: Span,
    ) -> Read<Vec<Token<'a>>> {
        self.context.spend(body.len() * (1 + arguments.len()), span)?;
        let text_at = |at: Option<usize>| at.and_then(|at| body.get(at)).map(|token| token.text);
        let (mut out, mut left_start) = (Vec::new(), 0);
        for (at, token) in body.iter().enumerate().filter(|(_, it)| !matches!(it.text, "#" | "##"))
        {
            let (before, after) = (text_at(at.checked_sub(1)), text_at(Some(at + 1)));
            let start = out.len();
            match arguments.iter().find(|(name, _)| *name == token.text) {
                None => out.push(Token { span, ..*token }),
                Some((_, argument)) if before == Some("#") => out.push(self.quote(argument, span)?),
                Some((_, argument)) if before == Some("##") || after == Some("##") => {
                    self.context.spend(argument.len(), span)?;
                    out.extend_from_slice(argument);
                }
                Some((_, argument)) => self.expand_within("", argument, span, &mut out)?,
            }
            if before != Some("##") {
                left_start = start;
            } else if left_start < start && start < out.len() {
                let joined = [out[start - 1].text, out[start].text].concat();
                self.context.spend(joined.len(), span)?;
                let pasted = tokens_of(self.context.arena.alloc_str(&joined).as_bytes());
                out.splice(start - 1..=start, pasted.into_iter().map(|it| Token { span, ..it }));
            }
        }
        Ok(out)
    }

    fn quote(&self, argument: &[Token], use_span: Span) -> Read<Token<'a>> {
        let mut text = String::new();
        for token in argument {
            text.extend((token.follows_space && !text.is_empty()).then_some(' '));
            text += token.text;
            self.context.spend(token.text.len(), use_span)?;
        }
        let text = format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
        let span = if argument.is_empty() { use_span } else { span_of(argument) };
        let text = self.context.arena.alloc_str(&text);
        Ok(Token { kind: Kind::String, text, span, follows_space: true })
    }
}
