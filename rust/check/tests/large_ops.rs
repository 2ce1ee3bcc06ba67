//! An op at the limit of its size, with a fault in every part. Were each finding to search the op
//! again, these would take minutes.

use opwright_check::{Checker, Sound, infer};
use opwright_ir::limits::MAX_OP_ITEMS;
use opwright_ir::{Attr, AttrValue, DataType, Format, OpView, Operand, TensorDesc};

fn int(name: &str) -> Attr {
    Attr { name: name.into(), value: AttrValue::Int(0) }
}

fn findings_in_a_graph(view: OpView, rule: &str) -> usize {
    let registry = opwright_ops::registry();
    let mut checker = Checker::new(registry);
    checker.in_graph = true;
    checker.check(view, registry.get(view.op_type).map(|found| &**found), Sound::WHOLE);
    checker.findings.iter().filter(|finding| finding.diagnostic.rule == rule).count()
}

#[test]
fn each_unknown_attr_is_found() {
    let attrs = Vec::from_iter((0..MAX_OP_ITEMS).map(|number| int(&format!("a{number}"))));
    let view = OpView { op_type: "LeakyRelu", inputs: &[], outputs: &[], attrs: &attrs };
    assert_eq!(findings_in_a_graph(view, "unknown-attr"), MAX_OP_ITEMS);
}

#[test]
fn each_unlisted_dtype_is_found_and_spoils_no_inference() {
    let desc = TensorDesc::new(&[1], DataType::BOOL, Format::ND);
    let (inputs, attrs) = (vec![Operand::new("", &desc); MAX_OP_ITEMS], [int("concat_dim")]);
    let view = OpView { op_type: "ConcatD", inputs: &inputs, outputs: &[], attrs: &attrs };
    assert_eq!(findings_in_a_graph(view, "unlisted-dtype"), MAX_OP_ITEMS);
    assert_eq!(infer(opwright_ops::registry(), view).unwrap()[0].shape[..], [MAX_OP_ITEMS as i64]);
}
