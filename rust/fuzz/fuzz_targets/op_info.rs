//! Op info, as an ini file and as a table.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use opwright_cann::Medium;
use opwright_fuzz::{mutate_text, use_in_project};

fuzz_target!(|text: &[u8]| {
    use_in_project(text, "tbe/op_info_cfg/ai_core/ascend310p/decay.ini", Medium::OpInfo);
    use_in_project(text, "tbe/op_info_cfg/ai_core/ascend310p/decay.json", Medium::OpInfo);
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_text(data, size, max_size, seed)
});
