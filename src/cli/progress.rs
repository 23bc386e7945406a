//! A progress bar on standard error, for work that turns out to be long.
//!
//! It shows only on a terminal. A thread of its own draws it, so the work need not pause for it.

use std::io::IsTerminal;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Work that is over sooner shows nothing.
const DELAY: Duration = Duration::from_millis(400);
const TICK: Duration = Duration::from_millis(100);

/// The bar is erased when this is dropped.
pub struct Progress {
    bar: ProgressBar,
    painter: Option<Painter>,
}

/// The thread that draws the bar.
struct Painter {
    /// Nothing is ever sent. Dropping this sender wakes the thread and ends it.
    keep_alive: Sender<()>,
    thread: JoinHandle<()>,
}

impl Progress {
    /// For work with nothing to count.
    pub fn spinner(activity: &str) -> Progress {
        Progress::start(None, &format!("{{spinner}} {activity} ({{elapsed}})"))
    }

    /// For work that counts up in `unit`, to a `total` if that is known.
    pub fn counting(activity: &str, unit: &str, total: Option<u64>) -> Progress {
        let measure = if total.is_some() {
            "[{bar:30}] {human_pos} of {human_len}"
        } else {
            "{human_pos}"
        };
        let template = format!("{{spinner}} {activity} {measure} {unit} ({{elapsed}})");
        Progress::start(total, &template)
    }

    fn start(total: Option<u64>, template: &str) -> Progress {
        let style = ProgressStyle::with_template(template)
            .expect("the templates are our own")
            .progress_chars("=> ");
        let bar =
            ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden()).with_style(style);
        let painter = Painter::start(bar.clone());
        Progress { bar, painter }
    }

    pub fn set_position(&self, position: u64) {
        self.bar.set_position(position);
    }

    /// Erases the bar while `print` writes to the terminal.
    pub fn hide_during(&self, print: impl FnOnce()) {
        self.bar.suspend(print);
    }

    pub fn count_one(&self) {
        self.bar.inc(1);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(painter) = self.painter.take() {
            drop(painter.keep_alive);
            // The bar must be gone before anything else is printed.
            let _ = painter.thread.join();
        }
    }
}

impl Painter {
    fn start(bar: ProgressBar) -> Option<Painter> {
        if !std::io::stderr().is_terminal() {
            return None;
        }
        let (keep_alive, receiver) = channel();
        let spawned = std::thread::Builder::new().spawn(move || paint(&bar, &receiver));
        Some(Painter {
            keep_alive,
            thread: spawned.ok()?,
        })
    }
}

fn paint(bar: &ProgressBar, receiver: &Receiver<()>) {
    let is_alive_after = |wait| receiver.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
    if is_alive_after(DELAY) {
        bar.set_draw_target(ProgressDrawTarget::stderr());
        while is_alive_after(TICK) {
            bar.tick();
        }
        bar.finish_and_clear();
    }
}
