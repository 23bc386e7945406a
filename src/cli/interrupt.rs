//! The signals that ask the process to end: SIGINT from Ctrl-C, SIGTERM from a scheduler such as
//! Slurm, and SIGHUP from a closed terminal. All three have the same effect.
//!
//! While an [`Interrupt`] lives, a signal only sets a flag, so that the command can stop and save
//! its work. At any other time it ends the process, and no temporary file is left behind.
//!
//! A thread of its own receives the signals, since a signal handler may not take a lock.

use std::ffi::c_int;
use std::sync::{Mutex, MutexGuard, Once};
use std::time::{Duration, Instant};

use signal_hook::low_level::emulate_default_handler;

use crate::api::internal::{StopFlag, abandon_writes};

/// Signals often come in pairs: a closed terminal sends two, and so does `timeout`. So a further
/// signal gives up on saving the work only if it comes this long after the first.
const TIME_TO_SAVE: Duration = Duration::from_secs(5);

struct State {
    /// The flag of the [`Interrupt`] that is alive.
    stop: Option<StopFlag>,
    /// The first signal that set such a flag.
    caught: Option<Caught>,
}

#[derive(Clone, Copy)]
struct Caught {
    signal: c_int,
    time: Instant,
}

fn state() -> MutexGuard<'static, State> {
    static STATE: Mutex<State> = Mutex::new(State {
        stop: None,
        caught: None,
    });
    STATE.lock().expect("no thread panics with the lock")
}

/// Signals are caught for as long as this lives. Once one has been caught, that goes on until the
/// process ends, so that the command can also print what it has saved.
pub struct Interrupt {
    stop: StopFlag,
}

impl Interrupt {
    pub fn catch() -> Interrupt {
        let stop = StopFlag::default();
        state().stop = Some(stop.clone());
        clean_up_on_signal();
        Interrupt { stop }
    }

    /// Returns the flag that a signal sets.
    pub fn stop_flag(&self) -> &StopFlag {
        &self.stop
    }

    pub fn has_come(&self) -> bool {
        state().caught.is_some()
    }

    /// Does work that cannot stop early, and so lets a signal end the process meanwhile. A signal
    /// that has come already ends it now.
    pub fn suspend<T>(&self, work: impl FnOnce() -> T) -> T {
        let mut before = state();
        if let Some(caught) = before.caught {
            end_process(caught.signal);
        }
        before.stop = None;
        drop(before);
        let result = work();
        state().stop = Some(self.stop.clone());
        result
    }
}

impl Drop for Interrupt {
    fn drop(&mut self) {
        state().stop = None;
    }
}

/// From now on, a signal that ends the process first removes its temporary files. A command that
/// has no [`Interrupt`] calls this before it writes a file.
pub fn clean_up_on_signal() {
    static STARTED: Once = Once::new();
    // If the signals cannot be received, the command goes ahead and they keep their usual effect.
    STARTED.call_once(|| _ = start_receiver());
}

/// Other systems have only Ctrl-C, and no way to wait for it.
#[cfg(not(unix))]
fn start_receiver() -> std::io::Result<()> {
    use signal_hook::consts::SIGINT;
    use std::sync::Arc;
    use std::sync::atomic::{AtomicBool, Ordering};

    let is_pressed = Arc::new(AtomicBool::new(false));
    let handler_flag = Arc::clone(&is_pressed);
    std::thread::Builder::new().spawn(move || {
        loop {
            std::thread::sleep(Duration::from_millis(50));
            if is_pressed.swap(false, Ordering::Relaxed) {
                receive(SIGINT);
            }
        }
    })?;
    signal_hook::flag::register(SIGINT, handler_flag).map(drop)
}

#[cfg(unix)]
fn start_receiver() -> std::io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    use signal_hook::iterator::Signals;

    let mut signals = Signals::new(Vec::<c_int>::new())?;
    let handle = signals.handle();
    std::thread::Builder::new().spawn(move || signals.forever().for_each(receive))?;
    if !may_be_ignored(SIGHUP) {
        handle.add_signal(SIGHUP)?;
    }
    handle.add_signal(SIGTERM)?;
    handle.add_signal(SIGINT)
}

/// Returns whether the process may have been started with a signal ignored, as `nohup` does with
/// SIGHUP. A handler would undo that. Only Linux tells safe code, so elsewhere the answer is yes.
fn may_be_ignored(signal: c_int) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let field = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let mask = field.and_then(|digits| u128::from_str_radix(digits.trim(), 16).ok());
    mask.is_none_or(|mask| mask & (1 << (signal - 1)) != 0)
}

fn receive(signal: c_int) {
    let mut state = state();
    match (state.caught, &state.stop) {
        (Some(first), _) if first.time.elapsed() < TIME_TO_SAVE => {}
        (None, Some(stop)) => {
            stop.set();
            let time = Instant::now();
            state.caught = Some(Caught { signal, time });
        }
        (Some(_), _) | (None, None) => end_process(signal),
    }
}

/// Ends the process by the signal itself, which tells a shell to stop its script too.
fn end_process(signal: c_int) {
    abandon_writes(|| _ = emulate_default_handler(signal));
}
