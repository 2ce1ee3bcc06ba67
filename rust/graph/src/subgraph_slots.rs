//! The named slots in which a node holds its subgraphs.

use opwright_ir::Name;
use opwright_ir::limits::MAX_OP_ITEMS;
use opwright_registry::Prototype;
use opwright_report::quoted;

use crate::{GraphError, Node, PortKey, Result, SubgraphSlot, advice_on_name, member_name};

impl Node {
    /// The name of each subgraph slot. Files leave them out, but keep the prototype's order.
    pub fn subgraph_slot_names(&self, prototype: Option<&Prototype>) -> Vec<Name> {
        let declared = prototype.map_or(&[][..], |prototype| &prototype.subgraphs);
        let fixed = declared.iter().take_while(|slot| !slot.dynamic).count();
        let name =
            |(position, slot): (usize, &SubgraphSlot)| match declared.get(position.min(fixed)) {
                _ if !slot.name.is_empty() => slot.name.clone(),
                Some(port) if port.dynamic => member_name(&port.name, position - fixed),
                Some(port) => port.name.clone(),
                None => member_name("subgraph", position),
            };
        self.subgraphs.iter().enumerate().map(name).collect()
    }

    /// Finds a slot. A member of a dynamic slot is added if need be, with those before it, and so
    /// is any slot of a type that has no prototype.
    pub fn open_subgraph_slot(
        &mut self,
        key: &PortKey,
        prototype: Option<&Prototype>,
    ) -> Result<usize> {
        let names = self.subgraph_slot_names(prototype);
        let name = match key {
            &PortKey::Position(slot) if slot < names.len() => return Ok(slot),
            PortKey::Position(slot) => {
                return Err(GraphError::unknown(format!("{self} has no subgraph {slot}")));
            }
            PortKey::Name(name) => name,
        };
        if let Some(slot) = names.iter().position(|known| known == name) {
            return Ok(slot);
        }
        let mut added = vec![name.clone()];
        if let Some(prototype) = prototype {
            let member = prototype.subgraphs.iter().filter(|slot| slot.dynamic).find_map(|slot| {
                let member: usize = name.strip_prefix(&*slot.name)?.parse().ok()?;
                (member < MAX_OP_ITEMS && member_name(&slot.name, member) == name)
                    .then_some((slot, member))
            });
            let Some((slot, member)) = member else {
                let advice =
                    advice_on_name(name, prototype.subgraphs.iter().map(|slot| slot.name.as_str()));
                return Err(GraphError::unknown(format!(
                    "{self} has no subgraph {}; {advice}",
                    quoted(name)
                )));
            };
            let present = names.iter().filter(|known| known.starts_with(&*slot.name)).count();
            added = (present.min(member)..=member)
                .map(|member| member_name(&slot.name, member))
                .collect();
        }
        self.subgraphs.extend(added.into_iter().map(|name| SubgraphSlot { name, body: None }));
        Ok(self.subgraphs.len() - 1)
    }

    /// The positions of the subgraph slots, in the order in which GE builds them.
    pub(crate) fn subgraph_slots_by_name(&self) -> Vec<usize> {
        let mut slots: Vec<usize> = (0..self.subgraphs.len()).collect();
        slots.sort_by_key(|&slot| &self.subgraphs[slot].name);
        slots
    }
}
