//! Recurrent layers, with ONNX's operands. GE replaces them by DynamicRNN and DynamicGRUV2.

use opwright_ir::{Dim, Dims, List};
use opwright_registry::{Op, Outcome, Outputs, refuse};

use crate::checks::one_of;
use crate::operands::set_all;
use crate::{BuiltIn, op};

pub const OPS: &[BuiltIn] = &[
    op(
        "CommonGRU(x, w, r, b?: f16|f32, sequence_lens?: i32, initial_h?: x; \
         activation_alpha: list_float = [], activation_beta: list_float = [], \
         activations: list_string = [], clip: float = -1.0, direction: string = 'forward', \
         hidden_size: int, linear_before_reset: int = 0) -> y, y_h: x",
        |op, out| layer(op, out, 3),
    ),
    op(
        "CommonLSTM(x, w, r, b?: f16|f32, sequence_lens?: i32, initial_h?, initial_c?, p?: x; \
         activation_alpha: list_float = [], activation_beta: list_float = [], \
         activations: list_string = [], clip: float = -1.0, direction: string = 'forward', \
         hidden_size: int, input_forget: int = 0) -> y, y_h, y_c: x",
        |op, out| layer(op, out, 4),
    ),
];

/// The weights give the hidden size: atc's parser leaves `hidden_size` at 0.
fn layer(op: &Op, out: &mut Outputs, gates: i64) -> Outcome {
    let dtype = op.input("x")?.dtype();
    for _ in &op.prototype.outputs {
        out.push(dtype);
    }
    let direction = one_of(op, "direction", &["forward", "reverse", "bidirectional"])?;
    let ways = Dim::fixed(if direction == "bidirectional" { 2 } else { 1 });
    let [length, batch, features] = with_shape(op, "x", [Dim::ANY; 3])?;
    let [.., hidden] = with_shape(op, "r", [Dim::ANY; 3])?;
    let rows = hidden * Dim::fixed(gates);
    with_shape(op, "r", [ways, rows, hidden])?;
    with_shape(op, "w", [ways, rows, features])?;
    with_shape(op, "b", [ways, rows + rows])?;
    with_shape(op, "p", [ways, hidden * Dim::fixed(3)])?;
    let [batch] = with_shape(op, "sequence_lens", [batch])?;
    let state = with_shape(op, "initial_c", with_shape(op, "initial_h", [ways, batch, hidden])?)?;
    out[0].set_dims(std::iter::once(length).chain(state).collect());
    set_all(&mut out[1..], &Dims::from_slice(&state));
    Ok(())
}

/// `expected`, with what is learnt from the input that must have this shape if it is there.
fn with_shape<const N: usize>(op: &Op, port: &str, expected: [Dim; N]) -> Outcome<[Dim; N]> {
    let Some(input) = op.optional(port) else { return Ok(expected) };
    let Ok(found) = input.dims() else { return Ok(expected) };
    let unified = expected.iter().zip(&found).map_while(|(expected, &it)| expected.unify(it));
    match Dims::from_iter(unified)[..].try_into() {
        Ok(unified) if found.len() == N => Ok(unified),
        _ => refuse!([input], "expected {input} to be {}, found {}", List(&expected), List(&found)),
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{accepts, refuses};

    #[test]
    fn the_weights_give_the_hidden_size() {
        accepts(
            "CommonLSTM",
            "float16[?, 2, 5]; float16[2, 12, 5]; float16[2, 12, 3]; direction = 'bidirectional'",
            "float16[?, 2, 2, 3]; float16[2, 2, 3]; float16[2, 2, 3]",
        );
        accepts(
            "CommonGRU",
            "float16[7, ?, 5]; float16[1, 9, 5]; float16[1, 9, 3]; _; _; float16[1, 4, 3]",
            "float16[7, 1, 4, 3]; float16[1, 4, 3]",
        );
    }

    #[test]
    fn the_operands_must_agree() {
        refuses("CommonGRU", "float16[7, 2, 4]; float16[1, 9, 5]; float16[1, 9, 3]", "[1, 9, 4]");
        refuses("CommonLSTM", "float16[7, 2, 5]; float16[1, 9, 5]; float16[1, 9, 3]", "[1, 12, 3]");
        refuses("CommonGRU", "float16[7, 5]; float16[1, 9, 5]; float16[1, 9, 3]", "found [7, 5]");
    }
}
