//! The rules that hold registered functions to the ops that they are for.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use opwright_report::{nearest, quoted, rules};

use super::Projects;
use super::findings::{Finding, Findings};
use super::pairing::Member;
use crate::Source;
use crate::description::Description;

rules! {
    /// A function or a plugin is registered for an op type that is a slip for the project's own.
    ///
    /// `IMPL_OP_INFERSHAPE`, `REGISTER_CUSTOM_OP` and their kin take any name, so the build passes,
    /// and the op is left without its function or plugin.
    Warning MISSPELT_REGISTRATION = "misspelt-registration";
}

impl Projects {
    /// Whether an inference function has to set an output depends on the op's prototype.
    pub(super) fn check_inference(&self, findings: &mut Findings) {
        for (number, document) in self.documents.iter().enumerate() {
            for registration in &document.source.registrations {
                let ops = self.ops[&registration.op_type.value].iter().rev();
                let own = ops.clone().filter(|op| op.folder == document.folder);
                let members = own.chain(ops).flat_map(|op| &op.members);
                let prototype =
                    members.map(|&it| self.description(it)).find_map(Description::definition);
                let fault = registration.fault(prototype.map(|it| &it.prototype));
                findings.confirmed.extend(fault.map(|fault| (number, fault.clone())));
            }
        }
    }

    /// A name counts as a slip only if nothing declares it, and the op that it is near lacks the
    /// function. Projects do register functions for ops that are declared elsewhere.
    /// Plugins often make other ops, so one counts only if it reads ONNX nodes of that op's name.
    pub(super) fn check_registered_names(&self, findings: &mut Findings) {
        let mut declared: HashMap<&Path, BTreeMap<&str, Member>> = HashMap::default();
        for (op_type, ops) in &self.ops {
            for (op, &hub) in ops.iter().filter_map(|op| Some((op, op.members.first()?))) {
                declared.entry(&op.folder).or_default().insert(op_type, hub);
            }
        }
        let all = self.documents.iter().enumerate().flat_map(|(number, document)| {
            let Source { registrations, plugins, .. } = &document.source;
            let functions = registrations.iter().map(|it| (&it.op_type, Some(it.role), None));
            let plugins = plugins.iter().map(|it| (&it.op_type, None, Some(&it.keys)));
            functions.chain(plugins).map(move |it| (number, &*document.folder, it))
        });
        let registered = HashSet::from_iter(
            all.clone().map(|(_, folder, (name, role, _))| (folder, name.value.as_str(), role)),
        );
        let mut reported = HashSet::default();
        for (document, folder, (name, role, keys)) in all {
            let is_declared = self.ops[&name.value].iter().any(|op| !op.members.is_empty());
            let Some(own) = declared.get(folder).filter(|_| !is_declared) else { continue };
            let Some(meant) = nearest(&name.value, own.keys().copied()) else { continue };
            let is_sibling =
                name.value.starts_with(meant) || meant.starts_with(name.value.as_str());
            let reads_other_nodes = keys.is_some_and(|keys| {
                keys.iter().all(|key| key.value.rsplit("::").next() != Some(meant))
            });
            if is_sibling
                || reads_other_nodes
                || registered.contains(&(folder, meant, role))
                || !reported.insert((document, name.span))
            {
                continue;
            }
            let (hub, written, meant) = (own[meant], quoted(&name.value), quoted(meant));
            let message =
                format!("this is registered for {written}, but the project's op is {meant}");
            let counterpart = (hub.document, self.description(hub).op_type.span);
            findings.found.push(Finding {
                diagnostic: MISSPELT_REGISTRATION.raise(message),
                site: (document, name.span),
                counterpart: Some((counterpart, "declared here")),
                repeats: Vec::new(),
            });
        }
    }
}
