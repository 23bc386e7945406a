//! Runs work on a stack that is large enough for the deepest program that the front end accepts.
//!
//! A thread's stack has a fixed size, so the work moves to a new thread. Calls may nest, and only
//! the outermost starts a thread.

use std::cell::Cell;
use std::io;
use std::thread::{self, Scope, ScopedJoinHandle};

/// This is address space. Only the pages that are used take up memory.
const STACK_BYTES: usize = 256 << 20;

thread_local! {
    static HAS_LARGE_STACK: Cell<bool> = const { Cell::new(false) };
}

pub fn with_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    if HAS_LARGE_STACK.get() {
        return work();
    }
    // The new thread only borrows the work, so the work is still here if that thread cannot start.
    let mut work = Some(work);
    let mut run_once = || work.take().expect("the work runs only once")();
    let joined = thread::scope(|scope| {
        let worker = spawn_with_large_stack(scope, &mut run_once).ok()?;
        Some(worker.join())
    });
    match joined {
        Some(Ok(result)) => result,
        Some(Err(panic)) => std::panic::resume_unwind(panic),
        // The address space is limited. Ordinary programs still fit the present stack.
        None => run_once(),
    }
}

pub fn spawn_with_large_stack<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> io::Result<ScopedJoinHandle<'scope, T>> {
    let builder = thread::Builder::new().stack_size(STACK_BYTES);
    builder.spawn_scoped(scope, || {
        HAS_LARGE_STACK.set(true);
        work()
    })
}
