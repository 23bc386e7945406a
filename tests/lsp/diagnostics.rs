//! Diagnostics, for unsaved text and across imports.

use std::process::Command;

use serde_json::{Value, json};

use crate::client::Client;

const NONE: [&str; 0] = [];
const MAIN: &str = "use util::twice;\nfn main() -> i64 { twice(2) }";
const UTIL: &str = "pub fn twice(x: i64) -> i64 { 2 * x }";

#[test]
fn the_diagnostics_are_those_of_csa_check() {
    let mut client = Client::new();
    for text in [
        "fn main(a: [f64]) -> i64 {\n    let x = ;\n    a[0] + lenn(a)\n}\nfn f() -> u8 { true }",
        "use std::math::exp;\nfn unused(x: i64) {}\nfn main() {}",
        "const A: i64 = 1 / 0;",
        "fn main<T>(x: T) -> T { x }",
    ] {
        client.save("main.csa", text);
        let output = Command::new(env!("CARGO_BIN_EXE_csa"))
            .args(["check", "--json"])
            .arg(client.path("main.csa"))
            .output()
            .unwrap();
        let checked: Value = serde_json::from_slice(&output.stdout).unwrap();
        let expected = checked["diagnostics"].as_array().unwrap();
        assert!(!expected.is_empty());

        client.write("main.csa", text);
        let published = client.diagnostics("main.csa");
        assert_eq!(published.len(), expected.len(), "{text}");
        for (published, expected) in published.iter().zip(expected) {
            let start = &published["range"]["start"];
            let first_line = published["message"].as_str().unwrap().lines().next();
            assert_eq!(published["code"], expected["code"]);
            assert_eq!(first_line, expected["message"].as_str());
            assert_eq!(published["severity"] == 1, expected["severity"] == "error");
            assert_eq!(start["line"].as_i64().unwrap() + 1, expected["line"]);
            assert_eq!(start["character"].as_i64().unwrap() + 1, expected["column"]);
        }
    }
}

#[test]
fn unsaved_text_counts_and_closing_clears() {
    let mut client = Client::new();
    client.save("util.csa", UTIL);
    client.write("util.csa", UTIL);
    assert_eq!(client.problems("util.csa"), NONE);
    client.write("util.csa", &UTIL.replace("2 *", "y *"));
    assert_eq!(client.problems("util.csa"), ["unknown-name 0:30-0:31"]);
    client.close("util.csa");
    assert_eq!(client.problems("util.csa"), NONE);
}

#[test]
fn an_importer_follows_the_buffer_and_then_the_disk_again() {
    let mut client = Client::new();
    client.write("main.csa", MAIN);
    assert_eq!(client.problems("main.csa"), ["missing-module 0:4-0:8"]);

    // The file is not on disk yet.
    client.write("util.csa", UTIL);
    assert_eq!(client.problems("main.csa"), NONE);
    client.write("util.csa", &UTIL.replace("twice", "double"));
    assert_eq!(client.problems("main.csa"), ["unknown-import 0:10-0:15"]);

    client.save("util.csa", UTIL);
    client.close("util.csa");
    assert_eq!(client.problems("main.csa"), NONE);
    client.save("util.csa", &UTIL.replace("pub ", ""));
    client.notify("workspace/didChangeWatchedFiles", json!({ "changes": [] }));
    assert_eq!(client.problems("main.csa"), ["private-item 0:10-0:15"]);
}

#[test]
fn an_edit_reaches_an_importer_through_a_file_that_is_not_open() {
    let mut client = Client::new();
    let middle = "use base::T;\npub fn one() -> T { 1 }";
    client.save("lib/middle.csa", middle);
    client.write("lib/base.csa", "pub type T = i64;");
    let main = "use lib::middle::one;\nfn main() -> i64 { one() }";
    client.write("main.csa", main);
    assert_eq!(client.problems("main.csa"), NONE);
    client.write("lib/base.csa", "pub type T = u8;");
    assert_eq!(client.problems("main.csa"), ["type-mismatch 1:19-1:24"]);
}

#[test]
fn an_error_in_an_imported_file_is_shown_there_while_an_importer_is_open() {
    let mut client = Client::new();
    let broken = "\u{feff}".to_owned() + &UTIL.replace("2 *", "y *");
    client.save("util.csa", &broken);
    client.write("main.csa", MAIN);
    assert_eq!(client.problems("main.csa"), NONE);
    assert_eq!(client.problems("util.csa"), ["unknown-name 0:30-0:31"]);
    client.close("main.csa");
    assert_eq!(client.problems("util.csa"), NONE);
}

#[test]
fn the_other_labels_go_to_a_client_that_takes_them() {
    let text = "fn f() {}\nfn f() {}";
    let capability = json!({ "publishDiagnostics": { "relatedInformation": true } });
    let mut client = Client::with(json!({ "textDocument": capability }));
    client.write("main.csa", text);
    let related = client.diagnostics("main.csa")[0]["relatedInformation"].clone();
    let first = client.show_location(&related[1]["location"]);
    assert_eq!(first, "main.csa 0:3-0:4");

    let mut client = Client::new();
    client.write("main.csa", text);
    let diagnostics = client.diagnostics("main.csa");
    assert_eq!(diagnostics[0].get("relatedInformation"), None);
}

#[test]
fn an_endless_constant_is_reported_and_stops_nothing() {
    let mut client = Client::new();
    let endless = "const A: i64 = loop x = 0 while true { ‸x + 1 };";
    let hover = client.ask_in(endless, "hover");
    assert_eq!(hover["contents"]["value"], "x: i64");
    assert_eq!(client.problems("main.csa"), ["constant-limit 0:6-0:7"]);

    client.ask_in(endless, "hover");
    client.write("main.csa", "const A: i64 = 1;");
    assert_eq!(client.problems("main.csa"), NONE);
}

#[test]
fn text_that_is_no_program_gets_diagnostics_and_answers() {
    let mut client = Client::new();
    let nested = format!("fn main() {{ {}", "(".repeat(5000));
    let chained = format!("fn main() -> i64 {{ 1{} }}", " + 1".repeat(5000));
    let too_large = " ".repeat(8 << 20) + "x";
    for text in [nested, chained, "§ ".repeat(300), "fn 1;".repeat(300)] {
        let completions = client.ask_in(&format!("‸{text}"), "completion");
        assert_ne!(completions, json!([]));
        assert_ne!(client.problems("main.csa"), NONE);
    }
    client.write("main.csa", &too_large);
    assert_eq!(client.problems("main.csa"), ["source-limit 0:0-0:0"]);
    assert!(client.ask("hover", Value::Null).is_err());
}
