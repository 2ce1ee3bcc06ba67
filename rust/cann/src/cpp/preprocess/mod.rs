//! Directives: macros, the headers that a path finds, and the conditions that no build can change.
//!
//! Of any other conditional all branches are kept, between [`Kind::Unsure`] tokens.

mod macros;

use std::fs;
use std::path::{Component, Path, PathBuf};

use foldhash::HashSet;
use opwright_report::{BYTE_ORDER_MARK, Span};

use self::macros::Macros;
use super::token::{push, tokens_of};
use super::{Context, Kind, Read, Token, stuck};
use crate::lexer::{self, Lexer};
use crate::limits::{MAX_INCLUDES, MAX_SOURCE_BYTES};

/// `folder` is where quoted includes are looked for. Their tokens get the span of the `#include`.
pub(crate) fn preprocess<'a>(
    context: &'a Context,
    bytes: &'a [u8],
    folder: Option<&Path>,
) -> Read<&'a [Token<'a>]> {
    let (out, branches, included, bytes_read) = Default::default();
    let macros = Macros::new(context);
    let mut preprocessor = Preprocessor { context, macros, out, branches, included, bytes_read };
    preprocessor.read(bytes, folder, None)?;
    Ok(context.arena.alloc_slice_copy(&preprocessor.out))
}

struct Preprocessor<'a> {
    context: &'a Context,
    macros: Macros<'a>,
    out: Vec<Token<'a>>,
    branches: Vec<Branch>,
    included: HashSet<PathBuf>,
    bytes_read: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Chance {
    Never,
    Maybe,
    Always,
}

#[derive(Clone, Copy)]
struct Branch {
    /// That it is compiled, given the conditionals around it too.
    is_taken: Chance,
    /// That no branch so far is taken, so that the next may be.
    is_open: Chance,
    is_unsure: bool,
}

impl Chance {
    fn not(self) -> Self {
        match self {
            Self::Never => Self::Always,
            Self::Maybe => Self::Maybe,
            Self::Always => Self::Never,
        }
    }
}

impl<'a> Preprocessor<'a> {
    fn read(&mut self, bytes: &'a [u8], folder: Option<&Path>, site: Option<Span>) -> Read<()> {
        self.bytes_read += bytes.len();
        if self.bytes_read > MAX_SOURCE_BYTES {
            let reason = format!("it is longer than {} MiB", MAX_SOURCE_BYTES >> 20);
            return stuck(site.unwrap_or_default(), reason);
        }
        let skipped = if bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        let (mut lexer, mut run) = (Lexer::new(bytes).skip(skipped).peekable(), Vec::new());
        loop {
            while let Some(raw) = lexer.next_if(|raw| raw.kind != lexer::Kind::Directive) {
                push(&mut run, raw);
            }
            if self.chance() != Chance::Never {
                run.iter_mut().for_each(|token| token.span = site.unwrap_or(token.span));
                self.macros.expand(&run, &mut self.out)?;
            }
            run.clear();
            let Some(directive) = lexer.next() else { return Ok(()) };
            let next = lexer.peek().filter(|next| next.kind == lexer::Kind::Directive);
            let next = next.map_or(&[][..], |next| &next.bytes[1..]);
            let span = site.unwrap_or(directive.span());
            self.obey(&tokens_of(&directive.bytes[1..]), next, folder, span)?;
        }
    }

    fn chance(&self) -> Chance {
        self.branches.last().map_or(Chance::Always, |branch| branch.is_taken)
    }

    /// `next` is the directive that follows at once, if one does.
    fn obey(
        &mut self,
        directive: &[Token<'a>],
        next: &[u8],
        folder: Option<&Path>,
        span: Span,
    ) -> Read<()> {
        let Some((keyword, rest)) = directive.split_first() else { return Ok(()) };
        let chance = self.chance();
        match (keyword.text, rest) {
            ("if" | "ifdef" | "ifndef", _) => {
                let start = Branch { is_taken: chance, is_open: chance, is_unsure: false };
                self.enter(start, self.condition(directive, next), span);
            }
            ("elif" | "else" | "endif", _) => match self.branches.pop() {
                Some(last) if keyword.text == "endif" => self.mark_if_unsure(last, span),
                Some(last) => self.enter(last, self.condition(directive, next), span),
                None => {}
            },
            _ if chance == Chance::Never => {}
            ("define", [name, rest @ ..]) => {
                self.macros.define(name.text, rest, chance == Chance::Always)
            }
            ("undef", [name]) => self.macros.undefine(name.text, chance == Chance::Always),
            ("include", [name]) => {
                // An absolute path may be another machine's.
                let name = name.string().map(PathBuf::from).filter(|name| {
                    !matches!(
                        name.components().next(),
                        Some(Component::Prefix(_) | Component::RootDir)
                    )
                });
                if let Some((folder, name)) = folder.zip(name) {
                    self.include(&folder.join(name), span)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn condition(&self, directive: &[Token], next: &[u8]) -> Chance {
        let is_guard = |name| matches!(tokens_of(next)[..], [first, second, ..] if [first.text, second.text] == ["define", name]);
        match Vec::from_iter(directive.iter().map(|token| token.text))[..] {
            ["else", ..] | [_, "1"] => Chance::Always,
            [_, "0"] => Chance::Never,
            ["ifdef", name] if self.macros.is_certain(name) => Chance::Always,
            ["ifndef", name] if self.macros.is_certain(name) => Chance::Never,
            ["ifndef", name] if !self.macros.contains(name) && is_guard(name) => Chance::Always,
            _ => Chance::Maybe,
        }
    }

    fn enter(&mut self, before: Branch, condition: Chance, span: Span) {
        let is_own_unsure = condition == Chance::Maybe && before.is_open != Chance::Never;
        let branch = Branch {
            is_taken: before.is_open.min(condition),
            is_open: before.is_open.min(condition.not()),
            is_unsure: before.is_unsure || is_own_unsure,
        };
        self.mark_if_unsure(branch, span);
        self.branches.push(branch);
    }

    fn mark_if_unsure(&mut self, branch: Branch, span: Span) {
        let token = Token { kind: Kind::Unsure, text: "#if", span, follows_space: true };
        self.out.extend(branch.is_unsure.then_some(token));
    }

    /// A header that is not found declares nothing, so whatever needs it is not understood.
    fn include(&mut self, path: &Path, span: Span) -> Read<()> {
        self.context.spend(INCLUDE_STEPS, span)?;
        let Ok(path) = path.canonicalize() else { return Ok(()) };
        let is_header = path.extension().is_some_and(|end| end == "h" || end == "hpp");
        let fits = |file: fs::Metadata| file.is_file() && file.len() <= MAX_SOURCE_BYTES as u64;
        if !is_header || !path.metadata().is_ok_and(fits) || !self.included.insert(path.clone()) {
            return Ok(());
        } else if self.included.len() > MAX_INCLUDES {
            return stuck(span, format!("it includes more than {MAX_INCLUDES} headers"));
        }
        let Ok(bytes) = fs::read(&path) else { return Ok(()) };
        self.read(self.context.arena.alloc_slice_copy(&bytes), path.parent(), Some(span))
    }
}

/// What it costs to ask the file system.
const INCLUDE_STEPS: usize = 256;
