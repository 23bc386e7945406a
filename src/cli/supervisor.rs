//! The flags that `run`, `resume` and `share` have for the runtime services, and the run under them.

use std::io::Write;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;

use super::conclude::part;
use super::flags::OutputFlags;
use super::interrupt::Interrupt;
use super::observing::ObserveFlags;
use super::outcome::{Failure, Outcome, Status};
use super::progress::Progress;
use crate::base::source::{Diagnostic, Severity};
use crate::io::data::{check_writable, read_binary, replace_file};
use crate::sim::emulator::Engine;
use crate::sim::host::{Context, Stop, bad_cluster};

fn engine_names() -> impl TypedValueParser<Value = Engine> {
    PossibleValuesParser::new(["auto", "interpreter", "jit"]).map(|name| match name.as_str() {
        "interpreter" => Engine::Interpreter,
        "jit" => Engine::Jit,
        _ => Engine::Auto,
    })
}

#[derive(Clone, PartialEq)]
pub enum OnException {
    Abort,
    Extract,
    Supply(String),
}

fn on_exception(word: &str) -> Result<OnException, String> {
    match (word, word.strip_prefix("supply=")) {
        ("abort", _) => Ok(OnException::Abort),
        ("extract", _) => Ok(OnException::Extract),
        (_, Some(value)) if !value.is_empty() => Ok(OnException::Supply(value.to_owned())),
        _ => Err("write `abort`, `extract` or `supply=VALUE`".to_owned()),
    }
}

fn revocation(word: &str) -> Result<(u32, u64), String> {
    let numbers = word
        .split_once('@')
        .and_then(|(node, cycle)| Some((node.parse().ok()?, cycle.parse().ok()?)));
    numbers.ok_or_else(|| "write a node, `@` and a cycle, as in `1@50000`".to_owned())
}

/// Those that apply to any number of contexts.
#[derive(Args)]
#[command(next_help_heading = "Running")]
pub struct HostFlags {
    /// Stop when this many cycles have run in all
    #[arg(long, value_name = "N")]
    pub max_cycles: Option<u64>,
    /// Which engine steps the fabric; `auto` starts in the interpreter, and compiles once that pays
    #[arg(long, default_value = "auto", value_parser = engine_names())]
    engine: Engine,
    /// At an exception: stop, stop and save a snapshot, or give a division, conversion or load this result
    #[arg(long, value_name = "abort|extract|supply=VALUE", default_value = "abort", value_parser = on_exception)]
    pub on_exception: OnException,
    /// Keep this privileged context running alongside
    #[arg(long, value_name = "FILE.csas")]
    pub beside: Option<PathBuf>,
    /// Save the privileged context when the command ends
    #[arg(long, value_name = "FILE")]
    beside_snapshot: Option<PathBuf>,
}

impl HostFlags {
    /// Checks what can be checked before the run, and reads the privileged context.
    pub fn prepare(&self) -> Result<Option<Context>, Diagnostic> {
        self.beside_snapshot
            .as_deref()
            .map_or(Ok(()), check_writable)?;
        self.beside.as_deref().map(read_snapshot).transpose()
    }

    /// Runs the cycles before `until_cycle`. A value that is refused leaves the exception, with a warning.
    pub fn run(
        &self,
        context: &mut Context,
        until_cycle: u64,
        warnings: &mut Vec<Diagnostic>,
    ) -> Stop {
        context.set_engine(self.engine);
        let value = if let OnException::Supply(value) = &self.on_exception {
            Some(value)
        } else {
            None
        };
        context
            .run_supplying(until_cycle, |_, _| value.cloned())
            .unwrap_or_else(|refusal| {
                warnings.push(Diagnostic {
                    severity: Severity::Warning,
                    ..refusal
                });
                context.run_for(0)
            })
    }

    pub fn report_beside(&self, context: &mut Context, outcome: &mut Outcome) {
        let Some(mut beside) = context.take_beside() else {
            return;
        };
        let stop = beside.run_for(0);
        let mut report = part(&beside, stop, Status::Running);
        if let Some(path) = &self.beside_snapshot {
            save(&beside, path, &mut report).unwrap_or_else(|problem| outcome.fail(problem.into()));
        }
        outcome.beside = Some(Box::new(report));
    }

    /// The flags that a command which goes on from a snapshot should have again.
    pub fn to_repeat(&self) -> String {
        let mut words = match &self.on_exception {
            OnException::Abort => String::new(),
            OnException::Extract => " --on-exception extract".to_owned(),
            OnException::Supply(value) => {
                format!(" --on-exception {}", quote(&format!("supply={value}")))
            }
        };
        words.extend(
            self.beside_snapshot
                .iter()
                .map(|path| format!(" --beside-snapshot {}", quote_path(path))),
        );
        words
    }
}

