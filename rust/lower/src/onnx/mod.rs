//! The ONNX front end.
//!
//! [`OnnxModel`] puts a model's nodes in order once. Each pass then walks them in a `Scope`, which
//! holds a node to its schema and hands it to its lowering as a [`Call`]. The lowerings are in
//! `ops`, a file for each family. For a node that is refused, `expected` says what ONNX defines of
//! its results, so that the nodes after it are still checked.

mod call;
mod expected;
mod extensions;
mod inlining;
mod model;
mod ops;
mod order;
mod remarks;
mod scope;
mod survey;
mod tensors;
mod validate;
mod walk;

pub use call::Call;
pub use extensions::{Extensions, NoExtensions};
pub use model::OnnxModel;
pub use remarks::weight_notes;
pub use survey::{Probe, Survey};
pub use tensors::constant as stored_constant;
