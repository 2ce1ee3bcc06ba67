//! Definitions by op type.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hasher};
use std::sync::{Arc, LazyLock};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use opwright_ir::{Name, same_name};

use crate::{Catalogue, Definition, ShapeRule, Tier};

/// Cheap to clone: the definitions are shared.
#[derive(Clone, Default)]
pub struct Registry {
    /// A table, since a map's look-up is not inlined, and every op of every list takes one.
    definitions: HashTable<Arc<Definition>>,
    hasher: RandomState,
    /// Consulted for an op that the table lacks, so most runs never even index it.
    catalogue: Option<&'static LazyLock<Catalogue>>,
    /// A plugin may serve an op that is built in, or that nothing here defines.
    added_onnx_ops: BTreeSet<Name>,
}

#[inline(always)]
fn hash(hasher: &RandomState, op_type: &str) -> u64 {
    let mut hasher = hasher.build_hasher();
    hasher.write(op_type.as_bytes());
    hasher.finish()
}

impl Registry {
    /// Puts the ops of a catalogue behind those that are inserted.
    pub fn backed_by(self, catalogue: &'static LazyLock<Catalogue>) -> Self {
        Self { catalogue: Some(catalogue), ..self }
    }

    #[inline(always)]
    pub fn get(&self, op_type: &str) -> Option<&Arc<Definition>> {
        self.find_inserted(op_type).or_else(|| self.find_listed(op_type))
    }

    #[cold]
    fn find_listed(&self, op_type: &str) -> Option<&Arc<Definition>> {
        self.catalogue?.get(op_type)
    }

    #[inline(always)]
    fn find_inserted(&self, op_type: &str) -> Option<&Arc<Definition>> {
        let hash = hash(&self.hasher, op_type);
        // `find` has too many callers to be inlined, and this is looked up for every entry.
        let mut candidates = self.definitions.iter_hash(hash);
        loop {
            let known = candidates.next()?;
            if same_name(&known.prototype.op_type, op_type) {
                return Some(known);
            }
        }
    }

    /// In no particular order. This decodes the whole catalogue.
    pub fn definitions(&self) -> impl Iterator<Item = &Arc<Definition>> {
        self.op_types().filter_map(|op_type| self.get(op_type))
    }

    /// The definitions that are not built in, in no particular order.
    pub fn loaded(&self) -> impl Iterator<Item = &Arc<Definition>> {
        self.definitions.iter().filter(|known| known.origin.tier != Tier::BuiltIn)
    }

    /// In no particular order.
    pub fn op_types(&self) -> impl Iterator<Item = &str> {
        let inserted = self.definitions.iter().map(|known| known.prototype.op_type.as_str());
        let listed = self.catalogue.into_iter().flat_map(|catalogue| catalogue.op_types());
        inserted.chain(listed.filter(|op_type| self.find_inserted(op_type).is_none()))
    }

    /// The ONNX ops that the user's plugins take, as in `ai.onnx::11::LeakyRelu`, in order.
    pub fn onnx_ops(&self) -> impl Iterator<Item = &str> {
        let keys = self.loaded().flat_map(|known| &known.onnx_ops).chain(&self.added_onnx_ops);
        BTreeSet::from_iter(keys.map(Name::as_str)).into_iter()
    }

    pub fn add_onnx_ops(&mut self, keys: impl IntoIterator<Item = Name>) {
        self.added_onnx_ops.extend(keys);
    }

    /// Adds a definition, unless one that outranks it is there. Among vendors the first stays, as in
    /// GE, but a later toolkit or word of the user's replaces an earlier one.
    pub fn insert(&mut self, mut new: Definition) {
        if let Some(old) = self.get(&new.prototype.op_type) {
            let (old_tier, new_tier) = (old.origin.tier, new.origin.tier);
            if new_tier < old_tier
                || (new_tier == old_tier && matches!(new_tier, Tier::Vendor | Tier::BuiltIn))
            {
                return;
            }
            // A user's or vendor's op may reuse a built-in name for something else entirely.
            if new_tier == Tier::Toolkit || new_tier == old_tier {
                inherit(&mut new, old);
            }
        }
        let hash_of = |known: &Definition| hash(&self.hasher, &known.prototype.op_type);
        let is_old = |known: &Arc<Definition>| known.prototype.op_type == new.prototype.op_type;
        self.definitions.entry(hash_of(&new), is_old, |known| hash_of(known)).insert(Arc::new(new));
    }
}

/// Gives a second description of one op what only the first had. A Python declaration has a rule and
/// an OpDef has kernels, and neither should cost the other.
fn inherit(new: &mut Definition, old: &Definition) {
    if matches!(new.rule, ShapeRule::Unknown(_)) && new.prototype.has_ports_of(&old.prototype) {
        new.rule = old.rule.clone();
    }
    if matches!(new.rule, ShapeRule::Foreign(_)) {
        if new.kernels.is_empty() && old.kernels.iter().all(|it| it.fits(&new.prototype)) {
            new.kernels = old.kernels.clone();
            new.other_calls = old.other_calls.clone();
        }
        if new.onnx_ops.is_empty() {
            new.onnx_ops = old.onnx_ops.clone();
        }
    }
}
