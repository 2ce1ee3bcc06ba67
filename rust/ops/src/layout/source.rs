//! Ops through which tensors enter a graph.

use opwright_ir::{Operand, TensorDesc};
use opwright_registry::{Op, Outcome, Output, Outputs, Stop};

use super::elements::small_count;
use crate::arguments::shape;
use crate::{BuiltIn, op};

pub const OPS: &[BuiltIn] = &[
    op("Const Constant(; value: tensor = []) -> y: RealNumberType|i4|bool", constant),
    op(
        "FileConstant(; file_path: string = '', file_id: string = '', shape: list_int, \
         dtype: data_type) -> y: RealNumberType|i4|bool",
        file_constant,
    ),
    op("Data(x: ALL; index: int = 0) -> y: x", placeholder),
    op("RefData(x: $T; index: int = 0) -> y: $T where T: ALL", placeholder),
    op(
        "Variable(x: IntegerDataType|f16|f32|f64|bool; index: int = 0, value: tensor = [], \
         container: string = '', shared_name: string = '') -> y: x",
        placeholder,
    ),
];

fn constant(op: &Op, out: &mut Outputs) -> Outcome {
    let Ok(tensor) = op.tensor("value") else { return placeholder(op, out) };
    let y = push_desc(out, &tensor.desc);
    let values = Operand::new("", &tensor.desc).holding(tensor.known()).ints();
    y.values = values.filter(|values| small_count(y) == Some(values.len())).map(|v| v.into_vec());
    Ok(())
}

fn file_constant(op: &Op, out: &mut Outputs) -> Outcome {
    out.push(op.dtype("dtype")?).set_dims(shape(op, "shape")?);
    Ok(())
}

/// Nothing feeds these ops, so the result is what they are declared to hold.
fn placeholder(op: &Op, out: &mut Outputs) -> Outcome {
    let desc = (op.optional("x").map(|x| x.desc()))
        .or(op.declared_output(0))
        .or_else(|| Some(&op.tensor("value").ok()?.desc));
    push_desc(out, desc.ok_or(Stop::Unknown("it does not declare what it holds"))?);
    Ok(())
}

fn push_desc<'a>(out: &'a mut Outputs, desc: &TensorDesc) -> &'a mut Output {
    let y = out.push(desc.dtype);
    y.dims = desc.dims();
    y.format = Some(desc.origin_format).filter(|format| format.is_plain());
    y
}

#[cfg(test)]
mod tests {
    use opwright_ir::{Attr, AttrValue, DataType, Dim, Format, OpView, Tensor};

    use super::*;
    use crate::testing::{accepts, refuses};

    #[test]
    fn a_constant_is_its_value() {
        let desc = TensorDesc::new(&[2], DataType::INT8, Format::ND);
        let value = AttrValue::Tensor(Box::new(Tensor::new(desc, vec![7, 255])));
        let attrs = &[Attr { name: "value".into(), value }];
        for op_type in ["Const", "Constant"] {
            let definition = crate::registry().get(op_type).unwrap();
            let view = OpView { op_type, inputs: &[], outputs: &[], attrs };
            let mut out = Outputs::default();
            definition.infer(&Op::bind(&definition.prototype, view).unwrap(), &mut out).unwrap();
            assert_eq!(out[0].to_string(), "int8[2]");
            assert_eq!(out[0].values, Some(vec![Dim::fixed(7), Dim::fixed(-1)]));
            accepts(op_type, "", "undefined[*]");
        }
    }

    #[test]
    fn other_sources_are_as_declared() {
        for op_type in ["Data", "RefData", "Variable"] {
            accepts(op_type, "int32[1..8, 3]", "int32[1..8, 3]");
        }
        accepts("FileConstant", "shape = [2, 3]; dtype = f16", "float16[2, 3]");
        refuses("FileConstant", "shape = [-3]; dtype = f16", "0 or more in `shape`, found -3");
    }
}
