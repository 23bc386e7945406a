//! Reading C: its files and flags, the preprocessor, syntax errors, and stored programs.

use std::fs;

use serde_json::{Value, json};

use super::{Project, text};

fn project(source: &str) -> Project {
    let project = Project::new("fn main() {}");
    project.write("p.c", source);
    project
}

/// Returns the code, the file, the line and the column of a command's first diagnostic.
fn first_error(project: &Project, words: &str) -> Value {
    let error = &project.json(words)["diagnostics"][0];
    json!([error["code"], error["file"], error["line"], error["column"]])
}

#[track_caller]
fn result(project: &Project, words: &str) -> Value {
    let mut answer = project.json(words);
    assert_eq!(answer["status"], "ok", "{answer}");
    answer["result"].take()
}

fn utf16(text: &str) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    marked.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn macros_folders_and_other_files_reach_the_program() {
    let project = project("#include <a.h>\nint g(void);\nint main(void) { return A + N + g(); }");
    fs::create_dir_all(project.path("include/deep")).unwrap();
    project.write(
        "include/a.h",
        "#include \"deep/b.h\"\n#include \"deep/../deep/b.h\"",
    );
    project.write(
        "include/deep/b.h",
        "#pragma once\n#define C \"c.h\"\n#include C\nint once = 1;",
    );
    project.write("include/deep/c.h", "#define A 100");
    project.write("g.c", "int g(void) { return ON; }");
    assert_eq!(
        result(&project, "eval p.c -I include -DN=20 -D ON --with g.c"),
        121
    );
}

