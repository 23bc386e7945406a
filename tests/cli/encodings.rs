//! Text files in UTF-8, UTF-16 and older encodings: what is read, and what the errors say.

use pretty_assertions::assert_eq;
use serde_json::json;

use crate::Project;

const BYTE_ORDERS: [fn(u16) -> [u8; 2]; 2] = [u16::to_le_bytes, u16::to_be_bytes];

/// The matrix `[[1, 2], [3, 4]]` in each text format.
const FILES: [(&str, &str); 4] = [
    ("a.csv", "höhe;größe\r\n1;2\r\n3;4\r\n"),
    ("a.json", "[[1, 2],\r\n [3, 4]]"),
    (
        "a.mtx",
        "%%MatrixMarket matrix array real general\n% Größe\n2 2\n1\n3\n2\n4\n",
    ),
    ("a.pgm", "P2 # Größe\n2 2 9\n1 2 3 4\n"),
];

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

fn latin_1(text: &str) -> Vec<u8> {
    text.chars().map(|c| u8::try_from(c).unwrap()).collect()
}

#[test]
fn numbers_read_the_same_with_a_byte_order_mark_or_under_latin_1_words() {
    let project = Project::echo("[i64; _, _]");
    for (file, text) in FILES {
        let marked = format!("\u{feff}{text}");
        let [little, big] = BYTE_ORDERS.map(|order| utf16(&marked, order));
        for bytes in [text.into(), marked.into_bytes(), little, big, latin_1(text)] {
            let answer = project
                .write(file, &bytes)
                .eval(&format!("a=@{file}"), "ok");
            assert_eq!(answer["result"], json!([[1, 2], [3, 4]]), "{bytes:?}");
            assert_eq!(answer["diagnostics"], json!([]), "{bytes:?}");
        }
    }
}

#[test]
fn utf16_with_no_byte_order_mark_is_refused_by_name() {
    let project = Project::echo("[i64; _, _]");
    let cause = ["not UTF-8", "UTF-16 with no byte-order mark"];
    for order in BYTE_ORDERS {
        for (file, text) in FILES {
            project.write(file, utf16(text, order));
            project.refuses(&format!("a=@{file}"), "bad-data-file", &cause);
        }
        project.refuses("a=@a.csv:höhe", "bad-data-file", &cause);
        project.write("args.json", utf16(r#"{"a": [[1]]}"#, order));
        project.refuses("--args args.json", "bad-data-file", &cause);
    }
}

#[test]
fn a_column_is_found_by_its_name_only_if_that_decodes() {
    let project = Project::echo("[f64]");
    let text = "ort;n;höhe\nKöln;1;1,5\nFürth;2;2\n";
    project.write("t.csv", text);
    assert_eq!(project.result("a=@t.csv:höhe"), json!([1.5, 2.0]));

    project.write("t.csv", latin_1(text));
    assert_eq!(project.result("a=@t.csv:n"), json!([1.0, 2.0]));
    project.refuses(
        "a=@t.csv:höhe",
        "unknown-member",
        &["`höhe`", "not UTF-8", "line 1"],
    );
}

#[test]
fn bytes_that_do_not_decode_never_become_data() {
    let project = Project::echo("[f64]");
    project.write("t.csv", latin_1("x;y\n1\u{a0}250,5;1\n"));
    project.refuses("a=@t.csv", "bad-number", &["line 2, column 1", "not UTF-8"]);

    let project = Project::echo("[u8]");
    project.write("args.json", latin_1(r#"{"a": "text:café"}"#));
    project.refuses(
        "--args args.json",
        "bad-data-file",
        &["not UTF-8", "line 1"],
    );
}

#[test]
fn an_unrelated_error_does_not_blame_the_encoding() {
    let project = Project::echo("[f64]");
    project.write("t.csv", latin_1("n;höhe\n1;2\n3o;4\n"));
    for words in ["a=@t.csv:n", "a=@t.csv:m"] {
        let answer = project.eval(words, "error").to_string();
        assert!(!answer.contains("UTF"), "{answer}");
    }
}

#[test]
fn a_heading_that_could_be_a_number_is_skipped_with_a_warning() {
    let project = Project::echo("[i64]");
    let answer = project
        .write("t.csv", latin_1("Ø1\n5\n6\n"))
        .eval("a=@t.csv", "ok");
    assert_eq!(answer["result"], json!([5, 6]));
    let warning = &answer["diagnostics"][0];
    assert_eq!(warning["code"], "doubtful-table");
    assert!(warning["message"].to_string().contains("not UTF-8"));
}

#[test]
fn prose_gives_its_bytes_in_any_encoding() {
    let windows_1251 = b"\xef\xf0\xe8\xe2\xe5\xf2\n";
    let project = Project::echo("[u8]");
    project.write("t.txt", windows_1251);
    assert_eq!(project.result("a=@t.txt"), json!(windows_1251));
}
