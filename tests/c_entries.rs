//! Calls C functions by `--entry`, and tests the flags that only C programs take.

use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

const SAXPY: &str = "void saxpy(int n, float a, const float x[restrict n], float y[restrict n]) {
#pragma omp parallel for
    for (int i = 0; i < n; i++) y[i] += a * x[i];
}";

const TOTAL: &str = "long total(const short *x, int n) {
    long sum = 0;
    while (n--) sum += *x++;
    return sum;
}";

const SPANS: &str = "struct span { int first, last; double weight; };
void widen(int n, struct span spans[n]) {
    for (int i = 0; i < n; i++) {
        spans[i].last += spans[i].first;
        spans[i].weight /= 2;
    }
}
double area(struct span one) { return (one.last - one.first) * one.weight; }";

/// A folder of source files, in which commands run.
struct Project(TempDir);

impl Project {
    fn new(files: &[(&str, &str)]) -> Project {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        Project(folder)
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_csa"));
        command.args(words.split(' ')).current_dir(self.0.path());
        command
    }

    fn answer(&self, words: &str) -> Value {
        answer_of(&mut self.command(words))
    }

    /// Checks one key of the answer, under both `eval` and `run`.
    #[track_caller]
    fn expect(&self, words: &str, pointer: &str, wanted: Value) {
        for way in ["eval", "run"] {
            let answer = self.answer(&format!("{way} {words}"));
            assert_eq!(
                answer.pointer(pointer),
                Some(&wanted),
                "csa {way} {words}: {answer}"
            );
        }
    }
}

fn answer_of(command: &mut Command) -> Value {
    let output = command.arg("--json").output().unwrap();
    serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)))
}

#[test]
fn a_size_may_be_left_out_and_only_arrays_that_are_not_const_come_back() {
    let project = Project::new(&[("p.c", SAXPY)]);
    for size in ["", " n=3"] {
        let words = format!("p.c --entry saxpy a=2 x=[1,2,3] y=[10,20,30]{size}");
        project.expect(&words, "/arrays", json!({"y": [12.0, 24.0, 36.0]}));
    }
}

#[test]
fn declared_sizes_are_checked() {
    let fixed = "int corner(const int m[2][3]) { return m[1][2]; }";
    let project = Project::new(&[("p.c", SAXPY), ("fixed.c", fixed)]);
    project.expect(
        "fixed.c --entry corner m=[[1,2,3],[4,5,6]]",
        "/result",
        json!(6),
    );
    for words in [
        "p.c --entry saxpy a=2 x=[1,2,3] y=[1,2]",
        "p.c --entry saxpy a=2 n=4 x=[1,2,3] y=[1,2,3]",
        "fixed.c --entry corner m=[[1,2],[3,4]]",
    ] {
        project.expect(words, "/status", json!("error"));
    }
}

#[test]
fn the_sizes_of_a_matrix_come_from_its_shape() {
    let text = "static void transpose(int n, size_t m, const int a[n][m], int t[m][n]) {
        for (int i = 0; i < n; i++)
            for (size_t j = 0; j < m; j++) t[j][i] = a[i][j];
    }";
    let project = Project::new(&[("p.c", &format!("#include <stddef.h>\n{text}"))]);
    let words = "p.c --entry transpose a=[[1,2,3],[4,5,6]]";
    project.expect(words, "/arrays/t", json!([[1, 4], [2, 5], [3, 6]]));
}

#[test]
fn a_plain_pointer_takes_an_array_of_any_length() {
    let project = Project::new(&[("p.c", TOTAL)]);
    project.expect("p.c --entry total x=[1,2,3,4] n=3", "/result", json!(6));
    project.expect("p.c --entry total x=[] n=0", "/result", json!(0));
    let too_short = "p.c --entry total x=[1,2] n=3";
    project.expect(too_short, "/exception/kind", json!("out-of-bounds"));
    project.expect(too_short, "/exception/line", json!(3));
}

#[test]
fn structures_are_given_field_by_field() {
    let project = Project::new(&[("p.c", SPANS)]);
    let words = "p.c --entry widen spans.first=[1,2] spans.last=[10,20] spans.weight=[1,3]";
    let arrays = json!({"spans.first": [1, 2], "spans.last": [11, 22], "spans.weight": [0.5, 1.5]});
    project.expect(words, "/arrays", arrays);
    let by_value = "p.c --entry area one.first=2 one.last=7 one.weight=0.5";
    project.expect(by_value, "/result", json!(2.5));

    project.answer(&format!("run {words} --out spans.last=last.json"));
    let written = std::fs::read(project.0.path().join("last.json")).unwrap();
    assert_eq!(
        serde_json::from_slice::<Value>(&written).unwrap(),
        json!([11, 22])
    );
}

