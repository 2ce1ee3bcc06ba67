//! Operator projects: the files of each op, paired by folder, compared, and merged into a definition.
//!
//! ```
//! use opwright_cann::{Document, Medium, Projects};
//!
//! let read = |path: &str, medium, text: &str| Document::read(text.into(), path.as_ref(), medium);
//! let header = "REG_OP(Sink).INPUT(x, TensorType({DT_FLOAT})).OP_END_FACTORY_REG(Sink)";
//! let info = "[Sink]\ninput0.name=data\ninput0.paramType=required";
//! let projects = Projects::new(vec![
//!     read("sink/op_proto/sink.h", Medium::Header, header),
//!     read("sink/tbe/op_info_cfg/ai_core/ascend310/sink.ini", Medium::OpInfo, info),
//! ]);
//! assert_eq!(
//!     projects.report().diagnostics[0].message,
//!     "`Sink` has the input `data` in the op info, but `x` in the header"
//! );
//! ```

mod compare;
mod document;
mod findings;
mod layout;
mod loading;
mod merge;
mod neighbours;
mod pairing;
mod registrations;
mod rules;

use std::collections::BTreeMap;

use opwright_ir::Name;
use opwright_report::Report;

pub use self::document::Document;
use self::findings::Findings;
pub use self::loading::conflicts_between;
pub use self::neighbours::Neighbours;
use self::pairing::{Member, Op};
use crate::description::Description;

pub(crate) fn rules() -> impl Iterator<Item = &'static opwright_report::Rule> {
    rules::RULES.iter().chain(registrations::RULES).copied()
}

/// The files of any number of projects.
pub struct Projects {
    documents: Vec<Document>,
    /// Several projects may declare one op type. The one that counts comes last.
    ops: BTreeMap<Name, Vec<Op>>,
}

impl Projects {
    /// Of two declarations that are equal in standing, that of the later document counts.
    pub fn new(documents: Vec<Document>) -> Self {
        Self { ops: pairing::pair(&documents), documents }
    }

    /// The faults within each file and between files, in the order of the files.
    pub fn report(&self) -> Report {
        let mut findings = Findings::new(&self.documents);
        for ops in self.ops.values() {
            for op in ops {
                self.check_chips(op, &mut findings);
                self.compare_files(op, &mut findings);
            }
            self.compare_projects(ops, &mut findings);
        }
        self.check_inference(&mut findings);
        self.check_registered_names(&mut findings);
        Report {
            op_count: self.ops.values().map(|ops| ops.len() as u64).sum(),
            file_count: self.documents.len() as u64,
            ..findings.into_report()
        }
    }

    /// What each file defines or registers: a role such as `opdef`, the op type, and the file.
    pub fn contents(&self) -> impl Iterator<Item = (&'static str, &str, &str)> {
        self.documents.iter().flat_map(|document| {
            document.contents().map(|(role, op_type)| (role, op_type.as_str(), &*document.name))
        })
    }

    fn description(&self, member: Member) -> &Description {
        member.within(&self.documents)
    }
}
