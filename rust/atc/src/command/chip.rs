//! The flags whose verdict depends on the chip.

use opwright_report::Diagnostic;

use super::values::number;
use super::{Command, DOUBTFUL_FLAG, FLAG_VALUE};
use crate::flags::FLAGS;

/// The families that atc's manual speaks of. Of others it says nothing either way.
const IN_MANUAL: &str = "950 910_93 910B 310B 310P 910";

/// `8`, `8|` or `8|16`: the cube cores, and perhaps the vector cores.
pub(super) fn core_counts(value: &str) -> Option<[Option<u64>; 2]> {
    let count = |text| number(text).filter(|&count| count > 0).map(|count| count as u64);
    match value.split_once('|').unwrap_or((value, "")) {
        (cube, "") => Some([Some(count(cube)?), None]),
        (cube, vector) => Some([Some(count(cube)?), Some(count(vector)?)]),
    }
}

impl Command {
    /// The error for a `--soc_version` that names no chip, for the reason given.
    pub fn unknown_chip(&self, reason: String) -> Diagnostic {
        self.point(FLAG_VALUE.raise(reason).ge_code("E20101"), "soc_version")
    }

    /// `family` is like `Ascend310P`, and `cores` are the chip's AI cores and vector cores.
    pub fn check_chip(&self, family: &str, cores: [Option<u64>; 2]) -> Vec<Diagnostic> {
        let mut faults = Vec::new();
        let asked = self.get("aicore_num").and_then(core_counts).unwrap_or_default();
        for ((asked, present), kind) in asked.into_iter().zip(cores).zip(["AI", "vector"]) {
            if let Some((asked, present)) = asked.zip(present).filter(|(a, p)| a > p && *p > 0) {
                let message = format!(
                    "--aicore_num asks for {asked} {kind} cores, but the chip has {present}"
                );
                faults.push(self.point(FLAG_VALUE.raise(message).ge_code("E20103"), "aicore_num"));
            }
        }
        let family = match family.trim_start_matches("Ascend") {
            "910_95" => "950",
            family => family,
        };
        let is_among = |families: &str| families.split(' ').any(|other| other == family);
        if !is_among(IN_MANUAL) {
            return faults;
        }
        for flag in
            FLAGS.iter().filter(|it| !it.chips.is_empty() || it.name.starts_with("precision_mode"))
        {
            let value = self.get(flag.name).filter(|it| !matches!(*it, "0" | "false" | "AiCore"));
            let chips = match value {
                Some(mode) if flag.name.starts_with("precision_mode") => chips_of_mode(mode),
                Some(_) => flag.chips,
                None => "",
            };
            if !chips.is_empty() && !is_among(chips) {
                let (name, chips) = (flag.name, chips.replace(' ', ", "));
                let message = format!(
                    "atc's manual offers this --{name} for the Ascend {chips}, but not the {family}"
                );
                faults.push(self.point(DOUBTFUL_FLAG.raise(message), name));
            }
        }
        faults
    }
}

fn chips_of_mode(mode: &str) -> &'static str {
    match mode.rsplit('_').next() {
        Some("bf16" | "bfloat16") => "950 910_93 910B 310B",
        Some("hif8") => "950",
        _ => "",
    }
}
