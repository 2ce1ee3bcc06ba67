//! No input, however senseless, makes a built-in rule panic, hang or give a negative size.

use fastrand::Rng;
use opwright_ir::limits::{MAX_OP_ITEMS, MAX_RANK};
use opwright_ir::{
    Attr, AttrType, AttrValue, DataType, Dim, Dims, Format, Known, OpView, Operand, TensorDesc,
};
use opwright_registry::{AttrSpec, Definition, Op, Outputs, PortKind, ShapeRule, Stop};

const CALLS_PER_OP: u64 = 1500;

fn number(rng: &mut Rng) -> i64 {
    match rng.u8(..16) {
        0 => rng.choice([i64::MIN, i64::MAX, i64::MAX - 1, 1 << 32, -(1 << 40)]).unwrap(),
        1..=3 => rng.i64(-4..=0),
        _ => rng.i64(0..=4),
    }
}

fn dim(rng: &mut Rng) -> Dim {
    let size = number(rng).saturating_abs();
    match rng.u8(..10) {
        0 => Dim::ANY,
        1 => Dim::between(size, size.saturating_add(3)),
        _ => Dim::fixed(size),
    }
}

/// Most tensors of one call are alike, or few calls would get past a rule's first test.
fn tensor(rng: &mut Rng, usual: &Dims, format: Format) -> (TensorDesc, Option<Dims>) {
    if rng.u8(..3) == 0 {
        let length = rng.choice([1, 1, 2, 3, 4, usual.len(), 2 * usual.len()]).unwrap();
        let value = |rng: &mut Rng| if rng.u8(..10) == 0 { dim(rng) } else { number(rng).into() };
        let shape = match rng.u8(..4) {
            0 => (0..rng.usize(..4)).map(|_| rng.i64(0..4)).collect(),
            _ => vec![length as i64],
        };
        let values = (0..shape.iter().product()).map(|_| value(rng)).collect();
        return (TensorDesc::new(&shape, DataType::INT64, Format::ND), Some(values));
    }
    let dims = match rng.u8(..10) {
        0 => None,
        1..=3 => Some((0..rng.usize(..6)).map(|_| dim(rng)).collect()),
        _ => Some(usual.clone()),
    };
    let dtype =
        rng.choice([DataType::FLOAT16, DataType::FLOAT16, DataType::INT8, DataType::UNDEFINED]);
    (TensorDesc::from_dims(dims.as_deref(), dtype.unwrap(), format), None)
}

fn attr(rng: &mut Rng, spec: &AttrSpec, rank: usize) -> Option<Attr> {
    const WORDS: &str = "SAME VALID CALCULATED NCHW NHWC NCDHW BSH BNSD ab,bc->ac ...a,a... ?";
    if !spec.is_required && rng.bool() {
        return None;
    }
    let length = rng.choice([0, 1, 2, 4, 6, rank, rank]).unwrap();
    let ints = |rng: &mut Rng, length| (0..length).map(|_| number(rng)).collect();
    let value = match spec.attr_type {
        AttrType::Int => AttrValue::Int(number(rng)),
        AttrType::Bool => AttrValue::Bool(rng.bool()),
        AttrType::Float => AttrValue::Float(number(rng) as f64 / rng.i8(0..3) as f64),
        AttrType::String => AttrValue::String(rng.choice(Vec::from_iter(WORDS.split(' ')))?.into()),
        AttrType::DataType => AttrValue::DataType(DataType(rng.i32(0..12))),
        AttrType::ListInt => AttrValue::ListInt(ints(rng, length)),
        AttrType::ListListInt => {
            AttrValue::ListListInt((0..length).map(|_| ints(rng, 2)).collect())
        }
        _ => return None,
    };
    Some(Attr { name: spec.name.clone(), value })
}

fn call(definition: &Definition, seed: u64) {
    let (rng, prototype) = (&mut Rng::with_seed(seed), &definition.prototype);
    let usual: Dims = (0..rng.usize(..6)).map(|_| dim(rng)).collect();
    let format = rng.choice([Format::ND, Format::NCHW, Format::NHWC, Format::NCDHW]).unwrap();
    let mut tensors = Vec::new();
    for port in &prototype.inputs {
        let count = if port.is_dynamic() { rng.usize(..4) } else { 1 };
        for member in 0..count {
            let absent = port.kind == PortKind::Optional && rng.bool();
            let tensor =
                if absent { (TensorDesc::absent(), None) } else { tensor(rng, &usual, format) };
            tensors.push((format!("{}{member}", port.name), tensor));
        }
    }
    let inputs: Vec<_> = (tensors.iter())
        .map(|(name, (desc, values))| Operand {
            is_plain: desc.is_plain(),
            ..Operand::new(name, desc)
                .holding(values.as_deref().map_or(Known::Nothing, Known::Ints))
        })
        .collect();
    let attrs: Vec<_> =
        prototype.attrs.iter().filter_map(|spec| attr(rng, spec, usual.len())).collect();
    let view = OpView { op_type: &prototype.op_type, inputs: &inputs, outputs: &[], attrs: &attrs };
    let Some(op) = Op::bind(prototype, view) else { return };

    let mut outputs = Outputs::default();
    let run = std::panic::AssertUnwindSafe(|| definition.infer(&op, &mut outputs));
    let outcome = std::panic::catch_unwind(run).unwrap_or_else(|_| panic!("{view:?}"));
    if matches!(outcome, Ok(()) | Err(Stop::Unknown(_))) {
        let sane =
            |dims: &Dims| dims.len() <= 4 * MAX_RANK && dims.iter().all(|dim| dim.low() >= 0);
        assert!(outputs.len() <= MAX_OP_ITEMS, "{view:?}");
        assert!(outputs.iter().flat_map(|output| &output.dims).all(sane), "{view:?}\n{outputs:?}");
    }
}

#[test]
fn rules_survive_senseless_input() {
    for definition in opwright_ops::registry().definitions() {
        // Ops with no rule share all their code, and most others of the catalogue share much of it.
        let calls = match definition.rule {
            ShapeRule::Unknown(_) => CALLS_PER_OP / 100,
            _ if definition.origin.is_catalogue() => CALLS_PER_OP / 5,
            _ => CALLS_PER_OP,
        };
        (0..calls).for_each(|seed| call(definition, seed));
    }
}
