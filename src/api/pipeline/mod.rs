//! The pipelines that the library offers.

pub mod compile;
pub mod front;

/// The compiler recurses over nested programs. Only the pages that it touches are ever backed by memory.
pub(super) const STACK_BYTES: usize = 256 << 20;

pub fn with_large_stack<T: Send>(work: impl Fn() -> T + Sync) -> T {
    std::thread::scope(|scope| {
        match std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, &work)
        {
            Ok(worker) => worker
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            // Under a tight limit on address space, ordinary programs still fit the stack that there is.
            Err(_) => work(),
        }
    })
}
