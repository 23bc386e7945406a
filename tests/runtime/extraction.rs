use csa::Stop;

use super::*;

#[test]
fn a_run_resumes_from_every_cycle() {
    let mut unbroken = tally();
    let mut stepped = tally();
    assert_eq!(finish_tally(&mut unbroken), tally_answer());
    let end = unbroken.extract();
    for cycle in 0..unbroken.cycles() {
        let mut resumed = stepped.extract().resume().unwrap();
        assert_eq!((resumed.cycles(), resumed.step(0)), (cycle, Stop::Paused));
        assert_eq!(
            finish_tally(&mut resumed),
            tally_answer(),
            "from cycle {cycle}"
        );
        assert_eq!(
            (resumed.cycles(), resumed.firings()),
            (unbroken.cycles(), unbroken.firings())
        );
        assert!(
            resumed.extract() == end,
            "the cache or a counter differs from cycle {cycle}"
        );
        stepped.step(1);
    }
    assert_eq!(stepped.step(0), Stop::Finished);
}

#[test]
fn the_tally_misses_the_cache() {
    let quick = Compiler::new()
        .set("memory.model", "fixed")
        .compile(TALLY)
        .unwrap();
    let mut runs = [
        tally(),
        quick
            .launch([tally_input().into(), vec![0i64; 40].into()])
            .unwrap(),
    ];
    runs.iter_mut()
        .for_each(|run| assert_eq!(finish_tally(run), tally_answer()));
    assert!(runs[0].cycles() > runs[1].cycles() + 100, "{runs:?}");
}

#[test]
fn every_way_of_running_resumes_from_the_file_alone() {
    for way in [
        "",
        "--unmapped",
        "--jitter 5",
        "--unmapped --jitter 6",
        "-O0",
        "--set memory.model=fixed",
    ] {
        let folder = Folder::with(TALLY);
        let run = format!("run p.csa a=random:300 bins=zeros:100 {way}");
        let whole = folder.csa(&run, "ok");
        let total = whole["cycles"]["total"].as_u64().unwrap();
        folder.csa(&format!("{run} --extract-at {total}"), "ok");
        let first = folder.csa(&format!("{run} --extract-at 7"), "extracted");
        assert_eq!(
            (&first["snapshot"], &first["cycles"]["total"]),
            (&"p.csas".into(), &7.into())
        );
        std::fs::remove_file(folder.path("p.csa")).unwrap();

        let second = folder.csa(
            &format!("resume p.csas --extract-at {}", total / 2),
            "extracted",
        );
        assert!(
            second["extraction"]["save_cycles"].as_u64()
                > first["extraction"]["save_cycles"].as_u64()
        );
        let resumed = folder.csa(&format!("resume p-{}.csas", total / 2), "ok");
        for key in ["result", "arrays", "cycles", "operators", "firings"] {
            assert_eq!(resumed[key], whole[key], "{key} with `{way}`");
        }
        folder.csa("resume p.csas --max-cycles 20", "cycle-limit");
    }
}

#[test]
fn only_written_memory_is_saved() {
    let folder = Folder::with(
        "fn main(a: mut [u8]) -> u8 { a[29999999] = 7; a[3] = 1; a[29999999] / a[4] }",
    );
    folder.csa(
        "run p.csa a=zeros:30000000 --on-exception extract",
        "exception",
    );
    assert!(folder.path("p.csas").metadata().unwrap().len() < 5000);
}

#[test]
fn mistakes_are_found_before_the_work() {
    let folder = Folder::with(CHAIN);
    folder.refuses(
        "run p.csa n=9000000000000 --snapshot nowhere/p.csas",
        "cannot-write",
    );
    folder.refuses(
        "run p.csa n=9 --extract-at 0 --snapshot p.csa",
        "cannot-write",
    );
    folder.refuses(
        "run p.csa n=9 --set cache.bytes=268435456 --set cache.line_bytes=8",
        "bad-fabric-value",
    );
    folder.refuses("run p.csa n=9 --set pes.integer=0", "does-not-fit");
    assert_ne!(
        folder.csa("run p.csa n=x --set pes.integer=0", "error")["diagnostics"][0]["code"],
        "does-not-fit"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_extracts_and_says_how_to_go_on() {
    let folder = Folder::with(CHAIN);
    let mut command =
        folder.command("run p.csa n=9000000000000 --out result=r.json --max-cycles 20000000000");
    let child = command
        .stdout(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    let catches_sigint = || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let mask = status
            .lines()
            .find_map(|line| line.strip_prefix("SigCgt:"))
            .unwrap();
        u64::from_str_radix(mask.trim(), 16).unwrap() & 2 != 0
    };
    let pause = || std::thread::sleep(std::time::Duration::from_millis(100));
    assert!((0..600).any(|_| (catches_sigint(), pause()).0));
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );

    let answer: Value = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(answer["status"], "extracted");
    assert_eq!(answer["resume"], "csa resume p.csas --out result=r.json");
    let later = answer["cycles"]["total"].as_u64().unwrap() + 100;
    assert_eq!(
        folder.csa(
            &format!("resume p.csas --max-cycles {later}"),
            "cycle-limit"
        )["cycles"]["total"],
        later
    );
}
