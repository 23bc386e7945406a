//! Ctrl-C, SIGTERM and SIGHUP keep a command's work and leave no temporary file, and a sweep prints
//! as it goes. Each test waits for something that the command does, and never for a length of time.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use pretty_assertions::assert_eq;
use serde_json::Value;

use crate::Project;

const SPIN: &str = "
const K: i64 = 1;
fn main(n: i64) -> i64 { loop x = 1 for i in 0..n * K { x * 3 + i } }";
const FOR_EVER: &str = "n=1e15";
const SIGNALS: [&str; 3] = ["INT", "TERM", "HUP"];

/// A running command, which is killed if its test fails.
struct Job(Child);

impl Drop for Job {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Returns a command that has the default action for SIGHUP, even if the tests run under `nohup`.
/// `wrappers` are programs that start it in turn.
fn command(project: &Project, wrappers: &[&str], words: &str) -> Command {
    let mut command = Command::new("env");
    command.arg("--default-signal").args(wrappers);
    command.arg(env!("CARGO_BIN_EXE_csa"));
    command.args(words.split_whitespace());
    command.current_dir(project.path(""));
    command.stdin(Stdio::null());
    command.stdout(Stdio::piped()).stderr(Stdio::null());
    command
}

impl Job {
    fn start(project: &Project, words: &str) -> Job {
        Job::spawn(&mut command(project, &[], words))
    }

    /// Returns once the command catches Ctrl-C, which it does after the other two signals.
    fn spawn(command: &mut Command) -> Job {
        let mut job = Job(command.spawn().unwrap());
        job.wait_until(|job| job.signal_mask("SigCgt:") & 0b10 != 0);
        job
    }

    /// Also returns if the command ends.
    fn wait_until(&mut self, condition: impl Fn(&Job) -> bool) {
        while !self.has_ended() && !condition(self) {
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    fn has_ended(&mut self) -> bool {
        self.0.try_wait().unwrap().is_some()
    }

    /// Returns a set of signals from `/proc`, in which bit 0 is signal 1.
    fn signal_mask(&self, field: &str) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0.id())).unwrap();
        let digits = status.lines().find_map(|line| line.strip_prefix(field));
        u64::from_str_radix(digits.unwrap().trim(), 16).unwrap()
    }

    fn send(&mut self, signal: &str) {
        // Once the command has been waited for, its id may belong to another process.
        if !self.has_ended() {
            let kill = format!("kill -{signal} {}", self.0.id());
            let status = Command::new("sh").args(["-c", &kill]).status().unwrap();
            assert!(status.success());
        }
    }

    fn stdout(&mut self) -> BufReader<ChildStdout> {
        BufReader::new(self.0.stdout.take().unwrap())
    }

    fn exit_code(&mut self) -> Option<i32> {
        self.0.wait().unwrap().code()
    }

    /// Returns the JSON of a command that must be extracted.
    #[track_caller]
    fn extracted(mut self) -> Value {
        let answer: Value = serde_json::from_reader(self.stdout()).unwrap();
        assert_eq!(answer["status"], "extracted", "{answer}");
        assert_eq!(self.exit_code(), Some(0));
        answer
    }
}

fn file_names(project: &Project) -> Vec<String> {
    let entries = fs::read_dir(project.path("")).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<String> = names.collect();
    names.sort();
    names
}

fn has_temporary_file(project: &Project) -> bool {
    file_names(project).iter().any(|it| it.starts_with(".csa-"))
}

#[track_caller]
fn assert_resumes(project: &Project, snapshot: &str) {
    let answer = project.json(&format!("resume {snapshot} --max-cycles 1"));
    assert_eq!(answer["status"], "cycle-limit", "{answer}");
}

fn next_line(reader: &mut impl BufRead) -> String {
    reader.lines().next().unwrap().unwrap()
}

#[test]
fn each_signal_extracts_a_run_and_completes_its_files() {
    for signal in SIGNALS {
        let project = Project::new(SPIN);
        let words = format!("run p.csa {FOR_EVER} --vcd w.vcd --report r.html --verify --json");
        let mut job = Job::start(&project, &words);
        job.wait_until(|_| has_temporary_file(&project));
        job.send(signal);
        assert_eq!(job.extracted()["snapshot"], "p.csas");
        assert_eq!(file_names(&project), ["p.csa", "p.csas", "r.html", "w.vcd"]);
        assert_resumes(&project, "p.csas");
    }
}

