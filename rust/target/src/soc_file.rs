//! The reader of a toolkit's SoC files.

use opwright_ir::DataType;
use opwright_report::quoted;

use crate::Soc;

/// Overrides the figures of `soc` with those that the file gives. A fault comes with its line.
pub(crate) fn apply(text: &str, soc: &mut Soc) -> Result<(), (usize, String)> {
    let mut section = String::new();
    let lines = text.trim_start_matches('\u{FEFF}').lines().flat_map(|line| line.split('\r'));
    for (index, line) in lines.enumerate() {
        let line = line.split('#').next().unwrap_or_default().trim();
        if let Some(name) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            section = name.trim().to_ascii_lowercase();
        } else if let Some((key, value)) = line.split_once('=').filter(|pair| !pair.1.is_empty()) {
            let (key, value) = (key.trim(), value.trim());
            set(soc, &section, &key.to_ascii_lowercase(), value).map_err(|expected| {
                let (key, value) = (quoted(key), quoted(value));
                (index + 1, format!("expected {expected} for {key}, found {value}"))
            })?;
        }
    }
    if section.is_empty() {
        return Err((1, "expected sections such as `[SoCInfo]`, found none".into()));
    }
    if soc.family.is_empty() {
        return Err((1, "expected `Short_SoC_version` under `[version]`, found none".into()));
    }
    Ok(())
}

/// `section` and `key` are in lower case. Fails with what was expected.
fn set(soc: &mut Soc, section: &str, key: &str, value: &str) -> Result<(), &'static str> {
    match (section, key) {
        ("version", "short_soc_version") => soc.family = value.into(),
        ("version", "aic_version") => soc.architecture = Some(value.into()),
        ("dtypemkn", "default") => soc.blocks.default = block_sizes(value)?,
        ("dtypemkn", _) => {
            if let Some(dtype) = DataType::from_name(key) {
                soc.blocks.by_dtype.retain(|&(known, _)| known != dtype);
                soc.blocks.by_dtype.push((dtype, block_sizes(value)?));
            }
        }
        ("aicoreintrinsicdtypemap", _) => match value.to_ascii_lowercase().split_once('|') {
            Some(("intrinsic_vconv", dtypes)) => soc.bf16 = dtypes.contains("bf16"),
            Some(("intrinsic_mmad", dtypes)) => {
                soc.fp32_cube = dtypes.split(',').any(|word| word.trim() == "f322f32");
            }
            _ => {}
        },
        _ => {
            if let Some(figure) = figure(soc, section, key) {
                *figure = Some(value.parse().map_err(|_| "a whole number")?);
            }
        }
    }
    Ok(())
}

fn figure<'a>(soc: &'a mut Soc, section: &str, key: &str) -> Option<&'a mut Option<u64>> {
    Some(match (section, key) {
        ("socinfo", "ai_core_cnt") => &mut soc.ai_cores,
        ("socinfo", "cube_core_cnt") => &mut soc.cube_cores,
        ("socinfo", "vector_core_cnt") => &mut soc.vector_cores,
        ("socinfo", "ai_cpu_cnt") => &mut soc.ai_cpus,
        ("socinfo", "memory_size") => &mut soc.memory,
        ("socinfo", "l2_size") => &mut soc.l2,
        ("aicorespec", "ub_size") => &mut soc.unified_buffer,
        ("aicorespec", "l1_size") => &mut soc.l1,
        ("aicorespec", "l0_a_size") => &mut soc.l0a,
        ("aicorespec", "l0_b_size") => &mut soc.l0b,
        ("aicorespec", "l0_c_size") => &mut soc.l0c,
        _ => return None,
    })
}

fn block_sizes(value: &str) -> Result<[u32; 3], &'static str> {
    let size = |word: &str| word.trim().parse().ok().filter(|&size| size > 0);
    let sizes: Option<Vec<u32>> = value.split(',').map(size).collect();
    sizes.and_then(|sizes| sizes.try_into().ok()).ok_or("three positive numbers")
}
