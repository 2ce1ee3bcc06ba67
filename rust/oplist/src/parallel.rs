//! Tasks that run on many threads, with results that are taken in order.
//!
//! The threads belong to one call: a pool that outlived it would hang a forked process.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

/// Results per thread that may wait to be taken, which bounds the memory.
const BACKLOG: usize = 8;

/// As for a main thread. JSON nested to the limit takes half a MiB, or 4 in a debug build.
const STACK_BYTES: usize = 8 << 20;

/// Runs tasks `0..count`, and passes each result to `take` in that order, on the calling thread,
/// with no lock held. That thread is one of the `threads`, and each has its own `State`.
pub fn in_order<State, Output: Send, Error>(
    count: usize,
    threads: usize,
    new_state: impl Fn() -> State + Sync,
    run: impl Fn(&mut State, usize) -> Output + Sync,
    mut take: impl FnMut(&mut State, usize, Output) -> Result<(), Error>,
) -> Result<(), Error> {
    let threads = threads.clamp(1, count.max(1));
    let queue = Queue {
        count,
        backlog: BACKLOG * threads,
        tasks: Mutex::new(Tasks {
            taken: 0,
            started: VecDeque::new(),
            waiting: 0,
            is_closed: false,
        }),
        changed: Condvar::new(),
    };
    thread::scope(|scope| {
        let _closer = Closer(&queue);
        let help = || {
            let closer = Closer(&queue);
            let (mut state, mut tasks) = (new_state(), queue.lock());
            while !tasks.is_closed && tasks.next() < count {
                tasks = queue.work_or_wait(tasks, |task| run(&mut state, task));
            }
            std::mem::forget(closer);
        };
        for _ in 1..threads {
            // Where the system has no thread to spare, the others do its share.
            let _ = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, help);
        }

        let mut state = new_state();
        for task in 0..count {
            let mut tasks = queue.lock();
            let output = loop {
                assert!(!tasks.is_closed, "a worker thread panicked");
                if let Some(output) = tasks.started.front_mut().and_then(Option::take) {
                    break output;
                }
                tasks = queue.work_or_wait(tasks, |task| run(&mut state, task));
            };
            tasks.started.pop_front();
            tasks.taken += 1;
            queue.announce(&tasks);
            drop(tasks);
            take(&mut state, task, output)?;
        }
        Ok(())
    })
}

struct Queue<Output> {
    count: usize,
    backlog: usize,
    tasks: Mutex<Tasks<Output>>,
    changed: Condvar,
}

struct Tasks<Output> {
    taken: usize,
    /// From task number `taken` on, each with its result once there is one.
    started: VecDeque<Option<Output>>,
    /// Threads that wait for a change. Waking none still costs a system call.
    waiting: usize,
    is_closed: bool,
}

type Locked<'a, Output> = MutexGuard<'a, Tasks<Output>>;

impl<Output> Tasks<Output> {
    fn next(&self) -> usize {
        self.taken + self.started.len()
    }
}

impl<Output> Queue<Output> {
    fn lock(&self) -> Locked<'_, Output> {
        self.tasks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn announce(&self, tasks: &Tasks<Output>) {
        if tasks.waiting > 0 {
            self.changed.notify_all();
        }
    }

    /// Runs the next task, or waits for a change if none may start.
    fn work_or_wait<'a>(
        &'a self,
        mut tasks: Locked<'a, Output>,
        run: impl FnOnce(usize) -> Output,
    ) -> Locked<'a, Output> {
        let task = tasks.next();
        if task == self.count || tasks.started.len() == self.backlog {
            tasks.waiting += 1;
            tasks = self.changed.wait(tasks).unwrap_or_else(PoisonError::into_inner);
            tasks.waiting -= 1;
            return tasks;
        }
        tasks.started.push_back(None);
        drop(tasks);
        let output = run(task);
        let mut tasks = self.lock();
        let position = task - tasks.taken;
        tasks.started[position] = Some(output);
        self.announce(&tasks);
        tasks
    }
}

/// Releases the other threads when its own leaves, be it by an error or a panic.
struct Closer<'a, Output>(&'a Queue<Output>);

impl<Output> Drop for Closer<'_, Output> {
    fn drop(&mut self) {
        self.0.lock().is_closed = true;
        self.0.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_in_order_until_one_is_refused() {
        let mut seen = Vec::new();
        let take = |(): &mut (), task, square| {
            seen.push(square);
            if task == 500 { Err(task) } else { Ok(()) }
        };
        assert_eq!(in_order(1000, 4, || (), |(), task| task * task, take), Err(500));
        assert!(seen.into_iter().eq((0..=500).map(|task| task * task)));
    }

    #[test]
    #[should_panic]
    fn a_panic_in_a_task_does_not_hang_the_rest() {
        let run = |(): &mut (), task| assert_ne!(task, 77);
        let _ = in_order(1000, 4, || (), run, |(), _, ()| Ok::<_, ()>(()));
    }
}
