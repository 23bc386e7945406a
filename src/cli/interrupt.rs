//! Ctrl-C. While a run goes on, it sets a flag, so that the run can pause and be extracted. At any
//! other time it ends the process as usual.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::SIGINT;
use signal_hook::flag;

/// Ctrl-C is caught for as long as this lives.
pub struct Interrupt {
    is_pressed: Arc<AtomicBool>,
    /// A signal handler cannot be removed, so this flag tells it to act as the default one again.
    is_dropped: Arc<AtomicBool>,
}

impl Interrupt {
    pub fn catch() -> Interrupt {
        let interrupt = Interrupt {
            is_pressed: Arc::default(),
            is_dropped: Arc::default(),
        };
        // If no handler can be set, the run goes ahead without one.
        let _ = flag::register_conditional_default(SIGINT, interrupt.is_dropped.clone())
            .and_then(|_| flag::register(SIGINT, interrupt.is_pressed.clone()));
        interrupt
    }

    pub fn is_pressed(&self) -> bool {
        self.is_pressed.load(Ordering::Relaxed)
    }
}

impl Drop for Interrupt {
    fn drop(&mut self) {
        self.is_dropped.store(true, Ordering::Relaxed);
    }
}
