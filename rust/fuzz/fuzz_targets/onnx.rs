//! ONNX models. What can be read is checked, given shapes, drawn and lowered.

#![no_main]

use libfuzzer_sys::fuzz_target;
use opwright_atc::ModelFlags;
use opwright_driver::model::{Request, Run};
use opwright_fuzz::{checker, choices, print, scratch_file};
use opwright_lower::Weights;
use opwright_lower::onnx::{NoExtensions, OnnxModel};
use opwright_onnx::Model;

fuzz_target!(|input: &[u8]| {
    let path = scratch_file(input);
    let Ok(mut model) = Model::read(&path) else { return };
    // A model from memory has no folder, so no input can name a weight file that exists.
    if !model.weights.locations().is_empty() {
        let Ok(from_memory) = Model::decode(input) else { return };
        model = from_memory;
    }
    let Ok(mut model) = OnnxModel::new(model, &path, NoExtensions) else { return };
    let flags = &ModelFlags::default();
    let request = Request { path: "net.onnx", flags, dims: &[], shares_passes: true };
    let run = Run::new(&mut model, request, opwright_ops::registry());
    match choices(input).u8(..4) {
        0 => print(&run.check(&mut checker())),
        1 => _ = run.shapes().to_json(),
        2 => print(&run.draw(&mut checker()).report),
        _ => match run.lower(Weights::Load) {
            Ok(graph) => print(&opwright_graph::check(&graph, &mut checker())),
            Err(faults) => print(&faults.into()),
        },
    }
});