#[test]
fn each_signal_extracts_resumed_and_shared_runs() {
    for signal in SIGNALS {
        let project = Project::new(SPIN);
        project.csa(&format!("run p.csa {FOR_EVER} --nodes 4 --extract-at 0"));
        let mut job = Job::start(&project, "resume p.csas --snapshot later.csas --json");
        job.send(signal);
        job.extracted();

        let mut job = Job::start(&project, "share p.csas later.csas --time-slice 50 --json");
        job.send(signal);
        let answer = job.extracted();
        for context in [0, 1] {
            let snapshot = answer["contexts"][context]["snapshot"].as_str().unwrap();
            assert_resumes(&project, snapshot);
        }
        assert!(!has_temporary_file(&project));
    }
}

#[test]
fn signals_that_come_together_count_as_one() {
    let project = Project::new(SPIN);
    let words = format!("run p.csa {FOR_EVER} --vcd w.vcd --json");
    let mut job = Job::start(&project, &words);
    // A process that is stopped gets all its signals when it continues.
    for signal in ["STOP", "HUP", "INT", "TERM", "CONT"] {
        job.send(signal);
    }
    job.extracted();
    assert_eq!(file_names(&project), ["p.csa", "p.csas", "w.vcd"]);
}

#[test]
fn repeated_signals_end_a_run_that_cannot_save() {
    let project = Project::new(SPIN);
    let made = Command::new("mkfifo").arg(project.path("unread")).status();
    assert!(made.unwrap().success());
    let mut job = Job::start(&project, &format!("run p.csa {FOR_EVER} --snapshot unread"));
    while !job.has_ended() {
        job.send("INT");
        std::thread::sleep(Duration::from_millis(100));
    }
    assert_eq!(job.0.wait().unwrap().signal(), Some(2));
}

#[test]
fn a_run_is_saved_though_nothing_can_be_printed() {
    let project = Project::new(SPIN);
    let unwritable = || File::options().write(true).open("/dev/full").unwrap();
    let mut command = command(&project, &[], &format!("run p.csa {FOR_EVER} --profile"));
    let mut job = Job::spawn(command.stdout(unwritable()).stderr(unwritable()));
    job.send("HUP");
    // The profile could not be printed.
    assert_eq!(job.exit_code(), Some(1));
    assert_resumes(&project, "p.csas");
}

#[test]
fn a_hangup_stays_ignored_under_nohup() {
    let project = Project::new(SPIN);
    let words = format!("run p.csa {FOR_EVER} --json");
    let mut job = Job::spawn(&mut command(&project, &["nohup"], &words));
    assert_eq!(job.signal_mask("SigIgn:") & 1, 1);
    job.send("TERM");
    job.extracted();
}

#[test]
fn a_signal_during_a_write_leaves_one_whole_file() {
    const LENGTH: usize = 10_000_000;
    for command in ["eval", "run"] {
        for signal in SIGNALS {
            let project = Project::new("fn main(a: mut [u8]) { a[0] = 0; }");
            project.write("a.csv", "old");
            let words = format!("{command} p.csa a=zeros:{LENGTH} --out a=a.csv");
            let mut job = Job::start(&project, &words);
            job.wait_until(|_| has_temporary_file(&project));
            job.send(signal);
            job.send(signal);
            job.exit_code();

            assert_eq!(file_names(&project), ["a.csv", "p.csa"]);
            let contents = project.read("a.csv");
            let is_new = contents == b"0\n".repeat(LENGTH);
            // Only `eval` gives up its results.
            assert!(is_new || (command == "eval" && contents == b"old"));
        }
    }
}

#[test]
fn each_signal_ends_a_sweep_with_its_rows_and_its_plot() {
    for signal in SIGNALS {
        let project = Project::new(SPIN);
        let words = "sweep p.csa n=5 --const K=1,1e15,2e15 --jobs 2 --plot p.svg";
        let mut job = Job::start(&project, words);
        let mut stdout = job.stdout();
        assert!(next_line(&mut stdout).starts_with("K,status,"));
        assert!(next_line(&mut stdout).starts_with("1,ok,"));
        job.send(signal);
        assert_eq!(stdout.read_to_end(&mut Vec::new()).unwrap(), 0);
        assert_eq!(job.exit_code(), Some(1));
        assert_eq!(file_names(&project), ["p.csa", "p.svg"]);
    }
}

#[test]
fn a_sweep_stops_in_the_middle_of_a_point_when_its_pipe_closes() {
    let project = Project::new(SPIN);
    let mut job = Job::start(&project, "sweep p.csa n=5 --const K=1,1e15");
    let mut stdout = job.stdout();
    next_line(&mut stdout);
    assert!(next_line(&mut stdout).starts_with("1,ok,"));
    drop(stdout);
    assert_eq!(job.exit_code(), Some(0));
}
