//! A progress bar on standard error, for work that turns out to be long. It shows only on a terminal.

use std::io::IsTerminal;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Work that is over sooner shows nothing.
const DELAY: Duration = Duration::from_millis(400);
const TICK: Duration = Duration::from_millis(100);

/// It is wiped when this is dropped.
pub struct Progress {
    bar: ProgressBar,
    /// Dropping the sender ends the thread that draws.
    painter: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Progress {
    /// For work with nothing to count.
    pub fn spinner(activity: &str) -> Progress {
        Progress::start(None, &format!("{{spinner}} {activity} ({{elapsed}})"))
    }

    pub fn counting(activity: &str, unit: &str, total: Option<u64>) -> Progress {
        let measure = if total.is_some() {
            "[{bar:30}] {human_pos} of {human_len}"
        } else {
            "{human_pos}"
        };
        Progress::start(
            total,
            &format!("{{spinner}} {activity} {measure} {unit} ({{elapsed}})"),
        )
    }

    fn start(total: Option<u64>, template: &str) -> Progress {
        let style = ProgressStyle::with_template(template)
            .expect("the templates are our own")
            .progress_chars("=> ");
        let bar =
            ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden()).with_style(style);
        let ((sender, receiver), shown) = (channel::<()>(), bar.clone());
        let paint = move || {
            if receiver.recv_timeout(DELAY) == Err(RecvTimeoutError::Timeout) {
                shown.set_draw_target(ProgressDrawTarget::stderr());
                while receiver.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    shown.tick();
                }
                shown.finish_and_clear();
            }
        };
        let thread = std::io::stderr()
            .is_terminal()
            .then(|| std::thread::Builder::new().spawn(paint).ok())
            .flatten();
        Progress {
            bar,
            painter: thread.map(|thread| (sender, thread)),
        }
    }

    pub fn reach(&self, position: u64) {
        self.bar.set_position(position);
    }

    pub fn count_one(&self) {
        self.bar.inc(1);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.painter.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}
