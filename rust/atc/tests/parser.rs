//! The user's own plugins. All else is tested from Python, where models can be written as text.

use opwright_atc::parser::{Parser, Setting};
use opwright_onnx::Model;
use opwright_proto::wire::Writer;

/// The messages for a model of one node.
fn messages(op_type: &str, opset: i64, user_key: &str) -> Vec<String> {
    let mut file = Writer::default();
    file.message(8, |import| import.int(2, opset));
    file.message(7, |graph| {
        graph.message(11, |input| input.text(1, "x"));
        graph.message(1, |node| [(1, "x"), (2, "y"), (4, op_type)].map(|(n, s)| node.text(n, s)))
    });
    let (model, user_keys) = (Model::decode(&file.into_bytes()).unwrap(), vec![user_key]);
    let mut parser = Parser::new(&model, Setting { user_keys, ..Setting::default() });
    parser.judge_nodes(&[], &|_| None);
    let of_nodes = parser.obstacles().into_iter().filter(|obstacle| obstacle.op.is_some());
    of_nodes.map(|obstacle| obstacle.message).collect()
}

#[test]
fn a_users_plugin_takes_only_its_own_key() {
    assert!(messages("PairSum", 11, "ai.onnx::11::PairSum").is_empty());
    assert_eq!(
        messages("PairSum", 13, "ai.onnx::11::PairSum"),
        ["atc has no published plugin for ai.onnx::13::PairSum, and yours takes only \
          ai.onnx::11::PairSum"]
    );
}

#[test]
fn a_users_plugin_replaces_the_one_that_is_built_in() {
    for opset in [13, 20] {
        assert_eq!(messages("Transpose", opset, "ai.onnx::11::Transpose").len(), 1);
        assert!(messages("Transpose", opset, &format!("ai.onnx::{opset}::Transpose")).is_empty());
    }
}
