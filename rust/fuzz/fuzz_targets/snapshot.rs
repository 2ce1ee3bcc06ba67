//! Snapshots, and the three kinds of file in them.
//!
//! No mutation would get past a checksum and deflate. So an input is a kernel table, a SoC file or
//! a list of definitions, which is packed here, or else a whole snapshot, whose checksum is mended.

#![no_main]

use std::slice;

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use miniz_oxide::deflate::compress_to_vec;
use opwright_cann::Providers;
use opwright_cann::snapshot::{is_snapshot, read_definitions};
use opwright_fuzz::{
    any_desc, check_some_ops, choices, mutate_text, scratch_file, use_definitions,
};
use opwright_ir::Format;
use opwright_json::parse_document;
use opwright_target::{Engine, Target};

const SIGNATURE_AND_VERSION: &[u8; 16] = b"\x89OPWSNAP\r\n\x1a\n\x01\0\0\0";
const CHIP: &str = "Ascend310P3";
const TABLE: &[u8] = br#"{"Relu": {"input0": {"dtype": "float16", "format": "NC1HWC0"}}}"#;
const SOC_FILE: &[u8] = b"[SoCInfo]";
const NO_DEFINITIONS: &[u8] = &[0];

fuzz_target!(init: assert_that_packing_works(), |input: &[u8]| {
    let random = &mut choices(input);
    let engine = random.choice(Engine::ALL).unwrap();
    let path = scratch_file(&match input {
        _ if is_snapshot(input) => with_right_checksum(input.to_vec()),
        [b'{', ..] => pack([NO_DEFINITIONS, SOC_FILE, input], engine),
        [b'[' | b'#', ..] => pack([NO_DEFINITIONS, input, TABLE], engine),
        _ => pack([input, SOC_FILE, TABLE], Engine::AiCore),
    });
    let providers = Providers::open(slice::from_ref(&path));
    let Ok(inventory) = providers.and_then(|providers| providers.inventory()) else { return };
    let is_valid = inventory.validate().is_ok();
    let Ok(target) = Target::open(CHIP, &inventory) else { return assert!(!is_valid) };

    let (desc, groups) = (any_desc(random), random.u32(1..4));
    for &format in Format::KNOWN {
        _ = target.storage_size(&desc, Some(format), groups);
    }
    let targets = &[target];
    use_definitions(read_definitions(&path).unwrap_or_default(), targets, random);
    let table = parse_document(input, &mut Vec::new());
    let listed = table.iter().flat_map(|table| table.members()).map(|member| &*member.key);
    for op_type in listed.chain(["Relu"]) {
        check_some_ops(op_type, opwright_ops::registry(), targets, random);
    }
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_text(data, size, max_size, seed)
});

/// Else a change of format would have every input refused, and none would fail.
fn assert_that_packing_works() {
    let path = scratch_file(&pack([NO_DEFINITIONS, SOC_FILE, TABLE], Engine::AiCore));
    read_definitions(&path).unwrap();
    let inventory = Providers::open(&[path]).unwrap().inventory().unwrap();
    assert!(Target::open(CHIP, &inventory).unwrap().has_tables());
}

/// Takes the definitions, the SoC file and the kernel table.
fn pack(parts: [&[u8]; 3], engine: Engine) -> Vec<u8> {
    let mut pieces = Vec::new();
    let [definitions, soc_file, table] = parts.map(|part| {
        let start = pieces.len();
        pieces.extend(compress_to_vec(part, 0));
        ("piece", start, pieces.len())
    });
    let table = (engine.name(), None::<&str>, None::<&str>, table);
    let manifest = (Some("8.1"), definitions, vec![(CHIP, soc_file)], vec![table]);
    let manifest = postcard::to_stdvec(&manifest).unwrap();
    with_right_checksum([&SIGNATURE_AND_VERSION[..], &[0; 4], &manifest, &pieces].concat())
}

fn with_right_checksum(mut file: Vec<u8>) -> Vec<u8> {
    let rest = file.get_mut(SIGNATURE_AND_VERSION.len()..);
    if let Some((checksum, body)) = rest.and_then(<[u8]>::split_first_chunk_mut) {
        *checksum = crc32fast::hash(body).to_le_bytes();
    }
    file
}
