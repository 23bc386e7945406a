//! The Rust interface, used from outside the crate. `tests/runtime/` covers its runtime services.

mod common;

use std::fs;
use std::path::{Path, PathBuf};

use csa::{Compiler, Configuration, Error, OptLevel, Profile, Program, Signature, Value, Warning};
use pretty_assertions::assert_eq;
use tempfile::TempDir;

use common::{csa, csa_json};

const SAXPY: &str = "\
fn main(k: i64, x: [i64; n], y: mut [i64; n]) -> i64 {
    for i in 0..n { y[i] += k * x[i]; }
    n
}";

fn saxpy_arguments() -> [Value; 3] {
    let x = vec![1i64, 2, 3];
    let y = vec![10i64, 20, 30];
    [2i64.into(), x.into(), y.into()]
}

fn analyse(source: &str) -> Program {
    Compiler::new().analyse(source).unwrap()
}

/// A temporary folder for the files that both the library and the binary read.
struct Folder(TempDir);

impl Folder {
    fn new() -> Folder {
        Folder(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    fn write(&self, name: &str, text: &str) -> String {
        fs::write(self.path(name), text).unwrap();
        self.path(name)
    }
}

#[test]
fn each_level_builds_the_bytes_that_its_flag_does() {
    let folder = Folder::new();
    // The inner loop gives `-O2` a reason to add lanes, which `-Os` does not add.
    let text = "fn main(k: i64, x: [i64; n], y: mut [i64; n]) {
        par for i in 0..n { y[i] += loop sum = 0 for j in 0..k { sum + x[i] * j }; }
    }";
    let source = folder.write("nest.csa", text);
    let built = folder.path("nest.csab");
    let levels = [
        (OptLevel::None, "-O0"),
        (OptLevel::Size, "-Os"),
        (OptLevel::Speed, "-O2"),
    ];
    let mut earlier = Vec::new();
    for (level, flag) in levels {
        let compiler = Compiler::new().opt_level(level);
        let configuration = compiler.compile_file(&source).unwrap();
        assert!(csa(&["build", &source, flag]).status.success());
        let bytes = configuration.to_bytes();
        assert!(bytes == fs::read(&built).unwrap(), "{flag}");
        assert!(!earlier.contains(&bytes), "{flag} should make a difference");
        earlier.push(bytes);

        let mut run = configuration.launch(saxpy_arguments()).unwrap();
        let y = &run.final_arguments().unwrap()[2];
        assert_eq!(y.elements::<i64>(), Some(vec![11, 22, 33]), "{flag}");
    }
}

#[test]
fn eval_gives_the_result_and_the_changed_arguments() {
    let results = analyse(SAXPY).eval(saxpy_arguments()).unwrap();
    assert_eq!(results.result, Value::from(3i64));
    assert_eq!(results.arguments[1], Value::from(vec![1i64, 2, 3]));
    assert_eq!(results.arguments[2], Value::from(vec![12i64, 24, 36]));
}

#[test]
fn eval_uses_the_entry_and_the_constants() {
    let source = "const K: i64 = 2; fn scale(x: i64) -> i64 { K * x }";
    let compiler = Compiler::new().entry("scale").constant("K", "5");
    let results = compiler.analyse(source).unwrap().eval([3i64.into()]);
    assert_eq!(results.unwrap().result, Value::from(15i64));
}

#[test]
fn eval_refuses_the_arguments_that_a_launch_refuses() {
    let program = analyse(SAXPY);
    let configuration = program.compile().unwrap();
    let one = || Value::from(vec![1i64]);
    let too_few = vec![one()];
    let wrong_type = vec![2i32.into(), one(), one()];
    let wrong_length = vec![2i64.into(), one(), vec![1i64, 2].into()];
    for arguments in [too_few, wrong_type, wrong_length] {
        let from_eval = program.eval(arguments.clone()).unwrap_err();
        assert_eq!(from_eval, configuration.launch(arguments).unwrap_err());
    }
}

#[test]
fn an_exception_in_eval_is_an_error_with_its_place() {
    let program = analyse("fn main(x: i64) -> i64 {\n    60 / x\n}");
    let error = program.eval([0i64.into()]).unwrap_err();
    assert_eq!(error.code(), "divide-by-zero");
    assert_eq!(error.message(), "60 is divided by zero");
    assert_eq!(error.place(), Some(("main.csa", 2, 8)));
    assert!(error.to_string().contains("60 / x"), "{error}");
}

#[test]
fn eval_finds_a_data_race() {
    let program = analyse("fn main(a: mut [i64]) { par for i in 0..2 { a[0] = i; } }");
    let error = program.eval([vec![0i64].into()]).unwrap_err();
    assert_eq!(error.code(), "data-race");
    assert!(error.to_string().contains("the other access"), "{error}");
}

#[test]
fn eval_runs_each_node_of_a_cluster() {
    let program = analyse(
        "use std::cluster::{all_sum, rank};
         fn main() -> i64 { all_sum(rank()) + rank() }",
    );
    let nodes = program.eval_cluster([], 3).unwrap();
    let results: Vec<Value> = nodes.into_iter().map(|node| node.result).collect();
    assert_eq!(results, [3i64, 4, 5].map(Value::from));

    for nodes in [0, 1025] {
        let error = program.eval_cluster([], nodes).unwrap_err();
        assert_eq!(error.code(), "bad-cluster");
    }
}

#[test]
fn a_graph_compiles_but_cannot_be_evaluated() {
    let folder = Folder::new();
    let source = folder.write("next.csa", "fn main(x: i64) -> i64 { x + 1 }");
    let graph = folder.path("next.dfg");
    csa(&["build", &source, "--emit", "graph", "-o", &graph]);

    let program = Compiler::new().analyse_file(&graph).unwrap();
    let mut run = program.compile().unwrap().launch([4i64.into()]).unwrap();
    assert_eq!(run.finish().unwrap(), Value::from(5i64));
    let error = program.eval([4i64.into()]).unwrap_err();
    assert_eq!(error.code(), "not-source");
}

#[test]
fn warnings_come_in_source_order_as_check_prints_them() {
    let folder = Folder::new();
    let text = "fn main() -> i64 {\n    let first = 1;\n    let second = 2;\n    3\n}";
    let source = folder.write("spare.csa", text);
    let program = Compiler::new().analyse_file(&source).unwrap();
    let [first, second] = program.warnings() else {
        panic!("{:?}", program.warnings());
    };
    assert_eq!(first.place(), Some((source.as_str(), 2, 9)));
    assert!(second.message().contains("`second`"), "{second}");

    let printed = String::from_utf8(csa(&["check", &source]).stderr).unwrap();
    assert_eq!(printed, format!("{first}\n{second}\n"));
    assert!(printed.starts_with(&format!("warning[{}]", first.code())));
    assert!(analyse(SAXPY).warnings().is_empty());
}

#[test]
fn an_error_shows_no_warnings() {
    let source = "fn helper() -> i64 { let spare = 1; 2 }\nfn main() -> i64 { helper() + absent }";
    let error = Compiler::new().analyse(source).unwrap_err();
    assert_eq!(error.code(), "unknown-name");
    assert_eq!(error.place(), Some(("main.csa", 2, 31)));
    assert!(!error.to_string().contains("warning["), "{error}");

    let error = Compiler::new().analyse_file("absent.csa").unwrap_err();
    assert_eq!(error.code(), "cannot-read");
    assert_eq!(error.place(), None);
}

#[test]
fn a_signature_describes_each_parameter() {
    let source =
        "const W: i64 = 3; fn main(on: bool, m: mut [f32; n, W]) -> (i64, bool) { (n, on) }";
    let signature = analyse(source).signature();
    assert_eq!(signature.name(), "main");
    assert_eq!(signature.result_type(), "(i64, bool)");

    let parameters = signature.parameters();
    assert_eq!(parameters[0].name, "on");
    assert_eq!(parameters[0].element, "bool");
    assert_eq!(parameters[0].rank, 0);
    assert!(!parameters[0].is_mutable);
    assert_eq!(parameters[1].type_name, "mut [f32; n, 3]");
    assert_eq!(parameters[1].element, "f32");
    assert_eq!(parameters[1].rank, 2);
    assert!(parameters[1].is_mutable);

    assert_eq!(analyse("fn main() {}").signature().result_type(), "()");
}

#[test]
fn a_signature_survives_both_kinds_of_file() {
    let program = analyse(SAXPY);
    let stored = program.compile().unwrap().to_bytes();
    let configuration = Configuration::from_bytes(&stored).unwrap();
    assert_eq!(configuration.signature(), program.signature());

    let snapshot = configuration.launch(saxpy_arguments()).unwrap().extract();
    assert_eq!(snapshot.resume().unwrap().signature(), program.signature());
}

#[test]
fn a_profile_is_that_of_the_command_line() {
    let folder = Folder::new();
    let source = folder.write("saxpy.csa", SAXPY);
    let configuration = Compiler::new().compile_file(&source).unwrap();
    let mut run = configuration.launch(saxpy_arguments()).unwrap();
    assert!(run.profile().is_none());
    run.start_profile();
    run.finish().unwrap();
    let profile = run.profile().unwrap();

    let [only_loop] = profile.loops() else {
        panic!("{profile}");
    };
    assert_eq!(only_loop.line, 2);
    assert_eq!(only_loop.iterations, 3);

    let command = [
        "run",
        &source,
        "k=2",
        "x=[1,2,3]",
        "y=[10,20,30]",
        "--profile",
    ];
    assert_eq!(profile.to_json(), csa_json(&command)["profile"].to_string());
    let printed = String::from_utf8(csa(&command).stdout).unwrap();
    assert!(printed.ends_with(&format!("{profile}\n")), "{printed}");
}

#[test]
fn a_profile_covers_only_later_cycles_and_changes_none() {
    let configuration = Compiler::new().compile(SAXPY).unwrap();
    let mut plain = configuration.launch(saxpy_arguments()).unwrap();
    plain.finish().unwrap();

    let mut profiled = configuration.launch(saxpy_arguments()).unwrap();
    profiled.step(10);
    profiled.start_profile();
    profiled.finish().unwrap();
    assert_eq!(profiled.cycles(), plain.cycles());
    assert_eq!(profiled.profile().unwrap().cycles(), plain.cycles() - 10);
}

#[test]
fn the_ir_is_kept_after_each_run_of_the_chosen_passes() {
    let plain = Compiler::new().compile(SAXPY).unwrap();
    assert!(plain.pass_dumps().is_empty());

    let compiler = Compiler::new().print_after("fold").print_after("inline");
    let configuration = compiler.compile(SAXPY).unwrap();
    assert!(configuration.to_bytes() == plain.to_bytes());
    let [first, others @ ..] = configuration.pass_dumps() else {
        panic!("no IR was kept");
    };
    assert_eq!(first.pass, "inline");
    assert!(first.text.contains("mul"), "{first}");
    assert!(others.len() > 1);
    assert!(others.iter().all(|dump| dump.pass == "fold"));
}

#[test]
fn a_skipped_pass_does_not_run() {
    let source = "fn main(x: u64) -> u64 { x / 8 }";
    let divides = |compiler: Compiler| {
        let configuration = compiler.print_after("order").compile(source).unwrap();
        configuration.pass_dumps()[0].text.contains("div")
    };
    assert!(!divides(Compiler::new()));
    assert!(divides(Compiler::new().skip_pass("strength")));
}

/// Returns the names of the passes that can be skipped, as the refusal of another lists them.
fn optional_passes() -> Vec<String> {
    let refusal = Compiler::new().skip_pass("inline").analyse(SAXPY);
    let text = refusal.unwrap_err().to_string();
    let (_, list) = text.split_once("these can be skipped: ").unwrap();
    list.split(", ").map(|name| name.replace('`', "")).collect()
}

#[test]
fn skipping_passes_changes_no_result() {
    let source = "use std::array::map;
    fn main(k: i64, x: [i64; n], y: mut [i64; n]) -> i64 {
        let squares = map(x, |v| v * v);
        par(2) for i in 0..n { if x[i] > 1 { y[i] += k * squares[i] / 4; } }
        loop sum = 0 for i in 1..n { y[i] += y[i - 1]; sum + y[i] }
    }";
    let expected = analyse(source).eval(saxpy_arguments()).unwrap();
    let check = |compiler: Compiler, skipped: &str| {
        let configuration = compiler.compile(source).unwrap();
        let mut run = configuration.launch(saxpy_arguments()).unwrap();
        assert_eq!(run.finish().unwrap(), expected.result, "{skipped}");
        let arguments = run.final_arguments().unwrap();
        assert_eq!(arguments, expected.arguments, "{skipped}");
    };
    let mut without_any = Compiler::new();
    for pass in optional_passes() {
        check(Compiler::new().skip_pass(&pass), &pass);
        without_any = without_any.skip_pass(&pass);
    }
    check(without_any, "all");
}

#[test]
fn a_pass_that_is_unknown_or_required_is_refused() {
    let with_typo = [
        Compiler::new().skip_pass("hoits"),
        Compiler::new().print_after("hoits"),
    ];
    for compiler in with_typo {
        let error = compiler.compile(SAXPY).unwrap_err();
        assert_eq!(error.code(), "bad-pass");
        let text = error.to_string();
        assert!(text.contains("did you mean `hoist`?"), "{text}");
        assert!(text.contains("the passes are `inline`, `fold`"), "{text}");
    }
    for required in ["inline", "allocate", "heap", "order"] {
        let compiler = Compiler::new().skip_pass(required);
        let error = compiler.compile(SAXPY).unwrap_err();
        assert_eq!(error.code(), "bad-pass");
        assert!(error.message().contains("cannot be skipped"), "{error}");
    }
}

#[test]
fn a_deep_program_needs_no_large_stack_from_the_caller() {
    let depth = 400;
    let source = format!(
        "fn main(x: i64) -> i64 {{ {} 7 {} }}",
        "if x > 0 { ".repeat(depth),
        "} else { 0 } ".repeat(depth)
    );
    let evaluate = move || analyse(&source).eval([1i64.into()]).unwrap().result;
    let small_stack = std::thread::Builder::new().stack_size(64 << 10);
    let result = small_stack.spawn(evaluate).unwrap().join().unwrap();
    assert_eq!(result, Value::from(7i64));
}

/// Losing one of these traits would break a user's build, and no other test would notice.
#[test]
fn values_can_be_shared_between_threads() {
    fn is_shareable<T: Send + Sync + 'static>() {}
    is_shareable::<Compiler>();
    is_shareable::<Program>();
    is_shareable::<Configuration>();
    is_shareable::<Signature>();
    is_shareable::<Profile>();
    is_shareable::<Warning>();
    is_shareable::<Error>();
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(files_under(&path));
        } else {
            files.push(path);
        }
    }
    files
}

#[test]
fn the_command_line_imports_only_from_the_api() {
    for file in files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/cli")) {
        let text = fs::read_to_string(&file).unwrap();
        for after_crate in text.split("crate::").skip(1) {
            assert!(
                ["api::", "cli::", "lsp::"]
                    .iter()
                    .any(|layer| after_crate.starts_with(layer)),
                "{} uses crate::{after_crate:.30}",
                file.display()
            );
        }
    }
}
