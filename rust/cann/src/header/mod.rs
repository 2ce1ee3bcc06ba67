//! The reader of REG_OP headers.
//!
//! The tokens are first cut into chains, each from one `REG_OP` to its end or to the next. A chain is
//! then read on its own, so no fault in one reaches another.

mod chain;
mod constants;
mod defines;
mod dtypes;
mod scopes;

use foldhash::HashMap;
use opwright_ir::Name;
use opwright_registry::Tier;
use opwright_report::Span;

use self::constants::Constants;
use self::dtypes::Macros;
use crate::lexer::{Kind, Lexer, Token};
use crate::reading::{INVALID_PROTOTYPE, Sheet, not_text, repeated};
use crate::{Outline, Reading};

/// Reads the prototypes in a header. `file` names it in origins and diagnostics.
///
/// ```
/// use opwright_registry::Tier;
/// use opwright_cann::read_header;
///
/// let text = "REG_OP(Twice).INPUT(x, TensorType({DT_FLOAT})).OP_END_FACTORY_REG(Twice)";
/// let reading = read_header(text.as_bytes(), "twice.h", Tier::User);
/// assert_eq!(reading.definitions[0].prototype.inputs[0].name, "x");
/// assert_eq!(reading.definitions[0].origin.place, "twice.h:1");
/// ```
pub fn read_header(bytes: &[u8], file: &str, tier: Tier) -> Reading {
    outline_header(bytes, file, tier).0
}

/// Like [`read_header`], with an outline for each definition.
pub fn outline_header(bytes: &[u8], file: &str, tier: Tier) -> (Reading, Vec<Outline>) {
    let mut outlines = Vec::new();
    let reading = Sheet::read(bytes, file, tier, |bytes, sheet| {
        let (macros, constants, seen) = Default::default();
        Reader { sheet, outlines: &mut outlines, macros, constants, seen }.read(bytes);
    });
    (reading, outlines)
}

const OPENER: &str = "REG_OP";
const CLOSER: &str = "OP_END_FACTORY_REG";

struct Reader<'s, 'f, 'a> {
    sheet: &'s mut Sheet<'f>,
    outlines: &'s mut Vec<Outline>,
    macros: Macros<'a>,
    constants: Constants<'a>,
    /// The position of each op's definition, and where its name stands.
    seen: HashMap<Name, (usize, Span)>,
}

impl<'a> Reader<'_, '_, 'a> {
    fn read(&mut self, bytes: &'a [u8]) {
        if let Some(fault) = not_text(bytes) {
            return self.sheet.faults.add(|| fault);
        }
        let mut chain = Vec::new();
        // The conditionals that are open within an `#if 0`, counting that one.
        let mut disabled = 0;
        for token in Lexer::new(bytes) {
            match token.kind {
                Kind::Directive => {
                    self.constants.obey(token, disabled == 0);
                    disabled = self.obey(token, disabled);
                }
                Kind::OpenComment => self.sheet.faults.add(|| {
                    let opener = Span::new(0, 2).shifted(token.start.into());
                    INVALID_PROTOTYPE.raise("this comment is never closed").at(opener, "")
                }),
                _ if disabled > 0 => {}
                _ if token.bytes == OPENER.as_bytes() => {
                    self.finish(&mut chain);
                    chain.push(token);
                }
                _ if chain.is_empty() => self.constants.read(token),
                _ => {
                    chain.push(token);
                    if matches!(chain[..], [.., word, _, _, _] if word.bytes == CLOSER.as_bytes()) {
                        self.finish(&mut chain);
                    }
                }
            }
        }
        self.finish(&mut chain);
    }

    /// Every condition but `0` counts as true: real ones are guards against a second definition.
    fn obey(&mut self, directive: Token<'a>, disabled: usize) -> usize {
        let mut tokens = Lexer::new(&directive.bytes[1..]);
        let (keyword, operand) = (tokens.next().and_then(|token| token.word()), tokens.next());
        match (keyword, operand, disabled) {
            (Some("if"), Some(Token { bytes: b"0", .. }), 0) if tokens.next().is_none() => 1,
            (Some("if" | "ifdef" | "ifndef"), _, 1..) => disabled + 1,
            (Some("else" | "elif"), _, 1) | (Some("endif"), _, 1..) => disabled - 1,
            (Some("define"), Some(name), 0) => {
                self.macros.define(name, tokens);
                0
            }
            _ => disabled,
        }
    }

    fn finish(&mut self, chain: &mut Vec<Token<'a>>) {
        if chain.is_empty() {
            return;
        }
        let outcome = chain::read(chain, &self.macros, &self.constants, &mut self.sheet.faults);
        chain.clear();
        let Some((prototype, outline)) = outcome else { return };
        let (op_type, name) = (&prototype.op_type, outline.op_type);
        match self.seen.get(op_type) {
            Some(&(position, _)) if self.sheet.definitions[position].prototype == prototype => {}
            Some(&(_, first)) => {
                self.sheet.faults.add(|| repeated("op", op_type, [first, name], "the first counts"))
            }
            None => {
                self.seen.insert(op_type.clone(), (self.sheet.definitions.len(), name));
                let definition = self.sheet.define(prototype, name);
                self.sheet.definitions.push(definition);
                self.outlines.push(outline);
            }
        }
    }
}
