//! Which tensors belong to which port.

use std::ops::Range;

use opwright_ir::Operand;
use smallvec::SmallVec;

use crate::{Port, PortKind};

/// The slots of each port on one side of an op.
///
/// Position binds a tensor to a fixed port, whatever its name. Names count only where position
/// cannot tell how many members a dynamic port has.
#[derive(Clone, Debug)]
pub struct Binding {
    /// The position of the first dynamic port. Before it, a port's slot is its position.
    first_dynamic: usize,
    /// The position of each dynamic port, and its number of members.
    members: SmallVec<[(u32, u32); 2]>,
}

impl Binding {
    /// `None` if the tensors can be shared out among the dynamic ports in more than one way.
    #[inline]
    pub fn new(ports: &[Port], operands: &[Operand]) -> Option<Self> {
        match ports.iter().position(|port| port.is_dynamic()) {
            None => Some(Self { first_dynamic: usize::MAX, members: SmallVec::new() }),
            Some(first) => Self::with_dynamic_ports(ports, operands, first),
        }
    }

    fn with_dynamic_ports(ports: &[Port], operands: &[Operand], first: usize) -> Option<Self> {
        let mut binding = Self { first_dynamic: first, members: SmallVec::new() };
        let only_required_follow =
            ports[first + 1..].iter().all(|port| port.kind == PortKind::Required);
        if only_required_follow {
            let count = operands.len().saturating_sub(ports.len() - 1);
            binding.members.push((first as u32, count as u32));
            return Some(binding);
        }

        let mut slot = 0;
        for (position, port) in ports.iter().enumerate() {
            let mut count = 1;
            if port.is_dynamic() {
                let rest = operands.iter().skip(slot);
                count = rest.take_while(|operand| port.has_member_named(operand.name)).count();
                binding.members.push((position as u32, count as u32));
            }
            slot += count;
        }
        let named = binding.members.iter().any(|&(_, count)| count > 0);
        let required = ports.iter().filter(|port| port.kind == PortKind::Required).count();
        (operands.len() <= if named { slot } else { required }).then_some(binding)
    }

    /// The slots of the port at `position`. Those of a fixed port may lie past the last tensor.
    #[inline]
    pub fn slots(&self, position: usize) -> Range<usize> {
        if position < self.first_dynamic { position..position + 1 } else { self.shifted(position) }
    }

    #[inline(never)]
    fn shifted(&self, position: usize) -> Range<usize> {
        let mut start = position;
        for &(dynamic, count) in &self.members {
            match (dynamic as usize).cmp(&position) {
                std::cmp::Ordering::Less => start = start + count as usize - 1,
                std::cmp::Ordering::Equal => return start..start + count as usize,
                std::cmp::Ordering::Greater => break,
            }
        }
        start..start + 1
    }
}
