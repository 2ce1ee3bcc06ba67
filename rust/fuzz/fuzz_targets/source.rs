//! The C++ sources of operator projects.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use opwright_cann::{Reading, read_source};
use opwright_fuzz::{choices, mutate_text, use_reading};
use opwright_registry::{Origin, Tier};

fuzz_target!(|text: &[u8]| {
    let source = read_source(text, "op_def.cpp", None);
    let origin = Origin { tier: Tier::User, place: "op_def.cpp".into() };
    let definitions = Vec::from_iter(source.op_defs.iter().map(|op| op.definition(origin.clone())));
    for definition in &definitions {
        assert!(definition.kernels.iter().all(|kernel| kernel.fits(&definition.prototype)));
    }
    let idle = source.registrations.iter().filter_map(|it| it.fault(None).cloned());
    let diagnostics = source.diagnostics.iter().cloned().chain(idle).collect();
    use_reading(Reading { definitions, diagnostics }, &mut choices(text));
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_text(data, size, max_size, seed)
});
