//! What the front end says about programs, as the command line shows it.
//!
//! A sheet in `tests/diagnostics/` holds programs, each after a line `== title`. The messages for a
//! sheet are pinned by a snapshot beside it. The programs of `accepted.txt` check their own results
//! with `assert`.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

const SHEETS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/diagnostics");

fn programs(sheet: &str) -> Vec<(String, String)> {
    let text =
        std::fs::read_to_string(Path::new(SHEETS).join(sheet).with_extension("txt")).unwrap();
    let text = format!("\n{}", text.replace("\r\n", "\n"));
    let cases = text
        .split("\n== ")
        .skip(1)
        .map(|case| case.split_once('\n').unwrap());
    cases
        .map(|(title, program)| (title.to_owned(), format!("{}\n", program.trim_end())))
        .collect()
}

/// Runs `csa` on the program, beside a copy of `parts/`. Gives its exit status and what it printed.
fn csa(command: &str, program: &str, flags: &[&str]) -> (Option<i32>, String) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("main.csa"), program).unwrap();
    std::fs::create_dir(folder.path().join("parts")).unwrap();
    for part in ["parts/ping.csa", "parts/pong.csa"] {
        std::fs::copy(Path::new(SHEETS).join(part), folder.path().join(part)).unwrap();
    }
    let mut csa = Command::new(env!("CARGO_BIN_EXE_csa"));
    let output = csa
        .args([command, "main.csa"])
        .args(flags)
        .current_dir(&folder)
        .output()
        .unwrap();
    (
        output.status.code(),
        String::from_utf8([output.stderr, output.stdout].concat()).unwrap(),
    )
}

fn pin(name: &str, messages: String) {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path("diagnostics");
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(name, messages));
}

fn pin_sheet(sheet: &str) {
    let mut all = String::new();
    for (title, program) in programs(sheet) {
        let (status, messages) = csa("check", &program, &[]);
        assert_eq!(
            status,
            Some(i32::from(title != "warnings")),
            "{title}: {messages}"
        );
        writeln!(all, "== {title}\n{messages}").unwrap();
    }
    pin(sheet, all);
}

#[test]
fn syntax_errors() {
    pin_sheet("syntax");
}

#[test]
fn habits_from_other_languages() {
    pin_sheet("habits");
}

#[test]
fn type_errors() {
    pin_sheet("types");
}

#[test]
fn errors_in_items() {
    pin_sheet("items");
}

#[test]
fn wrong_options() {
    let program = "const WAYS: u8 = 2;\nconst TAPS: [i64] = [1];\nfn blur() {}\n";
    let options = [
        ["--const", "WAY=1"],
        ["--const", "WAYS=256"],
        ["--const", "TAPS=1"],
        ["--entry", "blurr"],
    ];
    pin(
        "options",
        options
            .map(|flags| {
                format!(
                    "== {}\n{}\n",
                    flags.join(" "),
                    csa("check", program, &flags).1
                )
            })
            .concat(),
    );
}

#[test]
fn corners_of_the_language_are_accepted_without_a_word() {
    for (title, program) in programs("accepted") {
        let (status, output) = csa("eval", &program, &[]);
        assert!(
            status == Some(0) && !output.contains("warning"),
            "{title}: {output}"
        );
    }
}

#[test]
fn an_argument_that_only_fixes_a_size_is_used() {
    let warns = |program: &str| csa("check", program, &[]).1.contains("unused-binding");
    assert!(!warns(
        "fn main(y: mut [f64; n], like: [f64; n]) { y[0] = 1.0; }"
    ));
    assert!(!warns(
        "fn main(starts: [i32; rows + 1], y: mut [f64; rows]) { y[0] = 1.0; }"
    ));
    assert!(!warns("fn main(n: i64, like: [f64; n]) -> i64 { n }"));
    assert!(warns(
        "fn main(a: [f64; n], b: [f64; n]) -> f64 { a[0] * a[0] }"
    ));
}

#[test]
fn an_exception_in_the_library_is_placed_at_the_call() {
    let program = "\
use std::array::swap;
fn main() {
    let a = array(0, 2);
    swap(a, 0, 1);
    swap(a, 0, 2);
}";
    let answer: serde_json::Value =
        serde_json::from_str(&csa("eval", program, &["--json"]).1).unwrap();
    let exception = &answer["exception"];
    assert_eq!(
        (&exception["file"], &exception["line"], &exception["column"]),
        (&"main.csa".into(), &5.into(), &9.into())
    );
}

#[test]
fn huge_programs_meet_a_limit() {
    let numbered = |count: usize, line: &dyn Fn(usize, usize) -> String| {
        (0..count).map(|n| line(n, n + 1)).collect::<String>()
    };
    let in_main = |body: String| format!("fn main(x0: i64) -> i64 {{ {body} }}");
    let cases = [
        (
            "nesting-limit",
            in_main(format!("{}x0{}", "(".repeat(100_000), ")".repeat(100_000))),
        ),
        (
            "nesting-limit",
            in_main(format!("x0{}", " + x0".repeat(100_000))),
        ),
        (
            "nesting-limit",
            in_main(format!("{}x0", "!".repeat(100_000))),
        ),
        (
            "nesting-limit",
            in_main(format!(
                "{}{{ 0 }}",
                "if x0 == 1 { 1 } else ".repeat(100_000)
            )),
        ),
        (
            "nesting-limit",
            format!("type T = {}i64;", "fn() -> ".repeat(100_000)),
        ),
        (
            "nesting-limit",
            numbered(5000, &|n, next| format!("type T{n} = T{next};\n")) + "type T5000 = i64;",
        ),
        (
            "expansion-limit",
            in_main(numbered(60, &|n, next| format!("let x{next} = (x{n}, x{n});\n")) + "0"),
        ),
        (
            "type-limit",
            in_main(
                numbered(60, &|n, next| {
                    format!("let x{next} = if true {{ (x{n}, x{n}) }} else {{ (x{n}, x{n}) }};\n")
                }) + "0",
            ),
        ),
        (
            "expansion-limit",
            numbered(40, &|n, next| {
                format!("fn f{n}<T>(x: T) {{ f{next}((x, 1)); f{next}((x, true)); }}\n")
            }) + "fn f40<T>(_: T) {} fn main() { f0(0); }",
        ),
        (
            "expansion-limit",
            numbered(20_000, &|n, next| {
                format!("fn f{n}() -> fn() {{ f{next}() }}\n")
            }) + "fn f20000() -> fn() { || () } fn main() { f0()(); }",
        ),
        (
            "constant-limit",
            "const N: i64 = loop n = 0 while true { n + 1 };".to_owned(),
        ),
        ("too-many-errors", "$ ".repeat(100_000)),
        ("source-limit", " ".repeat(9 << 20)),
    ];
    for (code, program) in cases {
        let (status, output) = csa("check", &program, &["--json"]);
        assert_eq!(status, Some(1), "{code}: {:.80}", program);
        let answer: serde_json::Value = serde_json::from_str(&output).unwrap();
        let mut errors = answer["diagnostics"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["severity"] == "error");
        assert_eq!(errors.next_back().unwrap()["code"], code, "{program:.80}");
    }
}
