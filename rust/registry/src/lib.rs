//! Prototypes, the registry that holds them, and the contract of a shape rule.
//!
//! ```
//! use opwright_ir::{DataType, Format, OpView, Operand, TensorDesc};
//! use opwright_registry::{Definition, Op, Origin, Outcome, Outputs, Prototype, ShapeRule};
//!
//! fn same_as_x(op: &Op, out: &mut Outputs) -> Outcome {
//!     out.push_like(op.input("x")?);
//!     Ok(())
//! }
//!
//! let prototype = Prototype::parse("Scale(x: f16|f32; alpha: float = 1.0) -> y: x")?;
//! let scale = Definition::new(prototype, ShapeRule::Native(same_as_x), Origin::built_in());
//!
//! let x = TensorDesc::new(&[2, 3], DataType::FLOAT16, Format::ND);
//! let view = OpView { op_type: "Scale", inputs: &[Operand::new("", &x)], outputs: &[], attrs: &[] };
//! let mut outputs = Outputs::default();
//! scale.infer(&Op::bind(&scale.prototype, view).unwrap(), &mut outputs).unwrap();
//! assert_eq!(outputs[0].to_string(), "float16[2, 3]");
//! # Ok::<(), String>(())
//! ```

mod binding;
mod catalogue;
mod declarations;
mod definition;
mod kernel_spec;
mod notation;
mod op;
mod outputs;
mod prototype;
mod registry;
mod rule;
mod stored;
mod symbols;

pub use binding::Binding;
pub use catalogue::Catalogue;
pub use declarations::{Declaration, Declarations};
pub use definition::{Definition, Origin, Tier};
pub use kernel_spec::{Engine, Flag, KernelSpec, Mark, PortSpec};
pub use op::{Input, Op};
pub use outputs::{Output, Outputs};
pub use prototype::{AttrSpec, Port, PortKind, PortTypes, Prototype, Subgraph, Symbol, SymbolKind};
pub use registry::Registry;
pub use rule::{Culprit, ForeignRule, NativeRule, Objection, Outcome, ShapeRule, Stop};