#[derive(Args)]
#[command(next_help_heading = "Running")]
pub struct RunFlags {
    /// Stop at this cycle and save a snapshot, as Ctrl-C does
    #[arg(long, value_name = "CYCLE")]
    extract_at: Option<u64>,
    /// Where to save a snapshot [default: FILE.csas, or a name with the cycle in it if that is taken]
    #[arg(long, value_name = "FILE")]
    snapshot: Option<PathBuf>,
    /// Flip a bit of a live token at this cycle
    #[arg(long, value_name = "CYCLE")]
    soft_error: Option<u64>,
    /// Take checkpoints, and roll back to the last one at a soft error
    #[arg(long, value_name = "CYCLES")]
    checkpoint_every: Option<NonZeroU64>,
    /// Take a node's registered buffer from its network interface at this cycle
    #[arg(long, value_name = "NODE@CYCLE", value_parser = revocation, help_heading = "Cluster")]
    pub revoke: Option<(u32, u64)>,
    #[command(flatten)]
    host: HostFlags,
    #[command(flatten)]
    observing: ObserveFlags,
}

/// One context's run under the flags.
pub struct Supervisor<'a> {
    flags: &'a RunFlags,
    input: &'a Path,
    output: &'a OutputFlags,
    beside: Option<Context>,
}

impl RunFlags {
    /// Finds out before a long run whether its files can be read and written.
    pub fn prepare<'a>(
        &'a self,
        input: &'a Path,
        output: &'a OutputFlags,
    ) -> Result<Supervisor<'a>, Diagnostic> {
        let is_asked_for =
            self.extract_at.is_some() || self.host.on_exception == OnException::Extract;
        let default = is_asked_for.then(|| unused_name(input, 0));
        self.snapshot
            .as_ref()
            .or(default.as_ref())
            .map_or(Ok(()), |path| check_writable(path))?;
        for path in self.snapshot.iter().chain(&self.host.beside_snapshot) {
            let is_input = path
                .canonicalize()
                .is_ok_and(|path| input.canonicalize().is_ok_and(|input| input == path));
            if is_input
                && input
                    .extension()
                    .is_none_or(|extension| extension != "csas")
            {
                let message = format!(
                    "the snapshot would replace the program `{}`",
                    path.display()
                );
                return Err(Diagnostic::error("cannot-write", message)
                    .help("give the snapshot another name"));
            }
        }
        self.observing.prepare(input)?;
        Ok(Supervisor {
            flags: self,
            input,
            output,
            beside: self.host.prepare()?,
        })
    }
}

impl Supervisor<'_> {
    /// Runs until the context stops or is to be extracted, and saves it if so. Emulation began at `started`.
    pub fn drive(
        mut self,
        context: &mut Context,
        started: Instant,
        outcome: &mut Outcome,
    ) -> Result<Stop, Failure> {
        let (flags, host) = (self.flags, &self.flags.host);
        self.beside
            .take()
            .map_or(Ok(()), |beside| context.run_beside(beside))?;
        flags
            .soft_error
            .into_iter()
            .for_each(|cycle| context.plan_soft_error(cycle));
        if flags.checkpoint_every.is_some() && context.cluster().is_some() {
            return Err(bad_cluster("a cluster takes no checkpoints".to_owned())
                .help("use `--extract-at`")
                .into());
        }
        let (call_back, revoked) = std::sync::mpsc::channel();
        context.own_buffers(Box::new(move |node, cycle| {
            _ = call_back.send((node, cycle))
        }));
        flags
            .revoke
            .map_or(Ok(()), |(node, cycle)| context.revoke_buffer(node, cycle))?;
        flags
            .checkpoint_every
            .into_iter()
            .for_each(|period| context.checkpoint_every(period));

        let last = flags
            .extract_at
            .into_iter()
            .chain(host.max_cycles)
            .min()
            .unwrap_or(u64::MAX);
        let (interrupt, stride) = (Interrupt::catch(), Interrupt::cycles_between_looks(context));
        let progress = Progress::counting("running", "cycles", (last < u64::MAX).then_some(last));
        let stop = flags
            .observing
            .run(context, outcome, |context, most, outcome| {
                progress.reach(context.cycle());
                let stop = host.run(
                    context,
                    last.min(context.cycle() + stride.min(most)),
                    &mut outcome.diagnostics,
                );
                (stop != Stop::Paused || context.cycle() >= last || interrupt.is_pressed())
                    .then_some(stop)
            });
        outcome.record_time("emulate", started.elapsed());
        flags.observing.report(self.input, context, &stop, outcome);
        self.report_recovery(context, &stop, outcome);
        for (node, cycle) in revoked.try_iter() {
            outcome
                .keys
                .insert("revoked".to_owned(), json!({"node": node, "cycle": cycle}));
            outcome.progress.push(format!(
                "the buffer of node {node} was revoked in cycle {cycle}"
            ));
        }
        let is_due = interrupt.is_pressed()
            || flags
                .extract_at
                .is_some_and(|cycle| cycle <= context.cycle());
        match stop {
            Stop::Paused if is_due => {
                outcome.status = Status::Extracted;
                self.extract(context, "", outcome)?;
            }
            Stop::Exception(_) if host.on_exception == OnException::Extract => {
                self.extract(
                    context,
                    if context.can_supply() {
                        " --supply VALUE"
                    } else {
                        ""
                    },
                    outcome,
                )?;
            }
            _ => {}
        }
        host.report_beside(context, outcome);
        Ok(stop)
    }

    fn extract(
        &self,
        context: &Context,
        more_flags: &str,
        outcome: &mut Outcome,
    ) -> Result<(), Diagnostic> {
        let path = self
            .flags
            .snapshot
            .clone()
            .unwrap_or_else(|| unused_name(self.input, context.cycle()));
        save(context, &path, outcome)?;
        let mut command = format!(
            "csa resume {}{more_flags}{}",
            quote_path(&path),
            self.flags.host.to_repeat()
        );
        command.extend(
            self.output
                .out
                .iter()
                .map(|(name, file)| format!(" --out {}", quote(&format!("{name}={file}")))),
        );
        offer(command, outcome);
        Ok(())
    }

    fn report_recovery(&self, context: &Context, stop: &Stop, outcome: &mut Outcome) {
        if self.flags.soft_error.is_none() && self.flags.checkpoint_every.is_none() {
            return;
        }
        let recovery = context.recovery();
        let (flips, rollbacks, replayed) =
            (recovery.flips, recovery.rollbacks, recovery.replayed_cycles);
        let counts = json!({"flips": flips, "rollbacks": rollbacks, "replayed_cycles": replayed});
        outcome.keys.insert("recovery".to_owned(), counts);
        if rollbacks > 0 {
            outcome.progress.push(format!(
                "a soft error was rolled back, and {replayed} cycles ran again"
            ));
        } else if let (Some(cycle), 0, Stop::Finished) = (self.flags.soft_error, flips, stop) {
            outcome.progress.push(format!(
                "no bit was flipped: no token was live from cycle {cycle} on"
            ));
        }
    }
}

