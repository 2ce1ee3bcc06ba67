//! Which ops have a plugin, for which opsets, and the GE ops that each becomes.

use std::sync::LazyLock;

use crate::Release;

/// The last opset for which ONNX's own ops have plugins.
pub const NEWEST_OPSET: i64 = 18;
pub const OLDEST_OPSET: i64 = 8;

/// The parser reads these itself, in any domain and opset.
const OWN_TYPES: [(&str, &str); 3] =
    [("Constant", "Const FileConstant"), ("FileConstant", "FileConstant"), ("Input", "Data")];

/// A line of `ops.txt`. All but its first word is decoded only when asked for.
#[derive(Clone, Copy, Debug)]
pub struct Plugin {
    /// `Conv`, or `npu::NPUMish`.
    pub op: &'static str,
    rest: &'static str,
}

static PLUGINS: LazyLock<Vec<Plugin>> = LazyLock::new(|| {
    let lines = include_str!("ops.txt").lines().filter(|line| !line.starts_with('#'));
    lines.filter_map(|line| line.split_once(' ')).map(|(op, rest)| Plugin { op, rest }).collect()
});

impl Plugin {
    pub fn all() -> &'static [Self] {
        &PLUGINS
    }

    /// `op` is written as in [`Plugin::op`].
    pub fn find(op: &str) -> Option<Self> {
        PLUGINS.binary_search_by_key(&op, |plugin| plugin.op).ok().map(|at| PLUGINS[at])
    }

    fn word(self, index: usize) -> &'static str {
        self.rest.split(' ').nth(index).expect("a line has four words or more")
    }

    pub fn opsets(self) -> impl Iterator<Item = i64> {
        let number = |text: &str| text.parse::<i64>().expect("an opset is a number");
        self.word(0).split(',').flat_map(move |run| {
            let (first, last) = run.split_once('-').unwrap_or((run, run));
            number(first)..=number(last)
        })
    }

    pub fn takes(self, opset: i64) -> bool {
        self.opsets().any(|known| known == opset)
    }

    /// `9, 11 to 18`.
    pub(super) fn opsets_in_words(self) -> String {
        self.word(0).replace(',', ", ").replace('-', " to ")
    }

    /// Whether `release` is known to have it. A release that is not may have a closed one.
    pub(super) fn is_known_in(self, release: Release) -> bool {
        self.word(1) == "2023" || self.word(1).parse().is_ok_and(|first: Release| first <= release)
    }

    /// One node becomes only some of them. Constants and Identity are left out.
    pub fn ge_ops(self) -> impl Iterator<Item = &'static str> {
        self.rest.split(' ').skip(2)
    }
}

pub(super) fn is_own_type(op_type: &str) -> bool {
    OWN_TYPES.iter().any(|own| own.0 == op_type)
}

/// The GE ops that atc can make of an ONNX op, or `None` if it has no known plugin.
pub fn ge_ops_of(op: &str) -> Option<Vec<&'static str>> {
    match OWN_TYPES.iter().find(|own| own.0 == op) {
        Some((_, ge_ops)) => Some(ge_ops.split(' ').collect()),
        None => Plugin::find(op).map(|plugin| plugin.ge_ops().collect()),
    }
}

/// The ONNX ops of which atc can make this GE op.
pub fn onnx_ops_for(ge_op: &str) -> Vec<&'static str> {
    let own = OWN_TYPES.iter().filter(|own| own.1.split(' ').any(|it| it == ge_op));
    let plugins = PLUGINS.iter().filter(|plugin| plugin.ge_ops().any(|it| it == ge_op));
    own.map(|own| own.0).chain(plugins.map(|plugin| plugin.op)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_sorted_and_every_line_decodes() {
        assert!(PLUGINS.is_sorted_by(|left, right| left.op < right.op));
        for plugin in Plugin::all() {
            assert!(plugin.opsets().count() > 0 && plugin.ge_ops().count() > 0, "{plugin:?}");
            assert!(plugin.word(1) == "2023" || plugin.word(1).parse::<Release>().is_ok());
        }
    }

    #[test]
    fn ops_are_found_from_either_side() {
        assert_eq!(ge_ops_of("Gemm").unwrap(), ["Add", "MatMulV2", "Muls"]);
        assert_eq!(ge_ops_of("Loop"), None);
        assert_eq!(onnx_ops_for("SoftmaxV2"), ["Softmax"]);
        assert_eq!(onnx_ops_for("Mish"), ["Mish", "NPUMish", "npu::NPUMish"]);
        assert_eq!(onnx_ops_for("Const"), ["Constant"]);
    }
}
