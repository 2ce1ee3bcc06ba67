//! The allocator on Linux.
//!
//! A graph or a long report is many small allocations. glibc serves them from fresh 4 KiB pages,
//! whose faults take a quarter of the time to build a large graph.

use std::ffi::c_long;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The address space that it takes at a time. Its own default is 1 GiB, which a process under
/// `ulimit -v` would then lack elsewhere.
const RESERVED_KIB: c_long = 64 << 10;

/// It must come before the first allocation.
pub fn configure() {
    mimalloc::option_set(mimalloc::sys::mi_option_arena_reserve, RESERVED_KIB);
}
