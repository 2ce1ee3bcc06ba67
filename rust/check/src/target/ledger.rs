//! For each op type that a checker meets, what the targets offer and how its ops have fared.

use std::ptr;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use opwright_ir::Name;
use opwright_registry::Definition;
use opwright_target::{Offer, Target};

use super::coverage::{Counts, Coverage};

pub(super) struct Ledger<'r> {
    targets: &'r [Target],
    /// By the address of the definition, which spares each op a second look-up of its type. It is
    /// the registry's, which outlives the checker.
    defined: HashMap<usize, Row>,
    undefined: HashMap<Name, Row>,
    /// Shared among forks, so that the tables are searched once. `None` if there are no targets.
    offers: Option<Arc<Mutex<HashMap<Name, Offers>>>>,
    absorbed: Coverage,
}

type Offers = Arc<[Offer]>;

/// The lists are in step with the targets.
pub(super) struct Row {
    op_type: Name,
    pub offers: Offers,
    pub counts: Vec<Counts>,
}

impl<'r> Ledger<'r> {
    pub fn new(targets: &'r [Target]) -> Self {
        let (defined, undefined, absorbed) = Default::default();
        let offers = (!targets.is_empty()).then(Arc::default);
        Self { targets, defined, undefined, offers, absorbed }
    }

    pub fn fork(&self) -> Self {
        Self { targets: self.targets, offers: self.offers.clone(), ..Self::new(&[]) }
    }

    pub fn absorb(&mut self, fork: Self, times: u64) {
        self.absorbed.merge(fork.into_coverage().times(times));
    }

    pub fn into_coverage(self) -> Coverage {
        let mut coverage = self.absorbed;
        for row in self.defined.into_values().chain(self.undefined.into_values()) {
            coverage.add(row.op_type, row.counts);
        }
        coverage
    }

    #[inline]
    pub fn row(&mut self, op_type: &str, definition: Option<&Definition>) -> &mut Row {
        let (targets, shared) = (self.targets, self.offers.as_deref());
        let new_row = || Row::new(op_type, definition, targets, shared);
        match definition {
            Some(known) => self.defined.entry(ptr::from_ref(known).addr()).or_insert_with(new_row),
            None => self.undefined.entry(op_type.into()).or_insert_with(new_row),
        }
    }
}

impl Row {
    #[cold]
    fn new(
        op_type: &str,
        definition: Option<&Definition>,
        targets: &[Target],
        shared: Option<&Mutex<HashMap<Name, Offers>>>,
    ) -> Self {
        let search = || targets.iter().map(|it| Offer::new(it, op_type, definition)).collect();
        let offers = shared.map_or_else(search, |shared| {
            let mut shared = shared.lock().unwrap_or_else(PoisonError::into_inner);
            shared.entry(op_type.into()).or_insert_with(search).clone()
        });
        Self { op_type: op_type.into(), offers, counts: vec![Counts::default(); targets.len()] }
    }
}
