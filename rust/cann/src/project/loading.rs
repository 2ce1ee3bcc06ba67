//! Projects as a source of ops for a registry.

use std::sync::Arc;

use opwright_ir::Name;
use opwright_registry::{Definition, Registry, ShapeRule, Tier};
use opwright_report::{Diagnostic, Gap, Label, Notes, Place, Span};

use super::Projects;
use super::rules::{conflict, first_conflict};
use crate::description::{Description, Medium};
use crate::{AttrOutline, Outline, PortOutline};

const NO_PROTOTYPE: Gap = Gap::new("passed over: the op info of", "op", "no prototype is known");

impl Projects {
    /// The definition that counts for each op type. What is left out goes to `notes`.
    pub fn definitions(&self, known: &Registry, notes: &mut Notes) -> Vec<Definition> {
        let mut definitions = Vec::new();
        for (op_type, ops) in &self.ops {
            let Some(op) = ops.last() else { continue };
            match self.definition(op, known) {
                Some(definition) => definitions.push(definition),
                None if self.first_of(op, |it| it.medium == Medium::OpInfo).is_some() => {
                    notes.count(NO_PROTOTYPE, [(op_type.as_str(), 1)]);
                }
                None => {}
            }
        }
        definitions
    }

    /// The keys of all ONNX plugins, some of which may be for ops that are declared elsewhere.
    pub fn onnx_ops(&self) -> impl Iterator<Item = Name> {
        self.ops.values().flatten().flat_map(|op| op.onnx_ops.iter().cloned())
    }
}

/// A warning for each op of the user's that another file has replaced with a different one.
pub fn conflicts_between(before: &Registry, after: &Registry) -> Vec<Diagnostic> {
    let conflicts = before.loaded().filter(|old| old.origin.tier == Tier::User).filter_map(|old| {
        let new = after.get(&old.prototype.op_type).filter(|new| !Arc::ptr_eq(new, old))?;
        let (file, line) = new.origin.file_and_line()?;
        // A file that is loaded again has been edited.
        let (old_file, old_line) = old.origin.file_and_line().filter(|old| old.0 != file)?;
        let [ours, theirs] = [new, old].map(|definition| unplaced(definition));
        let difference = first_conflict(&ours, &theirs)?;
        let place = Some(Place::of_line(line));
        let labels = vec![Label { span: Span::default(), text: String::new(), place }];
        let found =
            Diagnostic { file: Some(file.into()), labels, ..conflict(&ours, &difference.wording) };
        Some(found.also_in(old_file, Place::of_line(old_line), "the declaration that it replaces"))
    });
    let mut conflicts = Vec::from_iter(conflicts);
    conflicts.sort_by_cached_key(|it| (it.file.clone(), it.line_and_column()));
    conflicts
}

/// A registry keeps no spans. It may hold a header's op, whose outputs cannot be optional.
fn unplaced(definition: &Definition) -> Description {
    let (prototype, name, written) = (&definition.prototype, Span::default(), Span::new(0, 1));
    let ports = |count| vec![PortOutline { name, kind: name, dtypes: name }; count];
    let attr = AttrOutline { name, kind: name, attr_type: name, default: written };
    let outline = Outline {
        op_type: name,
        inputs: ports(prototype.inputs.len()),
        outputs: ports(prototype.outputs.len()),
        attrs: vec![attr; prototype.attrs.len()],
    };
    let mut described = Description::of_definition(Medium::Header, definition.clone(), &outline);
    // A Python function need not name its outputs.
    if matches!(definition.rule, ShapeRule::Foreign(_)) {
        described.lists[1].parts.iter_mut().for_each(|output| output.name = None);
    }
    described
}
