//! Writing results to files with `--out`.

use pretty_assertions::assert_eq;
use serde_json::json;

use crate::{Project, text};

const PROGRAM: &str = "
fn main(a: mut [i32; _, _], b: mut [f64; 1]) -> (i32, (f64, [f64])) {
    b[0] = 0.5;
    (a[0, 0], (1.0 / 0.0, b))
}";

#[test]
fn an_array_that_goes_to_a_file_is_not_printed() {
    let project = Project::new(PROGRAM);
    let answer = project.eval(
        "a=[[1,2]] --out a=a.pgm --out result.1=r.json --out result.1.1=b.json",
        "ok",
    );
    assert_eq!(answer["arrays"], json!({"b": [0.5]}));
    assert_eq!(project.read("a.pgm"), b"P5\n2 1\n255\n\x01\x02");
    assert_eq!(text(&project.read("r.json")), "[\"inf\",[0.5]]\n");
    assert_eq!(text(&project.read("b.json")), "[0.5]\n");
}

#[test]
fn a_picture_has_16_bits_only_if_its_values_need_them() {
    let project = Project::new(PROGRAM);
    for (array, samples) in [
        ("[[1],[255]]", &[1, 255][..]),
        ("[[1],[258]]", &[0, 1, 1, 2]),
    ] {
        project.eval(&format!("a={array} --out a=a.png"), "ok");
        let mut reader = png::Decoder::new(std::io::Cursor::new(project.read("a.png")))
            .read_info()
            .unwrap();
        let mut decoded = vec![0; samples.len()];
        let info = reader.next_frame(&mut decoded).unwrap();
        assert_eq!((info.width, info.height, &decoded[..]), (1, 2, samples));
    }
}

#[test]
fn a_wrong_destination_is_refused_before_the_run() {
    // With `a=[]` the run raises an exception, so an error shows that it never started.
    let project = Project::new(PROGRAM);
    for (out, code, mention) in [
        ("reslut=r.json", "unknown-output", "did you mean `result`"),
        ("result.2=r.json", "unknown-output", "`result.1.0`"),
        ("b=b.png", "not-a-picture", "f64"),
        ("result=r.png", "not-a-picture", "rank 2"),
        ("a=a.xyz", "unsupported-format", "a.xyz"),
        ("a=nowhere/a.json", "cannot-write", "nowhere"),
        ("a=x.json --out b=./x.json", "duplicate-output", "x.json"),
    ] {
        project.refuses(&format!("a=[] --out {out}"), code, &[mention]);
    }
    project.eval("a=[] --out a=a.json", "exception");
    assert_eq!(std::fs::read_dir(project.path("")).unwrap().count(), 1);
}

#[test]
fn what_cannot_be_written_is_printed_and_the_old_file_stays() {
    let project = Project::new(PROGRAM);
    let answer = project
        .write("a.png", "old")
        .eval("a=[[-1]] --out a=a.png", "error");
    assert_eq!(answer["diagnostics"][0]["code"], "not-a-picture");
    assert_eq!(answer["arrays"]["a"], json!([[-1]]));
    assert_eq!(project.read("a.png"), b"old");
}

#[cfg(unix)]
#[test]
fn standard_output_is_a_destination_even_when_it_is_a_file() {
    let project = Project::new("fn main(a: mut [i32]) -> i32 { a[0] }");
    let words = "eval p.csa a=[7,8] --out a=/dev/stdout";
    assert_eq!(text(&project.csa(words).stdout), "[7,8]\nresult = 7\n");
    project
        .command(words)
        .stdout(std::fs::File::create(project.path("log")).unwrap())
        .output()
        .unwrap();
    assert_eq!(text(&project.read("log")), "[7,8]\nresult = 7\n");
}
