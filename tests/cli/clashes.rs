//! No output replaces another output, or a file that the command reads.

use std::os::unix::fs::symlink;

use pretty_assertions::assert_eq;

use crate::Project;

const PROGRAM: &str = "use twice::double;\nfn main(s: mut [u8]) { s[0] = double(s[0]); }";
const MODULE: &str = "pub fn double(x: u8) -> u8 { 2 * x }";

/// Each is followed at once by a file's name.
const RUN_FLAGS: [&str; 6] = [
    "--out s=",
    "--snapshot ",
    "--beside-snapshot ",
    "--vcd ",
    "--report ",
    "--trace-network ",
];

/// Returns a project with a program, its module, its configuration and a snapshot of its run.
fn project() -> Project {
    let project = Project::new(PROGRAM);
    project.write("twice.csa", MODULE);
    assert_eq!(project.json("build p.csa")["status"], "ok");
    let extracted = project.json("run p.csa s=[1] --extract-at 0");
    assert_eq!(extracted["snapshot"], "p.csas");
    project
}

#[track_caller]
fn assert_refused(project: &Project, words: &str, code: &str) {
    let answer = project.json(words);
    assert_eq!(answer["status"], "error", "{words}");
    assert_eq!(answer["diagnostics"][0]["code"], code, "{words}: {answer}");
}

#[track_caller]
fn assert_keeps(project: &Project, words: &str, input: &str) {
    let before = project.read(input);
    assert_refused(project, words, "cannot-write");
    assert_eq!(project.read(input), before, "{words}");
}

#[test]
fn no_two_flags_write_to_one_file() {
    let project = project();
    for command in ["run p.csa s=[1]", "resume p.csas"] {
        for (position, first) in RUN_FLAGS.iter().enumerate() {
            for second in &RUN_FLAGS[position + 1..] {
                let words = format!("{command} {first}x.npz {second}x.npz");
                assert_refused(&project, &words, "duplicate-output");
            }
        }
    }
    assert!(!project.path("x.npz").exists());
}

#[test]
fn a_file_is_known_under_any_of_its_names() {
    let project = project();
    std::fs::create_dir(project.path("folder")).unwrap();
    symlink(".", project.path("here")).unwrap();
    symlink("new", project.path("dangling")).unwrap();
    symlink("new.npz", project.path("archive.json")).unwrap();
    project.write("old", "");
    std::fs::hard_link(project.path("old"), project.path("hard")).unwrap();
    let absolute = project.path("new");
    for (first, second) in [
        ("new", "./new"),
        ("new", "folder/../new"),
        ("new", "here/new"),
        ("new", "dangling"),
        ("new", absolute.to_str().unwrap()),
        ("old", "hard"),
        ("archive.json", "new.npz"),
    ] {
        for words in [
            format!("run p.csa s=[1] --vcd {first} --report {second}"),
            format!("eval p.csa s=[1] --out s={first} --out s={second}"),
        ] {
            assert_refused(&project, &words, "duplicate-output");
        }
    }
}

#[test]
fn an_archive_and_a_device_take_several_outputs() {
    let project = Project::new("fn main() -> (i64, i64) { (3, 4) }");
    symlink(".", project.path("here")).unwrap();
    project.eval("--out result.0=r.npz --out result.1=here/r.npz", "ok");
    let words = "run p.csa --vcd /dev/null --report /dev/null --out result=/dev/null";
    assert_eq!(project.json(words)["status"], "ok");

    project.write("p.csa", "fn main(a: i64, b: i64) -> i64 { 10 * a + b }");
    assert_eq!(project.result("a=@r.npz:result.0 b=@r.npz:result.1"), 34);
}

#[test]
fn no_output_replaces_the_source() {
    let project = project();
    for source in ["p.csa", "twice.csa"] {
        for command in ["run p.csa s=[1]", "run p.csab s=[1]", "resume p.csas"] {
            for flag in RUN_FLAGS {
                assert_keeps(&project, &format!("{command} {flag}./{source}"), source);
            }
        }
        let link = format!("{source}.svg");
        symlink(source, project.path(&link)).unwrap();
        for words in [
            format!("eval p.csa s=[1] --out s={source}"),
            format!("build p.csa -o {source}"),
            format!("build p.csa --emit ir -o {link}"),
            format!("sweep p.csa s=[1] --plot {link}"),
            format!("share p.csas --time-slice 9 --beside-snapshot {source}"),
        ] {
            assert_keeps(&project, &words, source);
        }
    }
}

#[test]
fn no_output_replaces_another_input() {
    let project = project();
    project.write("f.toml", "version = 1");
    project.write("ring.svg", "0 1\n");
    project.write("t.csv", "s\n1\n");
    project.write("q.csas", project.read("p.csas"));
    for (words, input) in [
        ("run p.csab s=[1] --out s=p.csab", "p.csab"),
        ("build p.csa --fabric f.toml -o f.toml", "f.toml"),
        ("run p.csa s=[1] --fabric f.toml --vcd f.toml", "f.toml"),
        ("run p.csa s=@t.csv:s --report t.csv", "t.csv"),
        ("resume p.csas --vcd p.csas", "p.csas"),
        ("resume p.csas --beside q.csas --snapshot q.csas", "q.csas"),
        (
            "share p.csas --time-slice 9 --beside-snapshot p.csas",
            "p.csas",
        ),
        ("net load file:ring.svg --plot ring.svg", "ring.svg"),
    ] {
        assert_keeps(&project, words, input);
    }
}

#[test]
fn an_array_and_a_snapshot_can_be_updated_in_place() {
    let project = project();
    project.write("s.json", "[21]");
    project.eval("s=@s.json --out s=s.json", "ok");
    assert_eq!(project.read("s.json"), b"[42]\n");
    let answer = project.json("resume p.csas --extract-at 2 --snapshot p.csas");
    assert_eq!(answer["status"], "extracted");
}

#[test]
fn the_default_snapshot_avoids_the_other_outputs() {
    let project = Project::new("fn main(x: i64) -> i64 { x * x }");
    let answer = project.json("run p.csa x=3 --extract-at 0 --beside-snapshot p.csas");
    assert_eq!(answer["snapshot"], "p-0.csas");
}
