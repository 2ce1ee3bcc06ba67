//! Work that must not touch Python, since it runs on a thread of ours.

use std::cell::Cell;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Python {
    Allowed,
    Barred,
    /// It is barred, and something has asked for it.
    Missed,
}

thread_local! {
    static PYTHON: Cell<Python> = const { Cell::new(Python::Allowed) };
}

/// `None` if `work` turns out to need Python. It must then be done again, where that is allowed.
pub fn without_python<T>(work: impl FnOnce() -> T) -> Option<T> {
    struct Restore(Python);
    impl Drop for Restore {
        fn drop(&mut self) {
            PYTHON.set(self.0);
        }
    }
    let _outer = Restore(PYTHON.replace(Python::Barred));
    Some(work()).filter(|_| PYTHON.get() == Python::Barred)
}

pub fn is_python_allowed() -> bool {
    PYTHON.get() == Python::Allowed
}

/// Whether Python may be called. If not, the work is void.
pub fn ask_for_python() -> bool {
    is_python_allowed() || {
        PYTHON.set(Python::Missed);
        false
    }
}
