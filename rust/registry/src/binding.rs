//! Which tensors belong to which port.

use std::cmp::Ordering;
use std::ops::Range;

use opwright_ir::Operand;

use crate::{Port, PortKind};

/// The slots of each port on one side of an op.
///
/// Position binds a tensor to a fixed port, whatever its name. Names count only where position
/// cannot tell how many members a dynamic port has.
#[derive(Clone, Debug)]
pub struct Binding {
    /// The first dynamic port. Before it, a port's slot is its position.
    first: Members,
    /// Few ops have more, and a binding is moved often.
    #[expect(clippy::box_collection, reason = "it is one word long")]
    later: Option<Box<Vec<Members>>>,
}

/// The position of a dynamic port, and its number of members.
#[derive(Clone, Copy, Debug)]
struct Members {
    position: u32,
    count: u32,
}

impl Binding {
    /// `None` if the tensors can be shared out among the dynamic ports in more than one way.
    #[inline]
    pub fn new(ports: &[Port], operands: &[Operand]) -> Option<Self> {
        match ports.iter().position(|port| port.is_dynamic()) {
            None => Some(Self { first: Members { position: u32::MAX, count: 0 }, later: None }),
            Some(first) => Self::with_dynamic_ports(ports, operands, first),
        }
    }

    fn with_dynamic_ports(ports: &[Port], operands: &[Operand], first: usize) -> Option<Self> {
        let members = |position: usize, count: usize| Members {
            position: position as u32,
            count: count as u32,
        };
        if ports[first + 1..].iter().all(|port| port.kind == PortKind::Required) {
            let count = operands.len().saturating_sub(ports.len() - 1);
            return Some(Self { first: members(first, count), later: None });
        }

        let (mut slot, mut all) = (0, Vec::new());
        for (position, port) in ports.iter().enumerate() {
            let mut count = 1;
            if port.is_dynamic() {
                let rest = operands.iter().skip(slot);
                count = rest.take_while(|operand| port.has_member_named(operand.name)).count();
                all.push(members(position, count));
            }
            slot += count;
        }
        let named = all.iter().any(|members| members.count > 0);
        let required = ports.iter().filter(|port| port.kind == PortKind::Required).count();
        (operands.len() <= if named { slot } else { required })
            .then(|| Self { first: all.remove(0), later: Some(Box::new(all)) })
    }

    /// The slots of the port at `position`. Those of a fixed port may lie past the last tensor.
    #[inline]
    pub fn slots(&self, position: usize) -> Range<usize> {
        let is_before = position < self.first.position as usize;
        if is_before { position..position + 1 } else { self.shifted(position) }
    }

    #[inline(never)]
    fn shifted(&self, position: usize) -> Range<usize> {
        let mut start = position;
        let later = self.later.as_deref().map_or(&[][..], Vec::as_slice);
        for members in [&self.first].into_iter().chain(later) {
            match (members.position as usize).cmp(&position) {
                Ordering::Less => start = start + members.count as usize - 1,
                Ordering::Equal => return start..start + members.count as usize,
                Ordering::Greater => break,
            }
        }
        start..start + 1
    }
}
