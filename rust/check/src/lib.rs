//! The rules over one op, whatever it came from.
//!
//! A rule points at a [`Site`] of the op. The op's source turns that into a place in a file or a
//! graph, so nothing here knows of either.
//!
//! ```
//! use opwright_check::{Checker, Sound};
//! use opwright_ir::{DataType, Format, OpView, Operand, TensorDesc};
//!
//! let [a, b] = [[2, 3], [2, 4]].map(|shape| TensorDesc::new(&shape, DataType::FLOAT, Format::ND));
//! let inputs = [Operand::new("", &a), Operand::new("", &b)];
//! let view = OpView { op_type: "Sub", inputs: &inputs, outputs: &[], attrs: &[] };
//!
//! let registry = opwright_ops::registry();
//! let mut checker = Checker::new(registry);
//! checker.check(view, registry.get("Sub").map(|found| &**found), Sound::WHOLE);
//! assert_eq!(checker.findings[0].diagnostic.rule, "incompatible-inputs");
//! ```

mod attrs;
mod checker;
mod descs;
mod finding;
mod infer;
mod outputs;
mod ports;
mod target;
mod unjudged;

pub use checker::{Checker, INCOMPATIBLE_INPUTS, Inferred, Sound, flawless};
pub use finding::Finding;
pub use infer::infer;
#[cfg(doc)]
use opwright_ir::Site;
use opwright_report::Rule;
pub use target::{Coverage, Fate, is_about_kernels, merge_nodes};
pub use unjudged::{Shortfall, Unjudged};

/// Every rule of this crate.
pub fn rules() -> impl Iterator<Item = &'static Rule> {
    [checker::RULES, descs::RULES, ports::RULES, attrs::RULES, outputs::RULES]
        .into_iter()
        .chain(target::RULES)
        .flatten()
        .copied()
}
