//! Rename. The texts here are ASCII, so a column is a byte.

use serde_json::{Value, json};

use crate::client::Client;
use crate::protocol::REQUEST_FAILED;

fn apply(edits: &Value, text: &str) -> String {
    let mut lines: Vec<String> = text.split('\n').map(str::to_owned).collect();
    for edit in edits.as_array().unwrap().iter().rev() {
        let number = |end: &str, part: &str| edit["range"][end][part].as_u64().unwrap() as usize;
        let columns = number("start", "character")..number("end", "character");
        lines[number("start", "line")].replace_range(columns, edit["newText"].as_str().unwrap());
    }
    lines.join("\n")
}

/// Returns the new text of `main.csa`, or the message of the refusal.
fn rename(client: &mut Client, marked: &str, new_name: &str) -> Result<String, String> {
    client.write("main.csa", marked);
    match client.ask("rename", json!({ "newName": new_name })) {
        Ok(edit) => {
            let edits = &edit["changes"][client.uri("main.csa")];
            Ok(apply(edits, &marked.replace('‸', "")))
        }
        Err(error) => {
            assert_eq!(error["code"], REQUEST_FAILED);
            Err(error["message"].as_str().unwrap().to_owned())
        }
    }
}

#[test]
fn only_the_names_of_one_declaration_change() {
    let mut client = Client::new();
    for (before, after) in [
        (
            "fn f(‸x: u8) -> u8 { /* x */ let x = x + x; x }",
            "fn f(new: u8) -> u8 { /* x */ let x = new + new; x }",
        ),
        (
            "fn f(a: [u8; n + 1], b: [u8; n]) -> i64 { ‸n }",
            "fn f(a: [u8; new + 1], b: [u8; new]) -> i64 { new }",
        ),
        (
            "type T = u8; fn f<T>(x: ‸T) -> T { x } fn g(x: T) {}",
            "type T = u8; fn f<new>(x: new) -> new { x } fn g(x: T) {}",
        ),
        (
            "type ‸Num = u8; fn f<T: Num>(x: T) -> Num { x as Num }",
            "type new = u8; fn f<T: Num>(x: T) -> new { x as new }",
        ),
        (
            "const ‸K: i64 = 2; fn f(a: [u8; K]) { unroll(K) for _ in a {} }",
            "const new: i64 = 2; fn f(a: [u8; new]) { unroll(new) for _ in a {} }",
        ),
        (
            "fn f(‸step: u8) { for _ in 0..step step step {} }",
            "fn f(new: u8) { for _ in 0..new step new {} }",
        ),
        (
            "fn f(‸x: u8) { x = x + true; }",
            "fn f(new: u8) { new = new + true; }",
        ),
        (
            "fn f(‸x: u8) { x; }\nfn g(x: u8) { x + ",
            "fn f(new: u8) { new; }\nfn g(x: u8) { x + ",
        ),
        (
            "fn f(new: u8) { new; let ‸y = 1; y; }",
            "fn f(new: u8) { new; let new = 1; new; }",
        ),
        ("fn ‸new() {}", "fn new() {}"),
    ] {
        assert_eq!(rename(&mut client, before, "new").as_deref(), Ok(after));
    }
}

#[test]
fn a_rename_reaches_every_importer_whether_open_or_not() {
    let util = "pub fn old() {}\nfn main() { old() }";
    let closed = "use util::{old};\nfn main() { old(); let old = 1; old; }";
    let mut client = Client::new();
    client.save("util.csa", util);
    client.save("closed.csa", closed);
    client.save("unrelated.csa", "fn main() { old( }");
    client.write("main.csa", "use util::old;\nfn main() { ‸old() }");
    let edit = client.ask("rename", json!({ "newName": "new" })).unwrap();
    let changes = &edit["changes"];
    assert_eq!(changes.as_object().unwrap().len(), 3);
    let renamed = apply(&changes[client.uri("util.csa")], util);
    assert_eq!(renamed, "pub fn new() {}\nfn main() { new() }");
    let renamed = apply(&changes[client.uri("closed.csa")], closed);
    let expected = "use util::{new};\nfn main() { new(); let old = 1; old; }";
    assert_eq!(renamed, expected);

    for (importer, reason) in [
        ("use util::old;\nfn new() {}", "declared twice"),
        ("use util::old;\nfn f(new: u8) { old() }", "something else"),
        ("use util::{old,, x;\nfn f() { old() }", "syntax error"),
    ] {
        client.save("closed.csa", importer);
        let error = client.ask("rename", json!({ "newName": "new" }));
        let message = error.unwrap_err()["message"].to_string();
        let names_file = message.contains("closed.csa");
        assert!(message.contains(reason) && names_file, "{message}");
    }
}

#[test]
fn a_new_name_must_be_a_name_and_not_a_standard_one() {
    let mut client = Client::new();
    let text = "use std::math::exp;\nfn f(‸x: u8) {}";
    for (names, reason) in [
        (&["loop", "true", "return"][..], "is a keyword"),
        (
            &["", "_", "1a", "a b", " a", "a-b", "é", "a//"],
            "not a name",
        ),
        (&["len", "f64"], "built in"),
        (&["exp"], "standard library"),
    ] {
        for name in names {
            let message = rename(&mut client, text, name).unwrap_err();
            assert!(message.contains(reason), "{name}: {message}");
        }
    }
    for name in ["_x", "step", "sum"] {
        assert_eq!(
            rename(&mut client, text, name),
            Ok(text.replace("‸x", name))
        );
    }
}

#[test]
fn a_rename_that_would_change_the_meaning_is_refused() {
    let mut client = Client::new();
    for (text, reason) in [
        ("fn f(new: u8) { let ‸x = 1; new; }", "something else"),
        ("fn f(‸x: u8) { let new = 1; x; }", "something else"),
        ("fn new() {} fn f(‸x: u8) { new() }", "something else"),
        ("const new: i64 = 1; fn f(a: [u8; ‸n]) {}", "something else"),
        ("fn f(a: [u8; ‸n], b: [u8; new]) {}", "something else"),
        ("type new = u8; fn f<‸T>(x: T, y: new) {}", "something else"),
        ("fn f(‸x: u8, new: u8) {}", "declared twice"),
        ("fn ‸f() {} const new: u8 = 1;", "declared twice"),
        ("fn f() { loop ‸s = 0 for new in 0..1 { 0 }; }", "twice"),
        ("fn ‸f() {} fn g() { f( }", "syntax error"),
        ("use std::math::‸exp;", "standard library"),
        ("use std::‸math::exp;", "module"),
        ("fn f() { ‸abs(1); }", "built in"),
        ("fn f(x: ‸u8) {}", "built in"),
        ("fn f() { ‸ }", "no name"),
    ] {
        let message = rename(&mut client, text, "new").unwrap_err();
        assert!(message.contains(reason), "{text}: {message}");
    }
}

#[test]
fn preparing_gives_the_name_or_says_why_not() {
    let mut client = Client::new();
    let range = client.ask_in("fn na‸me() {}", "prepareRename");
    assert_eq!(crate::client::show_range(&range), "0:3-0:7");
    assert_eq!(client.ask_in("fn f() { ‸ }", "prepareRename"), Value::Null);
    client.write("main.csa", "fn f() { ‸abs(1); }");
    assert!(client.ask("prepareRename", Value::Null).is_err());
}