#[test]
fn every_file_may_be_saved_in_any_usual_way() {
    let ways: [fn(&str) -> Vec<u8>; 5] = [
        |text| format!("\u{feff}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| [b"/* caf\xe9 */ ", text.as_bytes()].concat(),
        utf16,
    ];
    for save in ways {
        let project = project("");
        project.write(
            "p.c",
            save("#include \"h.h\"\nint main(void) { return g() + H; }"),
        );
        project.write(
            "h.h",
            save("#define H \\\n 40\nint g(void); // no final newline"),
        );
        project.write("g.c", save("int g(void) {\n return 2;\n}\n"));
        assert_eq!(result(&project, "eval p.c --with g.c"), 42);
    }
}

#[test]
fn bytes_that_are_no_text_are_refused_outside_a_comment() {
    let project = project("#if BAD\n#include \"h.h\"\n#endif\n");
    project.write("h.h", &utf16("int x;")[2..]);
    assert_eq!(project.json("check p.c")["status"], "ok");
    assert_eq!(first_error(&project, "check p.c -D BAD")[0], "not-utf8");
    project.write("p.c", b"\nchar *s = \"caf\xe9\";");
    assert_eq!(
        first_error(&project, "check p.c"),
        json!(["not-utf8", "p.c", 2, 11])
    );
}

#[test]
fn a_mistake_is_shown_where_it_was_written() {
    for (source, code, line, column) in [
        ("\n  #include <absent.h>", "missing-header", 2, 3),
        ("\n\n#error too small", "preprocessor-error", 3, 1),
        (
            "int f(void) {\n  int x = 1\n  return x;\n}",
            "missing-semicolon",
            2,
            11,
        ),
        ("int f(int a, size_t n) {}", "unknown-type", 1, 14),
        ("#define N 10;\nint   a[N];", "unexpected-token", 2, 9),
        ("#line 70 \"p.y\"\nint x = 1 + ;", "unexpected-token", 2, 13),
        ("void f(void) { int for = 1; }", "unexpected-token", 1, 20),
        (
            "void f(void) {\n  if (1) {\n    f();\n}\n",
            "unclosed-brace",
            2,
            10,
        ),
        ("int x = 09;", "malformed-literal", 1, 9),
        ("int x = “1”;", "stray-character", 1, 9),
        ("char *s = \"a;\n", "unclosed-quote", 1, 11),
    ] {
        let found = first_error(&project(source), "check p.c");
        assert_eq!(found, json!([code, "p.c", line, column]), "{source}");
    }
    let project = project("\n#include \"h.h\"");
    project.write("h.h", "\n\nint x = ;");
    assert_eq!(
        first_error(&project, "check p.c"),
        json!(["unexpected-token", "h.h", 3, 9])
    );
}

#[test]
fn nesting_and_expansion_have_limits() {
    let links = [
        "(",
        "- ",
        "x + ",
        "x = ",
        "x ? 1, 1 : ",
        "(int)",
        "a: ",
        "if (x) ",
    ];
    for link in links
        .into_iter()
        .chain(["if (x) do x++, x++; while (0); else "])
    {
        let closers = if link == "(" { ")" } else { "" }.repeat(5000);
        let source = format!("void f(int x) {{ {} x {closers}; }}", link.repeat(5000));
        assert_eq!(
            first_error(&project(&source), "check p.c")[0],
            "nesting-limit",
            "{link}"
        );
    }
    let source = format!("int x = {}1{};", "sizeof(int[".repeat(60), "])".repeat(60));
    assert_eq!(
        first_error(&project(&source), "check p.c")[0],
        "nesting-limit"
    );
    let doubling = (1..40).map(|n| format!("#define M{n} M{0} M{0}\n", n - 1));
    let source = format!(
        "#define M0 {}\n{}M39",
        "x".repeat(999),
        doubling.collect::<String>()
    );
    assert_eq!(
        first_error(&project(&source), "check p.c")[0],
        "source-limit"
    );
}

#[test]
fn a_flag_for_the_other_language_is_refused() {
    let project = project("int main(void) {}");
    for words in [
        "check p.c --const N=1",
        "sweep p.c --const N=1,2",
        "fmt p.c",
        "check p.csa -D N",
        "eval p.csa -I .",
        "build p.csa --with p.c",
        "sweep p.csa -D N=1,2",
    ] {
        assert_eq!(first_error(&project, words)[0], "wrong-language", "{words}");
    }
    assert_eq!(
        first_error(&project, "check p.c -D 1x")[0],
        "preprocessor-error"
    );
    assert_eq!(
        first_error(&project, "check p.c --with absent.c")[0],
        "cannot-read"
    );
}

#[test]
fn a_sweep_varies_a_macro() {
    let project = project("#define SUM(a, b) (a + b)\nint main(void) { return N * ONE; }");
    let answer = project.json("sweep p.c -D N=16,SUM(30,2) -D ONE");
    let points = answer["points"].as_array().unwrap();
    let results: Vec<&Value> = points.iter().map(|point| &point["result"]).collect();
    assert_eq!(results, [16, 32]);
}

#[test]
fn an_output_does_not_replace_a_header() {
    let project = project("#include \"h.h\"\nint main(void) { return N; }");
    project.write("h.h", "#define N 1\n");
    assert_eq!(first_error(&project, "build p.c -o h.h")[0], "cannot-write");
    assert_eq!(project.read("h.h"), b"#define N 1\n");
}

#[test]
fn a_configuration_is_the_same_each_time_and_needs_no_c_compiler() {
    let project = project(
        "#include <stdlib.h>\nint a[N];\nint main(void) {\n  for (int i = 0; i < N; i++)\n    \
        a[i] = abs(i - 3) + __TIME__[7];\n  return a[1] - '0';\n}",
    );
    assert!(project.csa("build p.c -D N=37").status.success());
    assert!(
        project
            .csa("build p.c -D N=37 -o again.csab")
            .status
            .success()
    );
    assert_eq!(project.read("p.csab"), project.read("again.csab"));
    let expected = project.json("run p.c -D N=37 --profile --verify");
    assert_eq!(expected["result"], 2);

    let without_compiler = |words: &str| {
        let output = project.command(words).env("CC", "absent").output().unwrap();
        serde_json::from_slice::<Value>(&output.stdout).unwrap()
    };
    let refusal = without_compiler("check p.c --json");
    assert_eq!(refusal["diagnostics"][0]["code"], "missing-preprocessor");
    fs::remove_file(project.path("p.c")).unwrap();
    let stored = without_compiler("run p.csab --profile --report r.html --json");
    assert_eq!(stored["profile"], expected["profile"]);
    assert_eq!(stored["profile"]["loops"][0]["iterations"], 37);
    let report = project.read("r.html");
    assert!(text(&report).contains("abs(i - 3)") && !text(&report).contains("preprocessed"));
}
