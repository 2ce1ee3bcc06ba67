//! What a front end provides.

use std::path::PathBuf;

use opwright_ir::{DataType, Format};
use opwright_report::Report;

use crate::onnx::Survey;
use crate::{Builder, Lowered, Program, Value};

/// A model that has been read. It is lowered once for each set of input shapes.
pub trait Model {
    fn name(&self) -> &str;

    fn node_count(&self) -> usize;

    /// As the model declares them, in order.
    fn inputs(&self) -> &[ModelInput];

    /// The file as it is written, if it is ONNX.
    fn onnx(&self) -> Option<&opwright_onnx::Model> {
        None
    }

    /// The format of tensors of rank 4 when a lowering names none.
    fn rank_4_format(&self) -> Format {
        Format::ND
    }

    /// Makes the entries of `--out_nodes` the outputs, unless the model lacks some of them.
    fn select_outputs<'a>(&mut self, entries: &[&'a str]) -> Result<(), UnknownOutputs<'a>>;

    /// What there is to say of the model as a whole.
    fn remarks(&self) -> Report;

    /// The other files that hold its weights.
    fn weight_files(&self) -> Vec<PathBuf>;

    /// Hands each node to [`Builder::node`], and gives the model's outputs with their names.
    ///
    /// `trusts_dims` says whether the dims that the model declares for its inner tensors still
    /// hold, which they do not once flags have changed its inputs.
    fn lower<'b>(
        &self,
        builder: &'b Builder,
        inputs: &[Value<'b>],
        trusts_dims: bool,
    ) -> Lowered<Vec<(String, Value<'b>)>>;

    /// What `program`, a pass with symbols, says of the passes for fixed sizes, if it can vouch for
    /// any. A node that `is_watched` is probed if one of its inputs varies.
    fn survey<'a>(
        &'a self,
        _program: &'a Program,
        _is_watched: &dyn Fn(&opwright_onnx::Node) -> bool,
    ) -> Option<Survey<'a>> {
        None
    }
}

pub struct UnknownOutputs<'a> {
    pub entries: Vec<&'a str>,
    /// What an entry could be.
    pub known: Vec<String>,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct ModelInput {
    pub name: String,
    pub dtype: DataType,
    /// `None` for an unknown rank.
    pub dims: Option<Vec<InputDim>>,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub enum InputDim {
    Fixed(i64),
    Named(String),
    Unknown,
}