pub fn read_snapshot(path: &Path) -> Result<Context, Diagnostic> {
    read_binary(path, |bytes| Context::resume(&bytes))
}

/// Writes a snapshot, and reports what the machine would spend on it.
pub fn save(context: &Context, path: &Path, outcome: &mut Outcome) -> Result<(), Diagnostic> {
    replace_file(path, |out| out.write_all(&context.extract()))?;
    outcome
        .keys
        .insert("snapshot".to_owned(), path.display().to_string().into());
    let (cycle, cost) = (context.cycle(), report_cost(context, outcome));
    let file = path.display();
    outcome.progress.push(format!(
        "wrote {file} at cycle {cycle}; saving costs {cost} cycles, and reloading as many"
    ));
    Ok(())
}

pub fn report_cost(context: &Context, outcome: &mut Outcome) -> u64 {
    let cost = context.extraction_cycles();
    let extraction = json!({"cycle": context.cycle(), "save_cycles": cost, "reload_cycles": cost});
    outcome.keys.insert("extraction".to_owned(), extraction);
    cost
}

/// Tells the user the command that goes on.
pub fn offer(command: String, outcome: &mut Outcome) {
    outcome.progress.push(format!("to go on: {command}"));
    outcome.keys.insert("resume".to_owned(), command.into());
}

/// A name for a snapshot that replaces nothing: next to `input` if it can be written there, or else in this folder.
pub fn unused_name(input: &Path, cycle: u64) -> PathBuf {
    let next_to_input = first_unused(input, cycle);
    match (check_writable(&next_to_input), input.file_name()) {
        (Err(_), Some(name)) => first_unused(Path::new(name), cycle),
        _ => next_to_input,
    }
}

fn first_unused(input: &Path, cycle: u64) -> PathBuf {
    let stem = input.file_stem().unwrap_or_default().display();
    let name = |attempt| match attempt {
        0 => format!("{stem}.csas"),
        1 => format!("{stem}-{cycle}.csas"),
        _ => format!("{stem}-{cycle}-{attempt}.csas"),
    };
    let mut paths = (0..=u32::MAX).map(|attempt| input.with_file_name(name(attempt)));
    paths
        .find(|path| path.symlink_metadata().is_err())
        .expect("no folder holds them all")
}

pub fn quote_path(path: &Path) -> String {
    let text = path.display().to_string();
    quote(&if text.starts_with('-') {
        format!("./{text}")
    } else {
        text
    })
}

/// As one word for a shell.
fn quote(word: &str) -> String {
    let is_plain = word
        .chars()
        .all(|c| c.is_alphanumeric() || "_-./=+,:@".contains(c));
    if is_plain {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
