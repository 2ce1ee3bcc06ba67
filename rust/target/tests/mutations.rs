//! No table or SoC file, however mangled, makes a reader or a judgement panic.

use opwright_ir::{Attr, AttrValue, DataType, Format, OpView, Operand, TensorDesc};
use opwright_target::{
    Engine, Inventory, Offer, OpenError, PrecisionMode, Query, Resource, TableFile, Target,
};

const TABLE: &str = r#"{"Op": {
  "input0": {"name": "x", "dtype": "float16,float,int8", "format": "NC1HWC0,NCHW,NCHW",
             "unknownshape_format": "NULL", "paramType": "dynamic"},
  "input1": {"name": "k", "dtype": "int32,int32,int64", "valueDepend": "required",
             "type": "DT_INT32,T_FLOAT16"},
  "dynamic_output3": {"name": "y", "dtype": "float16,float,int8", "initValue": "{\"a\": 0}"},
  "attr_mode": {"type": "int", "value": "1,5"}, "promoteType": {"value": "x,k"},
  "dynamicShapeSupport": {"flag": "true"}, "precision_reduce": {"flag": "False"}},
 "OpD": {"input0": {"dtype": "float"}}}"#;

const SOC_FILE: &str = "[version]\nShort_SoC_version=Test\n[SoCInfo]\nmemory_size=1024 # bytes\n\
    [DtypeMKN]\nDefault=16,16,16\nDT_INT8=1,32,16\n\
    [AICoreintrinsicDtypeMap]\n0=Intrinsic_mmad|f322f32\n";

const ROUNDS: usize = 4000;

fn mutated(text: &str, rng: &mut fastrand::Rng) -> Vec<u8> {
    const TELLING: &[u8] = b"\"\\{}[],:=#0199\n \xff\xc3";
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..rng.usize(1..4) {
        let at = rng.usize(..bytes.len());
        let end = bytes.len().min(at + rng.usize(1..12));
        match rng.u8(..4) {
            0 => bytes[at] = TELLING[rng.usize(..TELLING.len())],
            1 => bytes.insert(at, TELLING[rng.usize(..TELLING.len())]),
            2 => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
            _ => drop(bytes.drain(at..end)),
        }
    }
    bytes
}

fn open(table: Vec<u8>, engine: Engine, soc_file: Vec<u8>) -> Result<Target, OpenError> {
    let file = |name: &str, bytes: Vec<u8>| Resource::new(name.into(), move || Ok(bytes.clone()));
    let inventory = Inventory {
        version: None,
        soc_files: vec![("Chip".into(), file("Chip.ini", soc_file))],
        tables: vec![TableFile::new(engine, None, None, file("table.json", table))],
    };
    Target::open("Chip", &inventory)
}

fn random_desc(rng: &mut fastrand::Rng) -> TensorDesc {
    let dims = [-2, -1, 0, 1, 3, 17, i64::MAX];
    let shape: Vec<_> = (0..rng.usize(..7)).map(|_| dims[rng.usize(..dims.len())]).collect();
    let mut desc = TensorDesc::new(&shape, DataType(rng.i32(-1..12)), Format(rng.u8(..56)));
    (desc.sub_format, desc.c0_code) = (rng.u16(..) >> rng.u8(..16), rng.u8(..40));
    desc
}

#[test]
fn mangled_tables_are_refused_or_judge() {
    let (mut rng, mut read) = (fastrand::Rng::with_seed(4), 0);
    for _ in 0..ROUNDS {
        let engine = Engine::ALL[rng.usize(..Engine::ALL.len())];
        let target = match open(mutated(TABLE, &mut rng), engine, SOC_FILE.into()) {
            Ok(target) => target,
            Err(error) => {
                assert!(error.to_string().starts_with("table.json:"), "{error}");
                continue;
            }
        };
        read += 1;
        let descs: Vec<_> = (0..rng.usize(1..6)).map(|_| random_desc(&mut rng)).collect();
        let operands: Vec<_> = descs.iter().map(|desc| Operand::new("", desc)).collect();
        let (inputs, outputs) = operands.split_at(rng.usize(..operands.len()));
        let attrs = [Attr { name: "mode".into(), value: AttrValue::Int(rng.i64(0..2)) }];
        let view = OpView { op_type: "Op", inputs, outputs, attrs: &attrs };
        let query = Query { view, op: None, mode: PrecisionMode::default(), in_graph: rng.bool() };

        let offer = Offer::new(&target, "Op", None);
        offer.judge(&query);
        offer.loophole(&query);
        assert!(!offer.lines().is_empty());
        for kernel in &offer.kernels {
            let nearest = kernel.nearest(&query).unwrap_or_default();
            assert!(nearest.iter().all(|(tensor, dtype)| tensor.port.row.contains(dtype)));
        }
    }
    assert!((ROUNDS / 20..ROUNDS).contains(&read), "{read} tables were read");
}

#[test]
fn mangled_soc_files_are_refused_or_lay_tensors_out() {
    let (mut rng, mut laid_out) = (fastrand::Rng::with_seed(5), 0);
    for _ in 0..ROUNDS {
        match open("{}".into(), Engine::AiCore, mutated(SOC_FILE, &mut rng)) {
            Ok(target) => {
                let (desc, groups) = (random_desc(&mut rng), rng.u32(..) >> rng.u8(..32));
                let size = |format: &Format| target.storage_size(&desc, Some(*format), groups);
                laid_out += Format::KNOWN.iter().filter(|format| size(format).is_ok()).count();
            }
            Err(error) => assert!(error.to_string().starts_with("Chip.ini:"), "{error}"),
        }
    }
    assert!(laid_out > ROUNDS);
}
