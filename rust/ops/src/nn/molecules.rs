//! The ops of DeePMD, a model of the forces between atoms.

use opwright_ir::Dim;

use crate::operands::list;
use crate::shapes::{Shapes, shaped};
use crate::{BuiltIn, rule};

/// `natoms` begins with the numbers of local atoms and of all atoms.
pub const OPS: &[BuiltIn] = &[
    rule("ProdEnvMatACalcRij", |op, out| {
        let neighbours = list(op, "sel_a")?.iter().fold(Dim::ZERO, |sum, &it| sum + it.into());
        let shapes =
            Shapes::of(op, "coord[frames, _] $natoms[local, ..]")?.with("near", neighbours);
        let results = "coord[frames, local * near * 3] int32[frames, local * near] coord[frames, local * near]*4";
        shapes.keeping_ranks().give(out, results)
    }),
    shaped!(
        "ProdForceSeA",
        "net_deriv|in_deriv|nlist[frames, ..] $natoms[_, all, _, ..] -> net_deriv|in_deriv[frames, all, 3]",
    ),
    shaped!(
        "ProdVirialSeA",
        "net_deriv[frames, ..] $natoms[_, all, _, ..] \
         => net_deriv|in_deriv|rij[frames, 9] net_deriv[frames, all * 9]",
    ),
];
