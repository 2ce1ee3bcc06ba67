//! What the fuzz targets share. Each reads its input, and then puts whatever it got to use.

mod mutator;

use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs, process};

use fastrand::Rng;
pub use mutator::mutate_text;
use opwright_cann::{Document, Medium, Projects, Providers, Reading};
use opwright_check::{Checker, Sound};
use opwright_ir::{Attr, AttrValue, DataType, Format, OpView, Operand, TensorDesc};
use opwright_registry::{Definition, Registry};
use opwright_report::Report;
use opwright_target::{Offer, PrecisionMode, Target};

/// A chip, with the kernel tables of the toolkit at `ASCEND_HOME_PATH` if that is set.
pub static TARGETS: LazyLock<[Target; 1]> = LazyLock::new(|| {
    let toolkit = Vec::from_iter(env::var_os("ASCEND_HOME_PATH").map(PathBuf::from));
    let inventory = Providers::open(&toolkit).unwrap().inventory().unwrap();
    [Target::open("Ascend310P3", &inventory).unwrap()]
});

pub fn checker() -> Checker<'static> {
    Checker::for_targets(opwright_ops::registry(), &*TARGETS, PrecisionMode::default())
}

/// Choices that depend on the input alone, so that a finding can be run again.
pub fn choices(input: &[u8]) -> Rng {
    Rng::with_seed(crc32fast::hash(input).into())
}

/// For readers that take a path. Each call replaces the file of the one before.
pub fn scratch_file(content: &[u8]) -> PathBuf {
    let path = env::temp_dir().join(format!("opwright-fuzz-{}", process::id()));
    fs::write(&path, content).unwrap();
    path
}

/// No input may send control codes to a terminal.
pub fn print(report: &Report) {
    let text = report.to_text(false);
    assert!(!text.contains(|letter: char| letter.is_control() && letter != '\n'), "{text:?}");
}

/// Every fault in the text has a place, and every definition can be stored and checked against.
pub fn use_reading(reading: Reading, random: &mut Rng) {
    let mut faults = reading.diagnostics.iter().filter(|fault| fault.rule != "limit-exceeded");
    assert!(faults.all(|fault| fault.place().is_some()));
    print(&reading.diagnostics.into());
    for definition in &reading.definitions {
        let stored = postcard::to_stdvec(definition).unwrap();
        let restored: Definition = postcard::from_bytes(&stored).unwrap();
        assert_eq!(restored.prototype, definition.prototype);
        assert_eq!(restored.kernels, definition.kernels);
    }
    use_definitions(reading.definitions, &*TARGETS, random);
}

/// Reads `text` as a file of the example project, whose other files it is then compared with.
pub fn use_in_project(text: &[u8], path: &str, medium: Medium) {
    let header = include_bytes!("../../../examples/project/decay/op_graph/decay_proto.h");
    let projects = Projects::new(vec![
        Document::read(header.into(), "op_graph/decay_proto.h".as_ref(), Medium::Header),
        Document::read(text.into(), path.as_ref(), medium),
    ]);
    let mut report = projects.report();
    let definitions = projects.definitions(opwright_ops::registry(), &mut report.notes);
    assert!(
        definitions.iter().all(|it| it.kernels.iter().all(|kernel| kernel.fits(&it.prototype)))
    );
    use_reading(Reading { definitions, diagnostics: report.diagnostics }, &mut choices(text));
}

pub fn use_definitions(definitions: Vec<Definition>, targets: &[Target], random: &mut Rng) {
    for definition in definitions {
        let op_type = definition.prototype.op_type.clone();
        assert!(definition.prototype.to_string().starts_with(op_type.as_str()));
        // A toolkit's definition inherits the built-in rule, which must cope with its attrs.
        let mut registry = Registry::default();
        if let Some(built_in) = opwright_ops::registry().get(&op_type) {
            registry.insert(Definition::clone(built_in));
        }
        registry.insert(definition);
        check_some_ops(&op_type, &registry, targets, random);
    }
}

/// Checks a few ops that have about the right number of tensors.
pub fn check_some_ops(op_type: &str, registry: &Registry, targets: &[Target], random: &mut Rng) {
    let definition = registry.get(op_type).map(|found| &**found);
    let prototype = definition.map(|found| found.prototype.clone()).unwrap_or_default();
    let mut checker = Checker::for_targets(registry, targets, PrecisionMode::default());
    let required = prototype.attrs.iter().filter(|spec| spec.is_required);
    let attrs = required.map(|spec| Attr { name: spec.name.clone(), value: AttrValue::Int(1) });
    let attrs = Vec::from_iter(attrs);
    for extra in 0..3 {
        let descs = [any_desc(random), any_desc(random)];
        let mut operands = |count: usize| {
            Vec::from_iter((0..count).map(|_| Operand::new("", &descs[random.usize(..4) / 3])))
        };
        let inputs = &operands(prototype.inputs.len() + extra);
        let outputs = &operands(prototype.outputs.len() + extra / 2);
        checker.in_graph = random.bool();
        checker.check(OpView { op_type, inputs, outputs, attrs: &attrs }, definition, Sound::WHOLE);
    }
    print(&Vec::from_iter(checker.findings.drain(..).map(|found| found.diagnostic)).into());
    checker.into_coverage().notes(targets);
    for target in targets {
        Offer::new(target, op_type, definition).lines();
    }
}

pub fn any_desc(random: &mut Rng) -> TensorDesc {
    const DIMS: [i64; 7] = [-1, 0, 1, 3, 16, 17, i64::MAX];
    const FORMATS: [Format; 4] = [Format::ND, Format::NCHW, Format::NC1HWC0, Format::FRACTAL_NZ];
    let shape = Vec::from_iter((0..random.usize(..6)).map(|_| random.choice(DIMS).unwrap()));
    TensorDesc::new(&shape, DataType(random.i32(0..5)), random.choice(FORMATS).unwrap())
}