#[test]
fn a_member_array_adds_a_dimension() {
    let text = "typedef struct { struct { int x; } at; unsigned char key[2]; } state;
        void step(state *s) { s->key[1] += s->key[0] + s->at.x; }";
    let project = Project::new(&[("p.c", text)]);
    let words = "p.c --entry step s.at.x=[1] s.key=[[200,100]]";
    project.expect(words, "/arrays/s.key", json!([[200, 45]]));
}

#[test]
fn with_adds_a_file_whose_static_names_are_its_own() {
    let main = "extern int calls;
        int scaled(int x);
        static int factor(void) { return 2; }
        int main(void) { int x = scaled(factor()); return x + calls; }";
    let other = "int calls = 100;
        static int factor(void) { return 7; }
        int scaled(int x) { calls++; return x * factor(); }";
    let project = Project::new(&[("main.c", main), ("other.c", other)]);
    project.expect("main.c --with other.c", "/result", json!(115));
    project.expect("main.c", "/status", json!("error"));
}

#[test]
fn macros_and_include_folders_reach_the_preprocessor() {
    let main = "#include <sizes.h>\nint main(void) { return BASE + N * ON; }";
    let project = Project::new(&[("p.c", main), ("include/sizes.h", "#define BASE 40\n")]);
    project.expect("p.c -I include -D N=2 -D ON", "/result", json!(42));
    project.expect("p.c -Iinclude -DN=3 -DON", "/result", json!(43));
    project.expect("p.c -D N=2 -D ON", "/diagnostics/0/line", json!(1));
}

#[test]
fn an_exception_names_the_header_that_it_is_in() {
    let header = "\nstatic int ratio(int a, int b) { return a / b; }\n";
    let main = "#include \"ratio.h\"\nint share(int n) { return ratio(12, n); }";
    let project = Project::new(&[("p.c", main), ("ratio.h", header)]);
    let exception = &project.answer("run p.c --entry share n=0")["exception"];
    assert_eq!(exception["line"], 2, "{exception}");
    assert!(
        exception["file"].as_str().unwrap().ends_with("ratio.h"),
        "{exception}"
    );
}

#[test]
fn a_sweep_takes_a_list_for_a_macro() {
    let project = Project::new(&[("p.c", "int main(void) { return N * N; }")]);
    let output = project.command("sweep p.c -D N=111,222").output().unwrap();
    let table = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    assert!(table.contains("111") && table.contains("222"), "{table}");
}

#[test]
fn a_built_program_runs_with_no_c_compiler() {
    let project = Project::new(&[("p.c", SAXPY)]);
    assert_eq!(
        project.answer("build p.c --entry saxpy -o p.csab")["status"],
        "ok"
    );
    let without_compiler = |words| answer_of(project.command(words).env("CC", "/nonexistent"));

    let source = without_compiler("check p.c --entry saxpy");
    assert_eq!(source["status"], "error");
    assert!(
        source["diagnostics"].to_string().contains("/nonexistent"),
        "{source}"
    );

    std::fs::remove_file(project.0.path().join("p.c")).unwrap();
    let built = without_compiler("run p.csab a=2 x=[1,2] y=[1,1]");
    assert_eq!(built["arrays"]["y"], json!([3.0, 5.0]), "{built}");
}

#[test]
fn a_loop_that_only_sets_a_flag_keeps_its_lanes() {
    const COUNT: u64 = 4000;
    for operator in ["|", "||", "+", "max"] {
        let source = format!(
            "int any_odd(int n, const int a[n]) {{
                int found = 0;
            #pragma omp parallel for reduction({operator} : found)
                for (int i = 0; i < n; i++) if (a[i] & 1) found = 1;
                return found;
            }}"
        );
        let project = Project::new(&[("p.c", &source)]);
        let answer = project.answer(&format!("run p.c --entry any_odd a=random:{COUNT}"));
        assert_eq!(answer["result"], 1);
        assert!(answer["cycles"]["total"].as_u64().unwrap() < COUNT / 2);
    }
}
