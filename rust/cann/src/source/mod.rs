//! The reader of a project's C++ sources: OpDefs, ONNX plugins and registered functions.

mod model;

pub use model::{Config, ConfigPort, OpDef, Plugin, Registration, Role, Source, Subject, Unread};
