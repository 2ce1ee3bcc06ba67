//! The macros that register something: `OP_ADD`, `REGISTER_CUSTOM_OP`, `IMPL_OP` and their kin.

use opwright_ir::Name;
use opwright_report::{Span, quoted};

use super::op_def::Recorder;
use super::{Plugin, Reader, Registration, Role, Subject, Unread};
use crate::Spanned;
use crate::cpp::{Items, Kind, Machine, Parser, Read, Stuck, Token, closer_of, span_of, stuck};

/// `Name(arguments)`, as the macro or as one of the methods that follow it.
#[derive(Clone, Copy)]
struct Call<'a> {
    name: &'a Token<'a>,
    arguments: &'a [Token<'a>],
}

impl<'a> Reader<'_, 'a> {
    pub(super) fn read(&mut self) -> Read<()> {
        let mut added = Vec::new();
        for (at, token) in self.tokens.iter().enumerate() {
            let read: fn(&mut Self, &[Call<'a>]) -> Read<()> = match token.text {
                "OP_ADD" => |_, _| Ok(()),
                "REGISTER_CUSTOM_OP" => Self::plugin,
                "REGISTER_OP_AICORE_CONFIG" => Self::outside_config,
                "IMPL_OP" | "IMPL_OP_INFERSHAPE" | "IMPL_OP_INFERDATATYPE" | "IMPL_OP_OPTILING" => {
                    Self::implementation
                }
                name if name.ends_with("INFER_FUNC_REG") => {
                    |reader, calls| reader.older_function(calls[0], Role::InferShapeAndDataType)
                }
                name if name.starts_with("REGISTER_OP_TILING") => {
                    |reader, calls| reader.older_function(calls[0], Role::Tiling)
                }
                // One that is left here comes from a header that was not found.
                name if name.ends_with("_OPDEF") && token.kind == Kind::Word => Self::unknown_macro,
                _ => continue,
            };
            let calls = self.chain(&self.tokens[at..])?;
            if let Some(head) = calls.first() {
                added.extend(head.arguments.first().filter(|_| token.text == "OP_ADD"));
                read(self, &calls)?;
            }
        }
        self.op_defs(&added)
    }

    /// The macro at the start of `tokens` and its methods, unless it has no arguments.
    fn chain(&self, mut tokens: &'a [Token<'a>]) -> Read<Vec<Call<'a>>> {
        let mut calls = Vec::new();
        while let Some((name, rest)) = tokens.split_first() {
            let is_template = rest.first().is_some_and(|next| next.text == "<");
            let open = rest.iter().position(|token| token.text == "(" || !is_template);
            let rest = &rest[open.unwrap_or(rest.len())..];
            let length = closer_of(rest).map_or(rest.len(), |closer| closer + 1);
            self.context.spend(tokens.len() - rest.len() + length, name.span)?;
            let ([open, arguments @ .., _], rest) = rest.split_at(length) else { break };
            if open.text != "(" {
                break;
            }
            calls.push(Call { name, arguments });
            let conditionals = rest.iter().take_while(|token| token.kind == Kind::Unsure);
            let conditionals =
                Vec::from_iter(conditionals.map(|name| Call { name, arguments: &[] }));
            let Some((_, rest)) =
                rest[conditionals.len()..].split_first().filter(|it| it.0.text == ".")
            else {
                break;
            };
            calls.extend(conditionals);
            tokens = rest;
        }
        Ok(calls)
    }

    fn implementation(&mut self, calls: &[Call<'a>]) -> Read<()> {
        let [op_type] = calls[0].arguments else { return Ok(()) };
        for call in &calls[1..] {
            let role = match call.name.text {
                "InferShape" => Role::InferShape,
                "InferDataType" | "InferOutDataTypeSameWithFirstInput" => Role::InferDataType,
                "Tiling" => Role::Tiling,
                _ => continue,
            };
            let span =
                if call.arguments.is_empty() { call.name.span } else { span_of(call.arguments) };
            self.register(op_type, role, span, call.arguments)?;
        }
        Ok(())
    }

    /// `INFER_FUNC_REG(Op, function)`
    fn older_function(&mut self, call: Call<'a>, role: Role) -> Read<()> {
        let [op_type, _, function @ ..] = call.arguments else { return Ok(()) };
        self.register(op_type, role, span_of(function), function)
    }

    /// `written` is what stands for the function, at `function`.
    pub(super) fn register(
        &mut self,
        op_type: &Token,
        role: Role,
        function: Span,
        written: &[Token],
    ) -> Read<()> {
        let idleness = self.idleness(op_type.text, role, written)?;
        let op_type = Spanned { value: op_type.text.into(), span: op_type.span };
        self.source.registrations.push(Registration { op_type, role, function, idleness });
        Ok(())
    }

    fn outside_config(&mut self, calls: &[Call<'a>]) -> Read<()> {
        let Call { name, arguments } = calls[0];
        let cause = Stuck { span: name.span, reason: "it gets a config from outside".into() };
        let op_type = arguments.first().map(|op_type| op_type.text);
        self.source.unread.push(Unread::new(Subject::OpDef, op_type, cause));
        Ok(())
    }

    fn unknown_macro(&mut self, calls: &[Call<'a>]) -> Read<()> {
        let Token { text, span, .. } = *calls[0].name;
        let cause = Stuck { span, reason: format!("{} is not defined in this file", quoted(text)) };
        self.source.unread.push(Unread::new(Subject::OpDef, None, cause));
        Ok(())
    }

    fn plugin(&mut self, calls: &[Call<'a>]) -> Read<()> {
        let named =
            |method: &'static str| calls.iter().filter(move |call| call.name.text == method);
        let mut frameworks = named("FrameworkType").filter_map(|call| call.arguments.last());
        if !frameworks.any(|framework| framework.text == "ONNX") {
            return Ok(());
        }
        let op_type = self.strings(calls[0]).map(|mut strings| strings.pop());
        let keys = match calls.iter().find(|call| call.name.kind == Kind::Unsure) {
            Some(conditional) => stuck(conditional.name.span, "this `#if` depends on the build"),
            None => named("OriginOpType").map(|&call| self.strings(call)).collect::<Read<Vec<_>>>(),
        };
        let (op_type, cause) = match (op_type, keys) {
            (Ok(op_type), Ok(keys)) => {
                let plugin = op_type.map(|op_type| Plugin { op_type, keys: keys.concat() });
                self.source.plugins.extend(plugin);
                return Ok(());
            }
            (Ok(op_type), Err(cause)) => (op_type.map(|op_type| op_type.value), cause),
            (Err(cause), _) => (None, cause),
        };
        self.source.unread.push(Unread::new(Subject::Plugin, op_type.as_deref(), *cause));
        Ok(())
    }

    /// The argument of a plugin's call, which is a string or a list of them.
    fn strings(&self, call: Call<'a>) -> Read<Vec<Spanned<Name>>> {
        let expr = Parser::whole(self.context, call.arguments, Parser::expression)?;
        let mut api = Recorder::default();
        let mut machine = Machine::new(self.unit, &mut api);
        let slot = machine.evaluate_in(&["domi"], &expr)?;
        let heap = &machine.heap;
        let slots = heap.text(slot).map(|_| vec![slot]);
        let slots = slots.or_else(|_| heap.items(slot, Items::OtherScalars))?;
        let spanned = |slot| Ok(Spanned { value: heap.text(slot)?.into(), span: heap.span(slot) });
        slots.into_iter().map(spanned).collect()
    }
}
