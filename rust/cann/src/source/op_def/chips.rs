//! The chips that an OpDef names, and the dtypes that their AI Cores do not have.

use opwright_ir::{DataType, DataTypeSet};
use opwright_report::{Diagnostic, Span, listed, quoted};
use opwright_target::Soc;

use super::{CHIP_FOR_FAMILY, DTYPE_NOT_ON_CHIP};
use crate::reading::Faults;
use crate::{Config, ConfigPort};

/// Gives one diagnostic for each list that is the first to name such a dtype, with all its chips.
pub(super) fn check(configs: &[Config], faults: &mut Faults) {
    let mut found = Vec::<(&ConfigPort, DataTypeSet, Vec<&str>)>::new();
    for config in configs {
        let chip = config.chip.value.as_str();
        let Some(soc) = Soc::of_family(chip) else {
            // Any other name may be a family that is newer than our table.
            if let Some(family) = Soc::family_of(chip) {
                faults.add(|| {
                    let message =
                        format!("{} is a chip, but `AddConfig` takes a family", quoted(chip));
                    let help = format!("write {}", quoted(&family.to_lowercase()));
                    CHIP_FOR_FAMILY.raise(message).at(config.chip.span, "").help(help)
                });
            }
            continue;
        };
        let mut reported = DataTypeSet::EMPTY;
        for port in config.inputs.iter().chain(&config.outputs) {
            let dtypes = port.dtypes.value.iter();
            let lacked: DataTypeSet =
                dtypes.filter(|&dtype| soc.lacks(dtype) && !reported.contains(dtype)).collect();
            reported = reported.union(lacked);
            match found.iter_mut().find(|it| (it.0.dtypes.span, it.1) == (port.dtypes.span, lacked))
            {
                Some((.., chips)) => chips.push(chip),
                None if lacked.is_empty() => {}
                None => found.push((port, lacked, vec![chip])),
            }
        }
    }
    for (port, dtypes, chips) in found {
        let help = "give such a chip a config with its own lists";
        faults.add(|| {
            lacked_dtype(&port.name.value, dtypes.iter(), &chips, port.dtypes.span).help(help)
        });
    }
}

/// `span` is where the port's dtypes are listed.
pub(crate) fn lacked_dtype(
    port: &str,
    dtypes: impl IntoIterator<Item = DataType>,
    chips: &[&str],
    span: Span,
) -> Diagnostic {
    let dtypes = listed(&Vec::from_iter(dtypes.into_iter().map(|it| it.to_string())), ", ");
    let (port, chips) = (quoted(port), listed(chips, ", "));
    let message = format!("{port} lists {dtypes}, which the AI Core of {chips} does not have");
    DTYPE_NOT_ON_CHIP.raise(message).at(span, "")
}
