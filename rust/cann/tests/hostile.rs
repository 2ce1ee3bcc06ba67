//! No input makes a reader panic or stall.

use opwright_cann::limits::MAX_FAULTS;
use opwright_cann::{Reading, read_header, read_msopgen};
use opwright_registry::Tier;

const HEADER: &str = r#"#define TYPES DT_FLOAT, \
  DT_INT8 /* a */
#if 0
REG_OP(Off)
#endif
REG_OP(First) // 算子
  .INPUT(x, TensorType({TYPES})).DYNAMIC_INPUT(w, "T").OUTPUT(y, "U")
  .ATTR(a, ListFloat, {1.f / 4, -static_cast<float>(0x1F), 1e-5f}).ATTR(s, String, "a\"\x41\101")
  .ATTR(l, ListListInt, {{1, (2 * 3)}, ge::UNKNOWN_RANK}).GRAPH(g)
  .DATATYPE(T, ListTensorType(ALL)).DATATYPE(U, Promote({"T", "T"}))
  .OP_END_FACTORY_REG(First);
REG_OP(Second).REQUIRED_ATTR(t, Type).OP_END_FACTORY_REG(Second)
"#;

const MSOPGEN: &str = r#"[{"op": "First", "language": "cpp",
  "input_desc": [{"name": "x", "param_type": "dynamic", "type": ["fp16", "all"], "format": "ND"},
                 {"name": "w", "data_type_list": ["fp32"], "format": ["ND", "NCHW"]}],
  "output_desc": [{"name": "y", "type": ["I8_NCHW", "BOOL_5HD"]}],
  "attr": [{"name": "a", "param_type": "optional", "type": "list_int", "default_value": "{1, 2}"},
           {"name": "算", "param_type": "optional", "type": "list_string", "default_value": ["\u7b97"]}]},
 {"op": "Second", "input_desc": [{"name": "x", "type": "half", "format": "ND"}]}]"#;

type Reader = fn(&[u8], &str, Tier) -> Reading;

fn mutated(sample: &str, random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = sample.as_bytes().to_vec();
    for _ in 0..random.usize(1..4) {
        let (at, from) = (random.usize(..=bytes.len()), random.usize(..sample.len()));
        let end = (at + random.usize(..6)).min(bytes.len());
        let filling = match random.u8(..16) {
            0 => return bytes[..at].to_vec(),
            1..4 => vec![random.u8(..)],
            4..8 => Vec::new(),
            _ => sample.bytes().skip(from).take(random.usize(1..24)).collect(),
        };
        bytes.splice(at..end, filling);
    }
    bytes
}

#[test]
fn every_mutant_gets_definitions_or_located_faults() {
    let mut random = fastrand::Rng::with_seed(3);
    for (sample, read) in [(HEADER, read_header as Reader), (MSOPGEN, read_msopgen)] {
        assert_eq!(read(sample.as_bytes(), "f", Tier::User).definitions.len(), 2);
        for _ in 0..10_000 {
            let bytes = mutated(sample, &mut random);
            let reading = read(&bytes, "f", Tier::User);
            assert!(reading.diagnostics.iter().all(|fault| fault.place().is_some()));
            for found in &reading.definitions {
                assert!(found.kernels.iter().all(|kernel| kernel.fits(&found.prototype)));
            }
        }
    }
}

/// At this length, a quadratic reader would take minutes, and a recursive one overflow its stack.
#[test]
fn long_runs_of_anything() {
    let run = |read: Reader, before: &str, piece: &str, after: &str| {
        let text = [before, &piece.repeat(100_000), after].concat();
        assert!(read(text.as_bytes(), "f", Tier::User).diagnostics.len() <= MAX_FAULTS + 1);
    };
    let pieces =
        ["(", "{", "-", "/*", "\"", "'\n", "\\\n", "#/*", "1,", "1+", "x ", "REG_OP(", "#if 0\n"];
    for piece in pieces {
        run(read_header, "", piece, "");
        run(read_header, "REG_OP(X).ATTR(a, Int, ", piece, "1).OP_END_FACTORY_REG(X)");
        run(read_header, "REG_OP(X).INPUT(x, {", piece, "}).OP_END_FACTORY_REG(X)");
    }
    run(read_header, "#define A DT_INT8\n", "#define A A A\n", "");

    let default = r#"{"op": "X", "attr": [{"name": "a", "type": "int", "param_type": "optional", "default_value": ""#;
    run(read_msopgen, default, "(", r#""}]}"#);
    run(read_msopgen, "", "[", "");
    run(read_msopgen, "[", r#"{"op": "X"},"#, "0]");
    run(read_msopgen, "{", r#""k": 0,"#, r#""op": "X"}"#);
    run(read_msopgen, r#"{"op": "X", "input_desc": [{"name": "x", "type": ["#, "0,", "0]}]}");
}
