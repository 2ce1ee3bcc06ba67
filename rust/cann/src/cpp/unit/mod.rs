//! What a file declares outside its functions, and how a name finds it.

mod scan;

use foldhash::{HashMap, HashSet};
use opwright_report::{Span, quoted};

use super::syntax::{Path, Type, Variable};
use super::{Context, Read, Stuck, Token, stuck};
use crate::limits::MAX_SEARCHED_SCOPES;

pub(crate) struct Unit<'a> {
    pub(super) context: &'a Context,
    /// In the order of the file.
    pub(super) entities: Vec<Entity<'a>>,
    by_name: HashMap<&'a str, Vec<usize>>,
    /// Scopes whose names need no qualifier: used namespaces, base classes and plain enums.
    opened: HashSet<&'a str>,
    pub(super) template_parameters: HashSet<&'a str>,
}

pub(super) struct Entity<'a> {
    pub name: &'a str,
    /// The namespaces and classes around it, from the outermost.
    pub scope: Path<'a>,
    pub meaning: Meaning<'a>,
}

pub(super) enum Meaning<'a> {
    Variable(&'a Variable<'a>),
    Function(FunctionText<'a>),
    /// With its name, and those of its bases.
    Class(&'a Token<'a>, Path<'a>),
    Alias(Type<'a>),
    Unreadable(Box<Stuck>),
}

/// The parts of a function's definition, of which none is parsed yet.
#[derive(Clone, Copy)]
pub(crate) struct FunctionText<'a> {
    pub result: &'a [Token<'a>],
    pub name: &'a Token<'a>,
    /// With their parentheses. Empty where a macro stands for the function's head.
    pub parameters: &'a [Token<'a>],
    /// A constructor's, after the colon.
    pub initializers: &'a [Token<'a>],
    /// With its braces.
    pub body: &'a [Token<'a>],
}

impl<'a> Unit<'a> {
    pub fn new(context: &'a Context, tokens: &'a [Token<'a>]) -> Read<Self> {
        let (entities, by_name, mut opened, template_parameters): (_, _, HashSet<_>, _) =
            Default::default();
        for (at, _) in tokens.iter().enumerate().filter(|(_, token)| token.text == "using") {
            if let [_, keyword, rest @ ..] = &tokens[at..]
                && keyword.text == "namespace"
            {
                let mut parts = rest.chunks_exact(2);
                opened.extend(parts.find(|part| part[1].text != "::").map(|part| part[0].text));
            }
        }
        let mut unit = Self { context, entities, by_name, opened, template_parameters };
        unit.scan(tokens, &[], 0).map(|()| unit)
    }

    /// The function of this name, if the file defines just one.
    pub fn function(&self, name: &Token) -> Option<FunctionText<'a>> {
        let mut functions = self.called(name.text).filter_map(|entity| match entity.meaning {
            Meaning::Function(text) => Some(text),
            _ => None,
        });
        functions.next().filter(|_| functions.next().is_none())
    }

    /// The names of the classes that have this base.
    pub fn heirs_of(&self, base: &str) -> impl Iterator<Item = &'a Token<'a>> {
        self.entities.iter().filter_map(move |entity| match entity.meaning {
            Meaning::Class(name, bases) if bases.contains(&base) => Some(name),
            _ => None,
        })
    }

    /// The entities of this name, up to the first that is past the limit.
    pub(super) fn called(&self, name: &str) -> impl Iterator<Item = &Entity<'a>> {
        let positions = self.by_name.get(name).into_iter().flatten();
        positions.take(MAX_SEARCHED_SCOPES + 1).map(|&at| &self.entities[at])
    }

    /// What `path` names in the scope `from`, among the entities that are `wanted`. If several are
    /// equally near, they are overloads or stand in two branches of an `#if`, and none is chosen.
    pub(super) fn find(
        &self,
        path: Path,
        from: Path,
        span: Span,
        wanted: impl Fn(&Meaning<'a>) -> bool,
    ) -> Read<Option<&Entity<'a>>> {
        let Some((name, qualifiers)) = path.split_last() else { return Ok(None) };
        let mut nearest = (None, None, false);
        for entity in self.called(name) {
            self.context.spend(1 + entity.scope.len(), span)?;
            let Some(outer) = entity.scope.strip_suffix(qualifiers) else { continue };
            let is_opened = outer.last().is_some_and(|last| self.opened.contains(last));
            let is_visible = (is_opened || from.starts_with(outer)) && wanted(&entity.meaning);
            let nearness = is_visible.then_some(outer.len());
            if nearness > nearest.0 {
                nearest = (nearness, Some(entity), false);
            } else if is_visible && (nearness == nearest.0 || is_opened) {
                nearest.2 = true;
            }
        }
        match nearest {
            (_, entity, false) if self.called(name).count() <= MAX_SEARCHED_SCOPES => Ok(entity),
            _ => stuck(span, format!("{} has several definitions", quoted(name))),
        }
    }

    /// The variables that a class declares, in order.
    pub(super) fn fields_of(
        &self,
        class: &Entity,
        span: Span,
    ) -> Read<Vec<(&Entity<'a>, &'a Variable<'a>)>> {
        self.context.spend(self.entities.len(), span)?;
        let is_inside = |it: &&Entity| it.scope.split_last() == Some((&class.name, class.scope));
        let fields = self.entities.iter().filter(is_inside).filter_map(|it| match &it.meaning {
            Meaning::Variable(field) if !field.declared.is_static => Some(Ok((it, *field))),
            Meaning::Unreadable(cause) => Some(Err(cause.clone())),
            _ => None,
        });
        fields.collect()
    }

    fn declare(&mut self, name: &'a str, scope: Path<'a>, meaning: Meaning<'a>) {
        self.by_name.entry(name).or_default().push(self.entities.len());
        self.entities.push(Entity { name, scope, meaning });
    }
}
