//! The kernels that an op's own definition declares.

use opwright_registry::{Definition, Flag, KernelSpec, Mark, Port, PortSpec};

use crate::kernel::{Side, needs_named_axes, takes_any_format};
use crate::{Kernel, KernelPort};

/// A flag that is not set sets no limit.
pub(crate) fn kernel(definition: &Definition, spec: &KernelSpec) -> Kernel {
    let pattern = spec.settings.get("op.pattern").map(|pattern| pattern.as_str());
    let any_format = takes_any_format(spec.engine, pattern);
    let side = |outline: &[Port], specs: &[PortSpec]| {
        let mut side = Side::default();
        for (Port { name, kind, .. }, spec) in outline.iter().zip(specs) {
            let mut port = KernelPort::new(spec.dtypes.clone());
            if !any_format {
                port.needs_named_axes =
                    needs_named_axes(&spec.formats, &spec.unknown_shape_formats);
            }
            port.needs_constant = spec.marks.contains(&Mark::ValueRequired);
            side.push(name, *kind, port);
        }
        side
    };
    let selects = definition.other_calls.iter().any(|call| call == "SetOpSelectFormat");
    let kernel = Kernel {
        engine: spec.engine,
        source: Some("its definition".into()),
        inputs: side(&definition.prototype.inputs, &spec.inputs),
        outputs: side(&definition.prototype.outputs, &spec.outputs),
        dynamic_shape: spec.flag(Flag::DynamicShapeSupport) != Some(false),
        dynamic_rank: spec.flag(Flag::DynamicRankSupport) != Some(false),
        has_selector: selects && !spec.engine.is_cpu(),
        has_check: (!spec.engine.is_cpu() && !spec.lists_every_port())
            || spec.flag(Flag::NeedCheckSupport) == Some(true),
        keeps_fp32: spec.flag(Flag::PrecisionReduce) == Some(false),
        ..Kernel::default()
    };
    kernel.indexed()
}

/// The families that it has kernels for, by name.
pub(crate) fn families(definition: &Definition) -> impl Iterator<Item = String> {
    definition.kernels.iter().filter_map(|spec| spec.family.as_deref().map(String::from))
}
