//! What kind a file is, the folder search, dispatch to the readers, and the list of all rules.
//!
//! [`find`] turns a path into [`File`]s, and [`check`] hands each to its reader. A file that looks
//! like ours and is not read stays in the list as [`Kind::PassedOver`], so it ends in a note. The
//! files that describe ops go to [`read_projects`] first, since the others are judged by them.
//!
//! ```
//! use opwright_check::Checker;
//! use opwright_driver::{Purpose, check, find};
//! use opwright_oplist::Run;
//!
//! let mut run = Run::on_one_thread();
//! let files = find("../../examples/ops.json".as_ref(), Purpose::Check, &mut run).unwrap();
//! let checked = check(&files, &mut Checker::new(opwright_ops::registry()), &mut run).unwrap();
//! assert!(checked.report.ok() && checked.failures.is_empty());
//! assert_eq!(checked.report.op_count, 3);
//! ```

mod aipp;
pub mod command;
mod dialect;
mod dispatch;
mod file;
mod foreign;
mod identify;
mod ignored;
pub mod model;
mod op_yaml;
mod projects;
mod script;
mod search;

pub use dialect::Dialect;
pub use dispatch::{Checked, Failure, check, notes_on};
pub use file::{File, Kind};
pub use foreign::{advice_on_content, advice_on_file};
use opwright_report::Rule;
pub use projects::read_projects;
pub use script::read_script;
pub use search::{Purpose, file_at, find};

/// Every rule of the core, by what it is about.
pub fn rules() -> Vec<(&'static str, Vec<&'static Rule>)> {
    vec![
        ("Op lists", opwright_oplist::rules().collect()),
        ("Ops", opwright_check::rules().collect()),
        ("Prototypes", opwright_cann::rules().collect()),
        ("Graphs", opwright_graph::rules().chain(opwright_air::rules().iter().copied()).collect()),
        ("Models", opwright_lower::rules::RULES.iter().copied().chain(model::rules()).collect()),
        ("atc's flags", opwright_atc::rules().collect()),
        ("atc's ONNX parser", opwright_atc::parser::RULES.to_vec()),
        ("AIPP", opwright_atc::aipp::rules().collect()),
    ]
}
