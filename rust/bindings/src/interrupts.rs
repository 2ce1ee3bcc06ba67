//! How Ctrl-C stops work in the core, which knows nothing of Python's exceptions.

use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::thread;
use std::time::{Duration, Instant};

use opwright_oplist::{Interrupted, Run};
use pyo3::prelude::*;

thread_local! {
    /// An exception that is no fault of a rule, such as `KeyboardInterrupt`, on its way past Rust.
    static INTERRUPTION: RefCell<Option<PyErr>> = const { RefCell::new(None) };
}

/// Raises what interrupted a Python rule on this thread, or else any pending signal. It must follow
/// every call that may have run shape rules.
pub fn check_interrupts(py: Python) -> PyResult<()> {
    INTERRUPTION.take().map_or_else(|| py.check_signals(), Err)
}

/// Holds `error` for [`check_interrupts`]. Until then, no Python rule runs on this thread.
pub fn keep_interruption(error: PyErr) {
    INTERRUPTION.set(Some(error));
}

/// Whether an exception is waiting for [`check_interrupts`].
pub fn is_interrupted() -> bool {
    INTERRUPTION.with_borrow(Option::is_some)
}

/// Runs `work` without the interpreter, but for a look at its signals now and then.
pub fn detached<T: Send>(
    py: Python,
    jobs: Option<NonZeroUsize>,
    work: impl FnOnce(Run) -> Result<T, Interrupted> + Send,
) -> PyResult<T> {
    // Attaching waits for any other Python thread to let go, which takes up to 5 ms.
    const POLL_INTERVAL: Duration = Duration::from_millis(50);
    let mut interruption = None;
    let outcome = py.detach(|| {
        let threads =
            jobs.or_else(|| thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN);
        let mut polled = Instant::now();
        let interruption = &mut interruption;
        let should_stop = move || {
            if polled.elapsed() > POLL_INTERVAL {
                *interruption = Python::attach(check_interrupts).err();
                polled = Instant::now();
            }
            interruption.is_some()
        };
        work(Run { threads, should_stop: Box::new(should_stop) })
    });
    let value =
        outcome.map_err(|Interrupted| interruption.expect("nothing else stops the work"))?;
    check_interrupts(py).map(|()| value)
}
