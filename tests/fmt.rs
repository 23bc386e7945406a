//! Tests `csa fmt` as a command: its style, its files and folders, and its exit statuses.
//!
//! `src/testing/formatter/` tests on generated programs that the meaning and the comments are kept.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use tempfile::TempDir;

const UNTIDY: &str = "fn main(x:i64)->i64{x+1}";
const TIDY: &str = "fn main(x: i64) -> i64 {\n    x + 1\n}\n";
const BROKEN: &str = "fn main(x:i64)->i64{\n(x+)}";

struct Folder(TempDir);

struct Answer {
    status: i32,
    out: String,
    errors: String,
}

impl From<Output> for Answer {
    fn from(output: Output) -> Answer {
        Answer {
            status: output.status.code().expect("no signal ends it"),
            out: String::from_utf8(output.stdout).unwrap(),
            errors: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Answer {
    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        for (name, text) in files {
            let path = folder.path(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_csa"));
        command.arg("fmt").args(words.split_whitespace());
        command.current_dir(self.0.path());
        command.stdin(Stdio::piped());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn fmt(&self, words: &str) -> Answer {
        self.command(words).output().unwrap().into()
    }
}

fn piped(words: &str, input: impl AsRef<[u8]>) -> Answer {
    let folder = Folder::with(&[]);
    let mut child = folder.command(words).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(input.as_ref()).unwrap();
    drop(stdin);
    child.wait_with_output().unwrap().into()
}

#[track_caller]
fn formatted(text: &str) -> String {
    let answer = piped("-", text);
    assert_eq!((answer.status, &*answer.errors), (0, ""));
    answer.out
}

#[track_caller]
fn check_style(untidy: &str, tidy: &str) {
    assert_eq!(formatted(untidy), tidy);
    assert_eq!(formatted(tidy), tidy);
}

// ---- The style ----

/// Each sample is also squeezed onto as few lines as its comments and blank lines allow.
#[test]
fn the_manual_shows_the_style() {
    let manual = include_str!("../docs/formatting.md");
    let blocks = manual.split("```csa\n").skip(1);
    let samples: Vec<&str> = blocks.filter_map(|rest| rest.split("```").next()).collect();
    assert!(samples.len() >= 3);
    for sample in samples {
        let squeeze = |line: &str| match line.trim() {
            "" => "\n\n".to_owned(),
            comment if comment.starts_with("//") => format!("\n{comment}\n"),
            code if code.contains("//") => format!(" {code}\n"),
            code => format!(" {code}"),
        };
        let squeezed: String = sample.lines().map(squeeze).collect();
        check_style(&squeezed.replace("\n\n\n", "\n\n"), sample);
    }
}

#[test]
fn the_examples_are_formatted() {
    let answer = Folder::with(&[])
        .command("--check")
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/examples"))
        .output();
    let answer = Answer::from(answer.unwrap());
    assert_eq!((answer.status, &*answer.out), (0, ""));
}

#[test]
fn literals_and_parentheses_keep_their_spelling() {
    check_style(
        "const A:(f64)=((0xFF_u8))+1_0.50E+3*-(1)- - 2+'\\n'+1 .0+t . 0 . 1+f(\"a  \n\tb\");",
        "const A: (f64) = ((0xFF_u8))
    + 1_0.50E+3 * -(1)
    - -2
    + '\\n'
    + 1 .0
    + t.0.1
    + f(
        \"a  \n\tb\",
    );\n",
    );
}

#[test]
fn a_last_comma_is_written_only_before_a_line_break() {
    check_style(
        "use a::{b,};fn f<T,>(a:[T;n,],)->(T,T,){g(|x,|a[x,],|y|[y,],(a,),)}",
        "use a::{b};\n\nfn f<T>(a: [T; n]) -> (T, T) {\n    g(|x| a[x], |y| [y], (a))\n}\n",
    );
}

#[test]
fn a_line_has_a_hundred_columns_however_many_bytes_they_take() {
    for letter in ["a", "ö"] {
        let call = |letters: usize| format!("print(\"{}\", x)", letter.repeat(letters));
        let fitting = format!("fn f() {{\n    {};\n}}\n", call(83));
        check_style(&fitting, &fitting);
        let text = letter.repeat(84);
        check_style(
            &format!("fn f() {{ {}; }}", call(84)),
            &format!("fn f() {{\n    print(\n        \"{text}\",\n        x,\n    );\n}}\n"),
        );
    }
}

#[test]
fn a_short_rest_follows_a_broken_first_operand() {
    let name = "x".repeat(90);
    check_style(
        &format!("fn f() {{ let a = g({name}, 1) + 1; let b = {{ h(); a }} / 2; }}"),
        &format!(
            "fn f() {{
    let a = g(
        {name},
        1,
    ) + 1;
    let b = {{
        h();
        a
    }} / 2;
}}
"
        ),
    );
}

#[test]
fn single_blank_lines_are_kept_between_statements_and_items() {
    check_style(
        "\n\ntype A=B;\n\n\n\ntype C=D;type E=F;fn f(){\n\na;\n\n\nb(\n\n1);\n\n}fn g(){\n\n}\n\n",
        "type A = B;\n\ntype C = D;\ntype E = F;\n\n\
         fn f() {\n    a;\n\n    b(1);\n}\n\nfn g() {}\n",
    );
}

#[test]
fn comments_keep_their_places() {
    let long = "long ".repeat(30);
    let long = long.trim_end();
    check_style(
        &format!(
            "fn f(a:A // first  \n,/*in*/b:B/*after*/){{ // why\n\
             let x= // value\n1;g(a,b); // {long}\n\
             if a{{/*none*/}} // so\nelse{{b/*last*/}}\n\n// end\n}}// f\n/// g\nfn g(){{}}//"
        ),
        &format!(
            "fn f(
    a: A, // first
    /*in*/ b: B /*after*/,
) {{ // why
    let x = // value
        1;
    g(a, b); // {long}
    if a {{ /*none*/ }} // so
    else {{
        b /*last*/
    }}

    // end
}} // f

/// g
fn g() {{}} //
"
        ),
    );
}

#[test]
fn a_file_with_no_items_is_formatted() {
    check_style(" \n\n", "");
    check_style("\n  // a\n\n\n/* b */", "// a\n\n/* b */\n");
}

#[test]
fn every_way_of_saving_gives_the_same_result() {
    let with_mark = format!("\u{feff}{TIDY}");
    let with_tabs = TIDY.replace("    ", "\t");
    let [crlf, cr] = ["\r\n", "\r"].map(|end| TIDY.replace('\n', end));
    for saved in [&with_mark, &with_tabs, &crlf, &cr, TIDY.trim_end()] {
        let folder = Folder::with(&[("a.csa", saved)]);
        assert_eq!(folder.fmt("--check a.csa").status, 1);
        assert_eq!(folder.fmt("a.csa").status, 0);
        assert_eq!(folder.read("a.csa"), TIDY);
    }
    assert!(piped("--check -", crlf).errors.contains("CRLF"));
    assert!(piped("--check -", with_mark).errors.contains("byte-order"));
}

// ---- Large programs ----

#[test]
fn very_long_chains_are_formatted() {
    let count = 50_000;
    let sum = formatted(&format!("const A: T = x{};", "+x".repeat(count)));
    assert_eq!(
        sum,
        format!("const A: T = x{};\n", "\n    + x".repeat(count))
    );

    let branches = formatted(&format!("fn f(){{{}{{2}}}}", "if c{1}else ".repeat(count)));
    assert_eq!(branches.matches("\n    } else if c {\n").count(), count - 1);

    let table = formatted(&format!("const A: T = [{}];", "10,".repeat(24 * 2000)));
    let row = format!("   {}\n", " 10,".repeat(24));
    assert_eq!(table, format!("const A: T = [\n{}];\n", row.repeat(2000)));
}

/// At each level there is a choice of layouts, so trying them in turn would never end.
#[test]
fn the_deepest_brackets_are_formatted() {
    for (open, close) in [("f(x,|y|{", "})"), ("(1+[", "])"), ("{let a=if c{", "};a}")] {
        let text = format!("const A: T = {}1{};", open.repeat(499), close.repeat(499));
        let once = formatted(&text);
        assert_eq!(formatted(&once), once);
    }
}

#[test]
fn nesting_that_the_compiler_refuses_is_an_error() {
    let count = 100_000;
    for value in [
        format!("{}x", "!".repeat(count)),
        format!("{}x", "|x| ".repeat(count)),
        format!("x{}", "(1)".repeat(count)),
        format!("x{}", " as T".repeat(count)),
        format!("|x: {}T| x", "fn() -> ".repeat(count)),
        format!("{}x{}", "if ".repeat(count), " {}".repeat(count)),
        format!("{}x{}", "(".repeat(count), ")".repeat(count)),
    ] {
        let answer = piped("- --json", format!("const A: T = {value};"));
        assert_eq!(answer.json()["diagnostics"][0]["code"], "nesting-limit");
    }
}

#[test]
fn a_result_that_is_too_large_to_compile_is_refused() {
    let statements = "x;".repeat(3000);
    let text = format!("fn f() {}{statements}{}", "{".repeat(900), "}".repeat(900));
    let answer = piped("-", text);
    assert_eq!((answer.status, &*answer.out), (1, ""));
    assert!(answer.errors.starts_with("error[source-limit]"));
}

// ---- Files and folders ----

#[test]
fn a_folder_is_searched_in_order_for_visible_source_files() {
    let found = ["a.csa", "b/c/d.csa", "b/e.csa", "f.csa/g.csa", "z.csa"];
    let passed_over = [".git/a.csa", "b/.#e.csa", "b/notes.txt", "csa"];
    let names = found.iter().rev().chain(&passed_over);
    let folder = Folder::with(&names.map(|&name| (name, UNTIDY)).collect::<Vec<_>>());

    let answer = folder.fmt(". a.csa b");
    let remarks = found.map(|name| format!("formatted ./{name}\n"));
    assert_eq!((answer.status, &*answer.out), (0, ""));
    assert_eq!(answer.errors, remarks.concat());
    assert_eq!(found.map(|name| folder.read(name)), [TIDY; 5]);
    assert_eq!(passed_over.map(|name| folder.read(name)), [UNTIDY; 4]);

    assert_eq!(folder.fmt(".git b/.#e.csa b/notes.txt csa").status, 0);
    assert_eq!(passed_over.map(|name| folder.read(name)), [TIDY; 4]);
}

#[test]
fn a_folder_with_no_source_file_is_no_error() {
    let answer = Folder::with(&[]).fmt(".");
    assert_eq!(answer.status, 0);
    assert_eq!(answer.errors, "there is no .csa file under .\n");
}

#[test]
fn a_bad_file_is_left_alone_and_the_others_are_formatted() {
    let other = "\n\nfn f() { 1. }";
    let files = [
        ("a.csa", BROKEN),
        ("b.csa", UNTIDY),
        ("c.csa", other),
        ("g.dfg", "// x"),
    ];
    let folder = Folder::with(&files);
    let utf16: Vec<u8> = "\u{feff}fn f(){}"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    fs::write(folder.path("wide.csa"), &utf16).unwrap();

    let answer = folder.fmt("a.csa missing.csa g.dfg wide.csa c.csa b.csa --json");
    assert_eq!(answer.status, 1);
    let answer = answer.json();
    let place = |found: &Value| json!([found["code"], found["file"], found["line"]]);
    let places = answer["diagnostics"].as_array().unwrap().iter().map(place);
    assert_eq!(
        places.collect::<Value>(),
        json!([
            ["cannot-read", null, null],
            ["not-source", null, null],
            ["not-utf8", null, null],
            ["unexpected-token", "a.csa", 2],
            ["malformed-literal", "c.csa", 3],
        ])
    );
    assert_eq!(
        answer["files"][0],
        json!({"file": "a.csa", "status": "error"})
    );
    assert_eq!(
        answer["files"][5],
        json!({"file": "b.csa", "status": "changed"})
    );
    assert_eq!(
        files.map(|(name, _)| folder.read(name)),
        [BROKEN, TIDY, other, "// x"]
    );
    assert_eq!(fs::read(folder.path("wide.csa")).unwrap(), utf16);
}

#[test]
fn a_formatted_file_is_not_written() {
    let folder = Folder::with(&[("a.csa", TIDY)]);
    let file = fs::File::options().write(true).open(folder.path("a.csa"));
    file.unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let answer = folder.fmt("a.csa");
    assert_eq!((answer.status, &*answer.out, &*answer.errors), (0, "", ""));
    let modified = folder.path("a.csa").metadata().unwrap().modified();
    assert_eq!(modified.unwrap(), std::time::UNIX_EPOCH);
}

#[test]
fn check_prints_a_diff_and_changes_nothing() {
    let untidy = "fn f() {\n  1\n}\n";
    let folder = Folder::with(&[("a.csa", untidy), ("b.csa", TIDY)]);
    let diff = "--- a.csa\n+++ a.csa\n@@ -1,3 +1,3 @@\n fn f() {\n-  1\n+    1\n }\n";
    let answer = folder.fmt("--check a.csa b.csa");
    assert_eq!((answer.status, &*answer.out), (1, diff));
    assert!(answer.errors.starts_with("error[not-formatted]: `a.csa`"));

    let answer = folder.fmt("--check a.csa b.csa --json").json();
    assert_eq!(answer["status"], "error");
    assert_eq!(
        answer["files"],
        json!([
            {"file": "a.csa", "status": "would-change", "diff": diff},
            {"file": "b.csa", "status": "unchanged"},
        ])
    );
    assert_eq!(folder.read("a.csa"), untidy);

    let answer = folder.fmt("--check b.csa");
    assert_eq!((answer.status, &*answer.out, &*answer.errors), (0, "", ""));
}

#[test]
fn standard_input_goes_to_standard_output() {
    assert_eq!(piped("- --json", UNTIDY).json()["text"], TIDY);

    let answer = piped("--check -", TIDY);
    assert_eq!((answer.status, &*answer.out), (0, ""));
    let answer = piped("--check -", UNTIDY);
    assert_eq!(answer.status, 1);
    assert!(answer.out.starts_with("--- <stdin>\n+++ <stdin>\n"));

    for (input, cause) in [
        (BROKEN.as_bytes(), "<stdin>:2:4"),
        (b"// caf\xe9", "not-utf8"),
    ] {
        let answer = piped("-", input);
        assert_eq!((answer.status, &*answer.out), (1, ""));
        assert!(answer.errors.contains(cause), "{}", answer.errors);
    }
}

#[test]
fn a_path_is_required() {
    assert_eq!(Folder::with(&[]).fmt("--check").status, 2);
}

#[test]
fn a_closed_pipe_does_not_change_the_status() {
    for (words, status) in [("-", 0), ("--check -", 1)] {
        let folder = Folder::with(&[]);
        let mut child = folder.command(words).spawn().unwrap();
        drop(child.stdout.take());
        let stdin = child.stdin.take();
        stdin.unwrap().write_all(UNTIDY.as_bytes()).unwrap();
        let answer = Answer::from(child.wait_with_output().unwrap());
        assert_eq!(answer.status, status, "{}", answer.errors);
    }
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::{Command, Folder, TIDY, UNTIDY, fs};

    fn set_mode(folder: &Folder, name: &str, mode: u32) {
        fs::set_permissions(folder.path(name), fs::Permissions::from_mode(mode)).unwrap();
    }

    #[test]
    fn links_and_modes_are_kept() {
        let files = [
            ("far/real.csa", UNTIDY),
            ("far/other.csa", UNTIDY),
            ("top/x", ""),
        ];
        let folder = Folder::with(&files);
        set_mode(&folder, "far/real.csa", 0o750);
        symlink("../far/real.csa", folder.path("top/link.csa")).unwrap();
        symlink("../far", folder.path("top/folder.csa")).unwrap();
        symlink(".", folder.path("top/loop")).unwrap();

        let answer = folder.fmt("top");
        assert_eq!(
            (answer.status, &*answer.errors),
            (0, "formatted top/link.csa\n")
        );
        assert!(folder.path("top/link.csa").is_symlink());
        assert_eq!(files.map(|(name, _)| folder.read(name)), [TIDY, UNTIDY, ""]);
        let metadata = folder.path("far/real.csa").metadata().unwrap();
        assert_eq!(metadata.permissions().mode() & 0o777, 0o750);
        assert_eq!(fs::read_dir(folder.path("far")).unwrap().count(), 2);
    }

    #[test]
    fn a_link_that_leads_nowhere_is_reported() {
        let folder = Folder::with(&[("c.csa", UNTIDY)]);
        symlink("gone", folder.path("a.csa")).unwrap();
        symlink("b.csa", folder.path("b.csa")).unwrap();
        let answer = folder.fmt(".");
        assert_eq!(answer.status, 1);
        assert_eq!(answer.errors.matches("error[cannot-read]").count(), 2);
        assert_eq!(folder.read("c.csa"), TIDY);
    }

    #[test]
    fn a_named_pipe_is_never_opened() {
        let folder = Folder::with(&[]);
        let made = Command::new("mkfifo").arg(folder.path("a.csa")).status();
        assert!(made.unwrap().success());
        assert_eq!(folder.fmt(".").status, 0);
        assert!(
            folder
                .fmt("a.csa")
                .errors
                .starts_with("error[cannot-write]")
        );
    }

    #[test]
    fn a_read_only_file_is_not_replaced() {
        let folder = Folder::with(&[("a.csa", UNTIDY), ("b.csa", TIDY)]);
        set_mode(&folder, "a.csa", 0o444);
        set_mode(&folder, "b.csa", 0o444);
        assert_eq!(folder.fmt("b.csa").status, 0);

        // The superuser may write to any file.
        let may_write = fs::File::options()
            .write(true)
            .open(folder.path("a.csa"))
            .is_ok();
        let answer = folder.fmt("a.csa");
        assert_eq!(answer.errors.starts_with("error[cannot-write]"), !may_write);
        assert_eq!(folder.read("a.csa"), if may_write { TIDY } else { UNTIDY });
    }
}
