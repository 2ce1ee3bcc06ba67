//! The lists of an op's prebuilt kernels.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use opwright_cann::Medium;
use opwright_fuzz::{mutate_text, use_in_project};

fuzz_target!(|text: &[u8]| {
    use_in_project(text, "op_host/config/ascend910b/decay_binary.json", Medium::BinaryConfig);
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_text(data, size, max_size, seed)
});
