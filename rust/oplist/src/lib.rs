//! The op lists of `atc --singleop`: reading them as GE does, checking them, and writing them.
//!
//! Every entry first meets the `quick` decoder, which reads clean entries straight into reused
//! buffers and gives up on anything else. Only then does the `thorough` one build a tree and say
//! what is wrong. The `driver` cuts a file into pieces, which threads read from guessed starts.
//!
//! ```
//! use opwright_check::Checker;
//! use opwright_oplist::{Input, Run, check};
//! use opwright_report::Content;
//!
//! let text = br#"[{"op": "NoOp"}, {"op": "Relu"}]"#;
//! let inputs = [Input { name: "ops.json", content: Content::Memory(text) }];
//! let mut checker = Checker::new(opwright_ops::registry());
//! let mut reports = check(&inputs, &mut checker, Run::on_one_thread()).unwrap();
//!
//! let report = reports.remove(0)?;
//! assert_eq!(report.op_count, 2);
//! assert_eq!(report.diagnostics[0].pointer.as_deref(), Some("/1/op"));
//! # Ok::<(), std::io::Error>(())
//! ```

mod boundary;
mod check;
mod constant;
#[cfg(test)]
mod differential;
mod document;
mod driver;
mod entry;
mod file_name;
mod fix;
mod parallel;
mod parse;
mod quick;
mod reader;
mod sites;
mod spelling;
mod thorough;
mod write;

pub use check::check;
pub use driver::{Input, Interrupted, Run};
pub use entry::{Entry, Slot};
pub use fix::{fix, is_fixable};
use opwright_report::Rule;
pub use parallel::in_order;
pub use parse::{OpList, SingleOp};
pub use spelling::{ATTR_TYPES, usable_dtypes, usable_formats};
pub use write::write_entry;

/// Every rule of this crate, and of the JSON that it reads.
pub fn rules() -> impl Iterator<Item = &'static Rule> {
    let own =
        [document::RULES].into_iter().chain(thorough::RULES_BY_FILE).chain([file_name::RULES]);
    [opwright_json::RULES].into_iter().chain(own).flatten().copied()
}
