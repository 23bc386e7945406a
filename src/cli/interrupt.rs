//! Ctrl-C, which pauses a run so that it can be extracted. At any other time it ends the process as usual.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::SIGINT;
use signal_hook::flag;

use crate::sim::host::Context;

/// About so many visits to operators lie between two looks at the flag.
const VISITS_BETWEEN_LOOKS: usize = 1 << 23;

/// Ctrl-C is caught for as long as this lives.
pub struct Interrupt {
    is_pressed: Arc<AtomicBool>,
    is_dropped: Arc<AtomicBool>,
}

impl Interrupt {
    pub fn catch() -> Interrupt {
        let interrupt = Interrupt {
            is_pressed: Arc::default(),
            is_dropped: Arc::default(),
        };
        // Where no handler can be set, the run is still worth making.
        let _ = flag::register_conditional_default(SIGINT, interrupt.is_dropped.clone())
            .and_then(|_| flag::register(SIGINT, interrupt.is_pressed.clone()));
        interrupt
    }

    pub fn is_pressed(&self) -> bool {
        self.is_pressed.load(Ordering::Relaxed)
    }

    pub fn cycles_between_looks(context: &Context) -> u64 {
        VISITS_BETWEEN_LOOKS.div_ceil(context.circuit().graph.nodes.len().max(1)) as u64
    }
}

impl Drop for Interrupt {
    fn drop(&mut self) {
        self.is_dropped.store(true, Ordering::Relaxed);
    }
}
