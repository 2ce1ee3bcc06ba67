//! What the path of a file tells: its project, and the chips that it is for.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use opwright_ir::Name;
use opwright_registry::Engine;

/// The folders into which ops-nn, msopgen, the older samples and vendor packages divide a project.
const PARTS: [&str; 15] = [
    "op_graph",
    "op_host",
    "op_kernel",
    "op_kernel_aicpu",
    "op_proto",
    "op_impl",
    "op_info_cfg",
    "graph",
    "framework",
    "onnx_plugin",
    "tbe",
    "cpu",
    "cpukernel",
    "ai_core",
    "vector_core",
];

/// A file lies at most this deep in its part, as in `op_host/config/ascend910b/`.
const DEPTH_IN_PART: usize = 3;

/// `path` from the root, without `.` and `..`, so that two spellings of it are equal.
pub(super) fn whole(path: &Path) -> PathBuf {
    let mut whole = PathBuf::new();
    for part in std::path::absolute(path).unwrap_or_else(|_| path.into()).components() {
        if part == Component::ParentDir { _ = whole.pop() } else { whole.push(part) }
    }
    whole
}

/// The folder above the parts, if `file` lies in one.
pub(super) fn project_of(file: &Path) -> Option<&Path> {
    let is_part = |folder: &Path| PARTS.contains(&name_of(folder));
    let part = file.ancestors().skip(1).take(DEPTH_IN_PART).find(|folder| is_part(folder))?;
    part.ancestors().find(|folder| !is_part(folder))
}

/// From a name such as `aic-ascend910b-ops-info.ini`, or else from the folder of `file`.
pub(super) fn family_of(file: &Path) -> Option<Name> {
    let in_name = name_of(file).strip_prefix("aic-").and_then(|rest| rest.split_once("-ops-info"));
    let in_folder = || {
        let folder = file.parent()?;
        let holds_families =
            ["ai_core", "vector_core", "config"].contains(&name_of(folder.parent()?));
        let name = name_of(folder);
        (holds_families
            || name.to_ascii_lowercase().starts_with("ascend") && name.contains(char::is_numeric))
        .then_some(name)
    };
    Some(in_name.map(|(family, _)| family).or_else(in_folder)?.to_ascii_lowercase().into())
}

pub(super) fn engine_of(file: &Path) -> Engine {
    let by_name = |folder| match name_of(folder) {
        "ai_core" => Some(Engine::AiCore),
        "vector_core" => Some(Engine::VectorCore),
        "dsa_core" => Some(Engine::Dsa),
        "aicpu" | "aicpu_kernel" | "op_kernel_aicpu" | "cpu" => Some(Engine::AiCpu),
        _ => None,
    };
    file.ancestors().skip(1).take(DEPTH_IN_PART + 1).find_map(by_name).unwrap_or_default()
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(OsStr::to_str).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_layout_leads_to_its_project_and_family() {
        for (file, family) in [
            ("op_graph/a_proto.h", None),
            ("op_host/arch35/a_def.cpp", None),
            ("op_host/config/kirinx90/a_binary.json", Some("kirinx90")),
            ("op_host/Ascend910B/a_binary.json", Some("ascend910b")),
            ("op_proto/inc/a.h", None),
            ("framework/onnx_plugin/a.cc", None),
            ("tbe/op_info_cfg/ai_core/ascend310/a.ini", Some("ascend310")),
            ("cpukernel/op_info_cfg/aicpu_kernel/a.ini", None),
            (
                "op_impl/ai_core/tbe/config/x/aic-ascend910_93-ops-info-nn.json",
                Some("ascend910_93"),
            ),
            ("op_impl/cpu/config/cust_aicpu_kernel.json", None),
        ] {
            let path = Path::new("framework/a").join(file);
            assert_eq!(project_of(&path), Some(Path::new("framework/a")), "{file}");
            assert_eq!(family_of(&path).as_deref(), family, "{file}");
        }
        assert_eq!(project_of(Path::new("a/include/a.h")), None);
    }
}
