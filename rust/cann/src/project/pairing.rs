//! Which files are about one op of one project.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use opwright_ir::Name;

use super::Document;
use crate::description::{Description, Medium};

/// One op type in one project.
#[derive(Default)]
pub(super) struct Op {
    pub folder: PathBuf,
    /// The first is the one that the others are compared with.
    pub members: Vec<Member>,
    /// The keys of its ONNX plugins.
    pub onnx_ops: Vec<Name>,
    pub has_prototype: bool,
    /// Whether it has an OpDef that could not be read, and so kernels that are not known.
    pub has_unread_op_def: bool,
    /// Whether it has a header or an OpDef, even one that could not be read.
    is_declared_in_cpp: bool,
    /// Whether all its files lie outside the parts that projects have.
    is_loose: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Member {
    pub document: usize,
    pub position: usize,
}

impl Member {
    pub fn within(self, documents: &[Document]) -> &Description {
        &documents[self.document].descriptions[self.position]
    }
}

/// For each op type, its projects in the order of their [`standing`].
pub(super) fn pair(documents: &[Document]) -> BTreeMap<Name, Vec<Op>> {
    let mut found: BTreeMap<&Name, BTreeMap<&Path, Op>> = BTreeMap::new();
    for (number, document) in documents.iter().enumerate() {
        let mut add = |op_type, change: &dyn Fn(&mut Op)| {
            let new = || Op { folder: document.folder.clone(), is_loose: true, ..Op::default() };
            let op = found.entry(op_type).or_default().entry(&document.folder).or_insert_with(new);
            op.is_loose &= document.is_loose;
            change(op);
        };
        for (position, described) in document.descriptions.iter().enumerate() {
            add(&described.op_type.value, &|op| {
                op.members.push(Member { document: number, position });
                op.has_prototype |= described.definition().is_some();
                op.is_declared_in_cpp |=
                    matches!(described.medium, Medium::Header | Medium::Source);
            });
        }
        for plugin in &document.source.plugins {
            let keys = || plugin.keys.iter().map(|key| key.value.clone());
            add(&plugin.op_type.value, &|op| op.onnx_ops.extend(keys()));
        }
        for unread in &document.source.unread {
            let is_op_def = unread.subject == crate::Subject::OpDef;
            unread.op_type.iter().for_each(|it| {
                add(it, &|op| {
                    op.has_unread_op_def |= is_op_def;
                    op.is_declared_in_cpp |= is_op_def;
                })
            });
        }
        document.source.registrations.iter().for_each(|it| add(&it.op_type.value, &|_| {}));
    }

    let arranged = found.into_iter().map(|(op_type, by_folder)| {
        let mut ops = with_strays_adopted(by_folder);
        for op in &mut ops {
            op.members
                .sort_by_key(|member| (precedence(member.within(documents)), Reverse(*member)));
            op.members.get_mut(1..).unwrap_or_default().sort();
        }
        ops.sort_by_cached_key(|op| standing(op, documents));
        (op_type.clone(), ops)
    });
    arranged.collect()
}

/// msopgen's JSON often lies above or beside the project that was made of it. So a loose file joins
/// the only project of its op below its own folder, or else below the folder above.
fn with_strays_adopted(by_folder: BTreeMap<&Path, Op>) -> Vec<Op> {
    let (strays, mut settled): (BTreeMap<_, _>, BTreeMap<_, _>) =
        by_folder.into_iter().partition(|(_, op)| op.is_loose && !op.is_declared_in_cpp);
    let mut orphans = Vec::new();
    for (folder, mut stray) in strays {
        let homes_below = |top| {
            let below = settled.range::<&Path, _>(top..).take_while(|it| it.0.starts_with(top));
            Vec::from_iter(below.filter(|it| it.1.is_declared_in_cpp).map(|it| *it.0).take(2))
        };
        let homes = folder.ancestors().take(2).map(homes_below).find(|homes| !homes.is_empty());
        match homes
            .as_deref()
            .and_then(|homes| if let [only] = homes { settled.get_mut(only) } else { None })
        {
            Some(home) => {
                home.has_prototype |= stray.has_prototype;
                home.members.append(&mut stray.members);
                home.onnx_ops.append(&mut stray.onnx_ops);
            }
            None => orphans.push(stray),
        }
    }
    settled.into_values().chain(orphans).collect()
}

/// The OpDef says the most, and the other files are generated from it or built against it.
fn precedence(described: &Description) -> (bool, u8) {
    let order = match described.medium {
        Medium::Source => 0,
        Medium::Header => 1,
        Medium::Msopgen => 2,
        Medium::OpInfo => 3,
        Medium::BinaryConfig => 4,
    };
    (described.engine.is_cpu(), order)
}

/// A project outranks a lone header, which is often a test's stub, and one that lies deeper, as
/// those in `experimental/` do.
fn standing(op: &Op, documents: &[Document]) -> impl Ord + use<> {
    let (mut has_kernels, mut has_msopgen) = (false, false);
    for described in op.members.iter().map(|member| member.within(documents)) {
        has_kernels |= described.medium >= Medium::Source;
        has_msopgen |= described.medium == Medium::Msopgen;
    }
    let depth = has_kernels.then(|| Reverse(op.folder.components().count()));
    (op.has_prototype, depth, has_msopgen, op.members.iter().copied().max())
}
