//! CANN's files: toolkits and snapshots of them, REG_OP headers, msopgen JSON, and the OpDefs, op
//! info and binary configs of operator [`Projects`].
//!
//! A reader gives the definitions that it could read, and the faults that it found.
//!
//! ```
//! use opwright_cann::read_header;
//! use opwright_registry::{Registry, Tier};
//!
//! let text = b"REG_OP(Flip).ATTR(axis, Int, -1).OP_END_FACTORY_REG(Flip) REG_OP(Cut).";
//! let reading = read_header(text, "ops.h", Tier::User);
//! assert_eq!(reading.diagnostics.len(), 1);
//!
//! let mut registry = Registry::default();
//! reading.definitions.into_iter().for_each(|definition| registry.insert(definition));
//! assert!(registry.get("Flip").is_some());
//! ```
//!
//! A [`Toolkit`] says where things are, and reads none of them until asked.
//!
//! ```no_run
//! use opwright_cann::Toolkit;
//!
//! let toolkit = Toolkit::find("/usr/local/Ascend".as_ref())?.expect("a toolkit");
//! for package in &toolkit.packages {
//!     println!("{} keeps its kernel tables in {}", package.name, package.op_impl.display());
//! }
//! # Ok::<(), std::io::Error>(())
//! ```

mod binary_config;
mod cpp;
mod description;
mod files;
mod header;
mod kernel_tables;
mod kernel_words;
mod lexer;
pub mod limits;
mod literal;
mod msopgen;
mod op_info;
mod outline;
mod package;
mod project;
mod providers;
mod reading;
pub mod snapshot;
mod source;
mod toolkit;
mod walk;

pub use description::Medium;
pub use header::{outline_header, read_header};
pub use msopgen::read_msopgen;
pub use outline::{AttrOutline, Outline, PortOutline, Spanned};
pub use package::Package;
pub use project::{Document, Neighbours, Projects, conflicts_between};
pub use providers::Providers;
pub use reading::Reading;
pub use source::{
    Config, ConfigPort, OpDef, Plugin, Registration, Role, Source, Subject, Unread, may_register,
    read_source,
};
pub use toolkit::Toolkit;
pub use walk::{Entry, Links, Next, walk};

/// The rules under which faults in the files of operator projects are reported.
pub fn rules() -> impl Iterator<Item = &'static opwright_report::Rule> {
    let of_data = reading::RULES.iter().chain(kernel_words::RULES).copied();
    of_data.chain(source::rules()).chain(project::rules())
}
