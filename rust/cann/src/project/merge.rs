//! The one definition that the files of an op make.

use foldhash::HashMap;
use opwright_registry::{
    Definition, KernelSpec, Origin, Port, PortKind, PortSpec, Prototype, Registry, Tier,
};

use super::Projects;
use super::pairing::Op;
use crate::description::{Contribution, Description, List, Medium};

impl Projects {
    /// Op info alone gives kernels to an op that is `known` already.
    pub(super) fn definition(&self, op: &Op, known: &Registry) -> Option<Definition> {
        let members = || op.members.iter().map(|&member| self.description(member));
        let of =
            |medium| members().find(|it| it.medium == medium).and_then(Description::definition);
        let mut kernels =
            members().flat_map(|it| kernels_of(it).iter().map(move |spec| (it, spec)));
        let has_real_kernels = kernels.any(|(it, _)| it.medium != Medium::Msopgen);

        // GE builds graphs by the header. An msopgen file with no project yet is the newer word.
        let order = match has_real_kernels {
            true => [Medium::Header, Medium::Source, Medium::Msopgen],
            false => [Medium::Msopgen, Medium::Header, Medium::Source],
        };
        let mut definition = order.into_iter().find_map(of).cloned().or_else(|| {
            let &first = op.members.first().filter(|_| has_real_kernels)?;
            let op_type = &self.description(first).op_type;
            let place = self.documents[first.document].place_of(op_type.span);
            let origin = Origin { tier: Tier::User, place };
            Some(Definition { origin, ..Definition::clone(known.get(&op_type.value)?) })
        })?;
        definition.onnx_ops.extend(op.onnx_ops.iter().cloned());
        if !has_real_kernels {
            return Some(definition);
        }

        if let Some(op_def) = of(Medium::Source) {
            definition.other_calls.clone_from(&op_def.other_calls);
            mark_optional_outputs(&mut definition.prototype, &op_def.prototype);
        }
        definition.kernels.clear();
        for described in members().filter(|it| it.medium != Medium::Msopgen) {
            for spec in kernels_of(described) {
                let is_rival =
                    |it: &KernelSpec| (it.engine, &it.family) == (spec.engine, &spec.family);
                if !definition.kernels.iter().any(is_rival) {
                    definition.kernels.push(fitted(spec, described, &definition.prototype));
                }
            }
        }
        if op.has_unread_op_def && definition.kernels.iter().all(|it| it.engine.is_cpu()) {
            let unknown = |ports: &[Port]| vec![PortSpec::default(); ports.len()];
            let Prototype { inputs, outputs, .. } = &definition.prototype;
            let (inputs, outputs) = (unknown(inputs), unknown(outputs));
            definition.kernels.push(KernelSpec { inputs, outputs, ..KernelSpec::default() });
        }
        Some(definition)
    }
}

fn kernels_of(described: &Description) -> &[KernelSpec] {
    match &described.contribution {
        Contribution::Definition(definition) => &definition.kernels,
        Contribution::Kernel(kernel) => std::slice::from_ref(kernel),
        Contribution::Nothing => &[],
    }
}

/// REG_OP has no way to say it.
fn mark_optional_outputs(prototype: &mut Prototype, op_def: &Prototype) {
    for (port, own) in prototype.outputs.iter_mut().zip(&op_def.outputs) {
        if (port.kind, own.kind) == (PortKind::Required, PortKind::Optional) {
            port.kind = PortKind::Optional;
        }
    }
}

/// The kernel with the ports of `prototype`. They go by position, unless one of the two has more.
fn fitted(spec: &KernelSpec, described: &Description, prototype: &Prototype) -> KernelSpec {
    let side = |specs: &[PortSpec], list: &List, ports: &[Port]| {
        let names = list.parts.iter().map(|part| part.name.as_ref().map(|name| &name.value));
        let positions: HashMap<_, _> = names.zip(0..).collect();
        let goes_by_position = specs.len() == ports.len() || list.is_open;
        let spec = |(position, port): (usize, &Port)| match goes_by_position {
            true => specs.get(position),
            false => specs.get::<usize>(*positions.get(&Some(&port.name))?),
        };
        ports.iter().enumerate().map(|it| spec(it).cloned().unwrap_or_default()).collect()
    };
    KernelSpec {
        inputs: side(&spec.inputs, &described.lists[0], &prototype.inputs),
        outputs: side(&spec.outputs, &described.lists[1], &prototype.outputs),
        family: spec.family.clone(),
        settings: spec.settings.clone(),
        engine: spec.engine,
    }
}
