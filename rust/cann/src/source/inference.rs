//! Finds inference functions that plainly set no output.

use opwright_registry::Prototype;
use opwright_report::{Diagnostic, quoted, rules};

use super::{Reader, Registration, Role};
use crate::cpp::{Kind, Read, Token};

rules! {
    /// A function that is registered to infer an op's shapes or dtypes succeeds, but sets no output.
    ///
    /// In a graph, the op's outputs then keep whatever shape or dtype they had, and the ops after it
    /// get those. Such a function is often a draft that was never filled in, since a call of the op
    /// on its own does not run it. Only a function that hands its context to no other code is judged.
    Warning IDLE_INFERENCE = "idle-inference";
}

/// Macros of CANN's that only log or test. Any other may do anything with the context.
const HARMLESS_MACROS: [&str; 4] = ["OP_LOG", "OPS_LOG", "OP_CHECK", "OPS_CHECK"];

impl Reader<'_, '_> {
    /// The fault, if the op has outputs. `function` is judged only if it is a name.
    pub(super) fn idleness(
        &self,
        op_type: &str,
        role: Role,
        function: &[Token],
    ) -> Read<Option<Diagnostic>> {
        let (what, way_out) = match role {
            Role::InferShape => ("shape", "write the shape that `GetOutputShape` gives"),
            Role::InferDataType => ("dtype", "call `SetOutputDataType` for each output"),
            Role::InferShapeAndDataType => {
                ("shape and dtype", "call `UpdateOutputDesc` for each output")
            }
            Role::Tiling => return Ok(None),
        };
        let is_name = function.iter().all(|token| token.kind == Kind::Word || token.text == "::");
        let Some(name) = function.last().filter(|_| is_name) else { return Ok(None) };
        let Some(text) = self.unit.function(name) else { return Ok(None) };
        self.context.spend(text.body.len(), name.span)?;
        let context = match text.parameters {
            // The macros that stand for a function's head call it so.
            [] => "op",
            [.., last, _] => last.word().unwrap_or_default(),
            _ => return Ok(None),
        };
        Ok(is_idle(text.body, context).then(|| {
            let (function, op_type) = (quoted(name.text), quoted(op_type));
            let message = format!("{function} sets the {what} of no output of {op_type}");
            let fault = IDLE_INFERENCE.raise(message).at(text.name.span, "");
            fault.at(name.span, "registered here").help(way_out)
        }))
    }
}

impl Registration {
    /// The warning, if its function plainly sets no output although the op needs that. An op that
    /// works in place does not: it has no output but those named after its inputs.
    pub fn fault(&self, prototype: Option<&Prototype>) -> Option<&Diagnostic> {
        let is_in_place = prototype.is_some_and(|Prototype { inputs, outputs, .. }| {
            outputs.iter().all(|output| inputs.iter().any(|input| input.name == output.name))
        });
        self.idleness.as_ref().filter(|_| !is_in_place)
    }
}

fn is_idle(body: &[Token], context: &str) -> bool {
    let text_at = |at: Option<usize>| at.and_then(|at| body.get(at)).map_or("", |token| token.text);
    let is_harmless = |word: &str| HARMLESS_MACROS.iter().any(|start| word.starts_with(start));
    let only_reads = |(at, token): (usize, &Token)| {
        let [before_that, before] = [2, 1].map(|back| text_at(at.checked_sub(back)));
        let [after, after_that] = [1, 2].map(|ahead| text_at(Some(at + ahead)));
        if token.kind == Kind::Word && token.text == context {
            match (before_that, before, after) {
                (_, _, "->" | ".") => is_getter(after_that),
                (_, _, "==" | "!=") | (_, "==" | "!=" | "!", _) | ("void", ")", _) => true,
                (word, "(", _) => is_harmless(word),
                _ => false,
            }
        } else {
            let is_called = after == "(" || (matches!(before, "{" | ";" | "}") && after == ";");
            let may_be_macro = token.kind == Kind::Word
                && is_called
                && !token.text.bytes().any(|byte| byte.is_ascii_lowercase());
            token.kind != Kind::Unsure && (!may_be_macro || is_harmless(token.text))
        }
    };
    // One that can only fail says that the op has no inference.
    let succeeds = body.iter().any(|token| token.text.ends_with("SUCCESS"));
    succeeds && body.iter().enumerate().all(only_reads)
}

/// `GetOutputDesc` gives a copy, but `GetOutputShape` gives the shape itself.
fn is_getter(method: &str) -> bool {
    const PREFIXES: [&str; 9] = [
        "GetInput",
        "GetOptionalInput",
        "GetRequiredInput",
        "GetDynamicInput",
        "GetAttr",
        "GetNode",
        "GetName",
        "GetOutputDesc",
        "get_",
    ];
    PREFIXES.iter().any(|prefix| method.starts_with(prefix))
}
