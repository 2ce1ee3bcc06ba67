//! The ops that a list or a model gets from the projects that were found with it.
//!
//! Nobody named these projects, so they count for less than those that are loaded. None replaces an
//! op that the user has loaded. One replaces an op of CANN's only for the files in its own folder,
//! since repositories are full of stubs and samples that reuse CANN's names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use opwright_ir::Name;
use opwright_registry::{Registry, Tier};

use super::pairing::Op;
use super::{Projects, layout};

/// An op type, and the position of one of its projects.
type Choice = (Name, usize);

pub struct Neighbours {
    projects: Projects,
    base: Arc<Registry>,
    /// Most runs over projects have no list or model, and never need it.
    survey: Option<Survey>,
    by_folder: HashMap<PathBuf, Arc<Registry>>,
    by_choices: HashMap<Vec<Choice>, Arc<Registry>>,
}

struct Survey {
    /// The base, with the ops that it lacks.
    common: Arc<Registry>,
    /// Those of them that several projects declare.
    contested: Vec<Name>,
    /// By folder, the ops that the base has too.
    replacements: HashMap<PathBuf, Vec<Choice>>,
}

impl Neighbours {
    pub fn new(projects: Projects, base: Arc<Registry>) -> Self {
        let (by_folder, by_choices) = Default::default();
        Self { projects, base, survey: None, by_folder, by_choices }
    }

    /// Files that get the same ops get the same registry.
    pub fn registry_for(&mut self, file: &Path) -> Arc<Registry> {
        let Self { projects, base, survey, by_folder, by_choices } = self;
        let survey = survey.get_or_insert_with(|| Survey::of(projects, base));
        let mut folder = layout::whole(file);
        folder.pop();
        let registry = by_folder.entry(folder).or_insert_with_key(|folder| {
            let with = |choices: &Vec<Choice>| {
                let mut registry = survey.common.clone();
                for (op_type, position) in choices {
                    add(projects, &projects.ops[op_type][*position], base, &mut registry);
                }
                registry
            };
            by_choices.entry(survey.choices(projects, folder)).or_insert_with_key(with).clone()
        });
        registry.clone()
    }
}

impl Survey {
    fn of(projects: &Projects, base: &Arc<Registry>) -> Self {
        let (contested, replacements) = Default::default();
        let mut survey = Self { common: base.clone(), contested, replacements };
        for (op_type, ops) in &projects.ops {
            match base.get(op_type).map(|known| known.origin.tier) {
                Some(Tier::User) => {}
                Some(_) => {
                    for (position, op) in ops.iter().enumerate() {
                        let choices = survey.replacements.entry(op.folder.clone()).or_default();
                        choices.push((op_type.clone(), position));
                    }
                }
                None => {
                    // Those without a prototype come first, and can only add their plugins.
                    let (parts, rivals) = ops.split_at(ops.partition_point(|op| !op.has_prototype));
                    let ops = parts.iter().chain(rivals.last());
                    ops.for_each(|op| add(projects, op, base, &mut survey.common));
                    survey.contested.extend((rivals.len() > 1).then(|| op_type.clone()));
                }
            }
        }
        survey
    }

    /// What the files in `folder` get besides the common ops: of rivals, the nearest.
    fn choices(&self, projects: &Projects, folder: &Path) -> Vec<Choice> {
        let nearest = self.contested.iter().filter_map(|op_type| {
            let ops = &projects.ops[op_type];
            let nearness = |op: &Op| {
                let shared =
                    op.folder.components().zip(folder.components()).take_while(|(a, b)| a == b);
                (op.has_prototype, shared.count(), folder.starts_with(&op.folder))
            };
            let position = (0..ops.len()).max_by_key(|&position| nearness(&ops[position]))?;
            (position + 1 < ops.len()).then(|| (op_type.clone(), position))
        });
        let around = Vec::from_iter(folder.ancestors().filter_map(|it| self.replacements.get(it)));
        nearest.chain(around.into_iter().rev().flatten().cloned()).collect()
    }
}

/// CANN's shape rule goes on serving an op whose ports and attrs are still CANN's.
fn add(projects: &Projects, op: &Op, base: &Registry, registry: &mut Arc<Registry>) {
    if !op.onnx_ops.is_empty() {
        Arc::make_mut(registry).add_onnx_ops(op.onnx_ops.iter().cloned());
    }
    let Some(mut new) = projects.definition(op, base) else { return };
    if let Some(old) = base.get(&new.prototype.op_type)
        && new.prototype.has_ports_of(&old.prototype)
        && new.prototype.attrs == old.prototype.attrs
    {
        if new.kernels.is_empty() {
            return;
        }
        new.rule = old.rule.clone();
    }
    Arc::make_mut(registry).insert(new);
}
