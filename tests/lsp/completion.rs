//! Completion, mostly in text that does not parse.

use crate::client::Client;

fn words(client: &mut Client, text: &str) -> Vec<String> {
    let items = client.ask_in(text, "completion");
    let labels = items.as_array().unwrap().iter().map(|it| &it["label"]);
    labels.map(|it| it.as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_names_in_scope_come_nearest_first() {
    let mut client = Client::new();
    for (text, expected) in [
        ("fn f(a: [u8; n]) { let b = 1; ‸ let c = 2; }", "b n a f"),
        ("fn f(a: u8) { let b = 1; let c = a‸\n}", "b a f"),
        ("fn f(a: u8) { let b = 1\n let c = 2; ‸", "c b a f"),
        ("fn f() { for i in 0..9 { if g(i, ‸\nfn g() {}", "i f g"),
        ("fn f() { for i in 0..9 { let t = i; } ‸", "f"),
        ("fn f(n: u8) { for i in 0..‸", "n f"),
        ("fn f() { loop (s, t) = (0, 1) while ‸", "t s f"),
        ("fn f() { loop s = 0 for x in [1] { s + ‸ } }", "x s f"),
        ("fn f() { g(|p, (q, _): (u8, u8)| p + ‸", "q p f"),
        ("fn f() { g(|p| p, 1 | 2 | ‸", "f"),
        ("fn f() { let a = g(1; let b = (; let c = ‸", "b a f"),
        ("fn f(x: u8) { let x = 1; ‸ }", "x f"),
        ("fn f(a: u8) {}\nfn g() { ‸ }", "f g"),
        ("use std::math::exp;\nconst K: f64 = ‸", "K exp"),
    ] {
        let words = words(&mut client, text);
        let builtins = words.iter().position(|word| word == "abs").unwrap();
        assert_eq!(words[..builtins].join(" "), expected, "{text}");
        for word in ["len", "f32", "let"] {
            assert!(words.iter().any(|found| found == word), "{text}");
        }
    }
}

#[test]
fn a_completion_has_a_type_and_documentation() {
    let mut client = Client::new();
    let text = "/// Does it.\nfn f(a: [f32]) {\n    let first = a[0];\n    fi‸\n    a[1] + ;\n}";
    let items = client.ask_in(text, "completion");
    assert_eq!(items[0]["detail"], "first: f32");
    assert_eq!(items[2]["detail"], "fn f(a: [f32])");
    assert_eq!(items[2]["documentation"], "Does it.");
}

#[test]
fn only_types_follow_a_colon() {
    let mut client = Client::new();
    for text in ["fn f<T>(a: u8, b: ‸", "fn f<T>(a: u8) -> f‸ {}"] {
        let words = words(&mut client, &format!("type P = u8;\n{text}"));
        assert_eq!(words[..2], ["T", "P"]);
        assert!(words.contains(&"f64".to_owned()));
        assert!(!words.contains(&"len".to_owned()));
    }
}

#[test]
fn an_import_is_completed_with_modules_and_public_items() {
    let mut client = Client::new();
    client.save("main.csa", "");
    client.save("util.csa", "pub fn shown() {}\nfn hidden() {}");
    client.save("lib/inner.csa", "pub const A: u8 = 1;");
    client.save("not-a-name.csa", "");
    for (text, expected) in [
        ("use ‸", "std lib util"),
        ("use lib::‸", "inner"),
        ("use lib::inner::‸;\nfn main() {}", "A"),
        ("use util::{sh‸", "shown"),
        ("use missing::{‸}", ""),
        ("use std::missing::‸", ""),
    ] {
        assert_eq!(words(&mut client, text).join(" "), expected, "{text}");
    }
    assert!(words(&mut client, "use std::‸").contains(&"math".to_owned()));
    assert!(words(&mut client, "use std::math::{PI, e‸}").contains(&"exp".to_owned()));
}

#[test]
fn nothing_is_offered_in_comments_literals_and_new_names() {
    let mut client = Client::new();
    for text in [
        "// a‸",
        "/* /* */ ‸ */",
        "/* open ‸",
        "fn f() { assert(true, \"a ‸\") }",
        "fn f() { assert(true, \"a ‸",
        "fn f() { 1‸ }",
        "fn f() { let ne‸ }",
    ] {
        assert_eq!(words(&mut client, text), [""; 0], "{text}");
    }
}
