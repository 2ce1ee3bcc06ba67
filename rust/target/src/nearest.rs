//! The listed combination of dtypes that is closest to an op's.

use std::ops::ControlFlow;

use opwright_ir::DataType;

use crate::{Kernel, PortTensor, Query};

impl Kernel {
    /// A dtype for each of the op's tensors. `None` where the table lists none.
    #[cold]
    pub fn nearest<'a>(&'a self, query: &Query<'a>) -> Option<Vec<(PortTensor<'a>, DataType)>> {
        // The members of a dynamic port share its row, so the first speaks for all.
        let mut tensors: Vec<PortTensor> = Vec::new();
        let _: ControlFlow<()> = self.visit(query, |tensor| {
            let repeated = tensors.last().is_some_and(|last| std::ptr::eq(last.port, tensor.port));
            if !repeated && !tensor.port.dtypes.is_empty() {
                tensors.push(tensor);
            }
            ControlFlow::Continue(())
        })?;
        let reachable: Vec<_> = tensors.iter().copied().map(self.reach(query)).collect();
        let cost = |at: usize, to| distance(tensors[at].dtype(), to, reachable[at].contains(to));

        let total = |&variant: &usize| -> u32 {
            tensors.iter().enumerate().map(|(at, it)| cost(at, it.port.row[variant])).sum()
        };
        let variant = self.variant_count().and_then(|count| (0..count).min_by_key(total));
        let choose = |(at, &tensor): (usize, &PortTensor<'a>)| match variant {
            Some(variant) => Some((tensor, tensor.port.row[variant])),
            None => Some((tensor, tensor.port.dtypes.iter().min_by_key(|&to| cost(at, to))?)),
        };
        let nearest: Vec<_> = tensors.iter().enumerate().map(choose).collect::<Option<_>>()?;
        (!nearest.is_empty()).then_some(nearest)
    }
}

/// A cast that GE inserts beats one that the user must, then the same sort of number wins, then a
/// dtype that loses no bits, then the closest width.
fn distance(from: DataType, to: DataType, automatic: bool) -> u32 {
    if from == to {
        return 0;
    }
    let sort = |dtype: DataType| (dtype.is_float(), dtype.is_integer());
    let [from_bits, to_bits] = [from, to].map(|dtype| dtype.bits().map_or(0, u32::ilog2));
    1 + 1000 * u32::from(!automatic)
        + 100 * u32::from(sort(from) != sort(to))
        + 10 * u32::from(to_bits <= from_bits)
        + from_bits.abs_diff(to_bits)
}
