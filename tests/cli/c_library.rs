//! Compares the embedded C library with the machine's, which is glibc on x86-64.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use pretty_assertions::assert_eq;

use super::{Project, text};

/// glibc's flag is a structure. Our `NAN` is `0 / 0`, which has a sign on x86-64 but not for us.
const NOT_COMPARED: [&str; 2] = ["ATOMIC_FLAG_INIT", "NAN"];

fn our_headers() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src/front/c/library/include")
}

/// Compiles `p.c` for this machine, runs it, and returns what it prints.
fn run_natively(project: &Project, flags: &[&str]) -> String {
    let mut compile = Command::new("cc");
    compile.current_dir(project.path("")).args(flags);
    let compiled = compile.args(["-w", "p.c", "-lm"]).output().unwrap();
    assert!(compiled.status.success(), "{}", text(&compiled.stderr));
    let output = Command::new(project.path("a.out")).output().unwrap();
    text(&output.stdout).to_owned()
}

/// Returns the name and the text of each of our headers.
fn headers() -> BTreeSet<(String, String)> {
    let mut headers = BTreeSet::new();
    for folder in ["", "sys/"] {
        for entry in fs::read_dir(our_headers().join(folder)).unwrap() {
            let entry = entry.unwrap();
            if entry.path().is_file() {
                let name = format!("{folder}{}", entry.file_name().display());
                headers.insert((name, fs::read_to_string(entry.path()).unwrap()));
            }
        }
    }
    headers
}

#[test]
fn every_header_can_be_included_alone_or_with_all_others() {
    let project = Project::new("");
    let includes = headers()
        .into_iter()
        .map(|(name, _)| format!("#include <{name}>\n"));
    let includes: Vec<String> = includes.collect();
    for source in includes.iter().chain([&includes.concat().repeat(2)]) {
        let answer = project.write("p.c", source).json("check p.c");
        assert_eq!(answer["status"], "ok", "{source}{answer}");
    }
}

#[test]
fn constants_have_the_values_and_the_sizes_of_glibc() {
    let mut includes = "#define _GNU_SOURCE\nint printf(const char *, ...);\n".to_owned();
    let mut statements = String::new();
    for (name, header) in headers() {
        if name != "stdint-macros.h" {
            includes += &format!("#include <{name}>\n");
        }
        for definition in header.lines().filter_map(|it| it.strip_prefix("#define ")) {
            let (name, value) = definition.split_once(' ').unwrap();
            let is_constant = name.starts_with(char::is_uppercase) && !name.contains('(');
            if !is_constant || value.starts_with(['{', '_']) && !value.ends_with("__") {
                continue;
            }
            if value.starts_with('"') {
                statements += &format!("printf(\"{name} %s\\n\", {name});\n");
            } else if !value.contains("void") && !NOT_COMPARED.contains(&name) {
                let operands = format!("(long double){name}, sizeof({name})");
                statements += &format!("printf(\"{name} %La %zu\\n\", {operands});\n");
            }
        }
    }
    let project = Project::new("");
    project.write(
        "p.c",
        format!("{includes}int main(void) {{\n{statements}}}"),
    );
    let folder = our_headers();
    let ours = run_natively(&project, &["-nostdinc", "-I", folder.to_str().unwrap()]);
    assert!(ours.lines().count() > 300);
    assert_eq!(ours, run_natively(&project, &[]));
}

#[test]
fn functions_give_what_those_of_glibc_do() {
    let project = Project::new("");
    project.write("p.c", include_str!("library_user.c"));
    let answer = project.json("eval p.c");
    assert_eq!(answer["status"], "ok", "{answer}");
    assert_eq!(
        answer["printed"].as_str().unwrap(),
        run_natively(&project, &[])
    );
}
