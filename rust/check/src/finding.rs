//! A diagnostic that points at pieces of an op, not yet at places in its source.

use opwright_ir::{Part, Site};
use opwright_registry::{Objection, Op};
use opwright_report::{Diagnostic, Rule};

#[derive(Clone, Debug)]
pub struct Finding {
    pub diagnostic: Diagnostic,
    /// Each with the text for its label. The first is the fault itself.
    pub sites: Vec<(Site, String)>,
}

impl Finding {
    pub fn new(diagnostic: Diagnostic, site: Site) -> Self {
        Self::labelled(diagnostic, site, "")
    }

    pub fn labelled(diagnostic: Diagnostic, site: Site, text: impl Into<String>) -> Self {
        Self { diagnostic, sites: vec![(site, text.into())] }
    }

    /// Whether this is about running the op on a target, which leaves its outputs as sound as before.
    pub fn is_about_target(&self) -> bool {
        crate::target::raised(&self.diagnostic)
    }

    /// What a shape rule objects to, with each culprit labelled by what it is.
    #[cold]
    pub fn from_objection(rule: &Rule, objection: &Objection, op: &Op) -> Self {
        let message = format!("{}: {}", op.prototype.op_type, objection.message);
        let describe = |site: Site| {
            let text = match &site {
                Site::Input(slot, part) if *part != Part::Value => {
                    op.input_in(*slot).map(|input| format!("{input} is {}", input.desc()))
                }
                Site::Attr(name, _) if op.view.attr(name).is_none() => {
                    op.attr(name).map(|default| format!("`{name}` defaults to {default}"))
                }
                _ => None,
            };
            (site, text.unwrap_or_default())
        };
        let mut sites: Vec<_> =
            objection.culprits.iter().map(|culprit| describe(op.site_of(culprit))).collect();
        if sites.is_empty() {
            sites.push((Site::Op, String::new()));
        }
        Self { diagnostic: rule.raise(message).maybe_help(objection.help.clone()), sites }
    }
}
