//! msopgen's op definitions.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use opwright_cann::read_msopgen;
use opwright_driver::{Dialect, advice_on_content};
use opwright_fuzz::{choices, mutate_text, use_reading};
use opwright_registry::Tier;

fuzz_target!(|text: &[u8]| {
    Dialect::of(text);
    advice_on_content(text);
    let reading = read_msopgen(text, "ops.json", Tier::User);
    for found in &reading.definitions {
        assert!(found.kernels.iter().all(|kernel| kernel.fits(&found.prototype)));
    }
    use_reading(reading, &mut choices(text));
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_text(data, size, max_size, seed)
});
