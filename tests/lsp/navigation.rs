//! Hover, definitions, references, symbols and formatting.

use std::fs;

use serde_json::{Value, json};

use crate::client::{Client, end_of, show_range};
use crate::protocol::REQUEST_FAILED;

fn references(client: &mut Client, include_declaration: bool) -> Vec<String> {
    let context = json!({ "context": { "includeDeclaration": include_declaration } });
    let found = client.ask("references", context).unwrap();
    let found = found.as_array().unwrap().iter();
    found.map(|it| client.show_location(it)).collect()
}

#[test]
fn hover_gives_types_and_documentation() {
    let mut client = Client::new();
    for (text, expected) in [
        ("fn f(a: [f32; n]) { ‸a[0]; }", "a: [f32; n]"),
        ("fn f(a: [f32; n]) { n‸; }", "n: i64"),
        ("fn f(a: [u8; _, _]) { for ‸r in a {} }", "r: [u8]"),
        (
            "fn f() { let (‸p, q) = (array(1.0, 2), 1); }",
            "p: mut [f64]",
        ),
        ("fn f(y: u8) { let g = |x| x; ‸g(y); }", "g: fn(u8) -> u8"),
        ("fn f(y: u8) { y + ‸1; }", "u8"),
        ("fn f<T: Num>(x: ‸T) {}", "T: Num"),
        (
            "// No.\n/// One.\n///\n/// Two.\npub fn f(x: u8) -> u8 { ‸f(x) }",
            "pub fn f(x: u8) -> u8\n\nOne.\n\nTwo.",
        ),
        (
            "/// Größe. \nconst N: i64 = 4;\nfn f(a: [u8; ‸N]) {}",
            "const N: i64 = 4\n\nGröße.",
        ),
        (
            "/// First.\nfn g() {}\n/*\n/// No.\n*/\n//// No.\ntype ‸P = (u8, u8);",
            "type P = (u8, u8)",
        ),
        (
            "fn id<T>(x: T) -> T { x }\nfn f() { ‸id(true); }",
            "fn id<T>(x: T) -> T\n\nHere `T` is `bool`.",
        ),
        (
            "fn f() { ‸sqrt(2.0); }",
            "fn sqrt<T: Float>(x: T) -> T\n\nThe square root.",
        ),
        (
            "const ‸A: [u8; 1] = [1];\nuse std::",
            "const A: [u8; 1] = [1]",
        ),
        ("fn f(k: u8) { print(\"{}\", ‸k) }", "k: u8"),
        (
            "fn f(a: [u8]) { let ‸m = reshape(a, 2, 2); }",
            "m: [u8; _, _]",
        ),
        ("fn f(sqrt: u8) { ‸sqrt; }", "sqrt: u8"),
        ("fn f(k: u8) { if ‸k > ", "k: u8"),
        ("fn f(k: u8) { let j = k; let m = ‸j + * 2; }", "j: u8"),
    ] {
        let hover = client.ask_in(text, "hover");
        assert_eq!(hover["contents"]["value"], expected, "{text}");
        assert_eq!(hover["contents"]["kind"], "plaintext");
    }
    for text in ["fn f(x: u8) { // ‸x\n}", "f‸n f() {}", "fn f() { ‸y }", "‸"] {
        assert_eq!(client.ask_in(text, "hover"), Value::Null, "{text}");
    }
}

#[test]
fn hover_is_markdown_for_a_client_that_prefers_it() {
    let hover = json!({ "contentFormat": ["markdown", "plaintext"] });
    let mut client = Client::with(json!({ "textDocument": { "hover": hover } }));
    let hover = client.ask_in("use std::math::‸INF;", "hover");
    let value = "```csa\npub const INF: f64 = 1.0 / 0.0\n```\n\nPositive infinity.";
    let expected = json!({ "kind": "markdown", "value": value });
    assert_eq!(hover["contents"], expected);
}

#[test]
fn a_definition_is_the_nearest_binding_or_an_item_of_any_file() {
    let mut client = Client::new();
    client.save("a/b.csa", "\n/*𝛑*/ pub type T = u8;");
    for (text, expected) in [
        ("fn f(x: u8) { let x = ‸x; x; }", "main.csa 0:5-0:6"),
        ("fn f(x: u8) { let x = x; ‸x; }", "main.csa 0:18-0:19"),
        ("fn f(x: u8) { { let x = 1; } (‸x); }", "main.csa 0:5-0:6"),
        ("fn f(a: [u8; n], b: [u8; ‸n]) {}", "main.csa 0:13-0:14"),
        ("type T = u8; fn f<T>(x: ‸T) {}", "main.csa 0:18-0:19"),
        ("type T = u8; fn f(T: u8) { 1 as ‸T; }", "main.csa 0:5-0:6"),
        ("fn f() { ‸g() }\nfn g( {", "main.csa 1:3-1:4"),
        ("use a::b::T; fn f(x: ‸T) {}", "a/b.csa 1:16-1:17"),
        ("use a::b::‸T;", "a/b.csa 1:16-1:17"),
        ("use a::‸b::T;", "a/b.csa 0:0-0:0"),
    ] {
        let definition = client.ask_in(text, "definition");
        assert_eq!(client.show_location(&definition), expected, "{text}");
    }
    let builtin = client.ask_in("fn f() { ‸abs(1); }", "definition");
    assert_eq!(builtin, Value::Null);
}

#[test]
fn a_definition_in_the_library_is_in_a_file_that_can_be_opened() {
    let mut client = Client::new();
    let definition = client.ask_in("use std::cluster::‸rank;", "definition");
    let name = client.name_of(&definition["uri"]);
    let text = fs::read_to_string(client.path(&name)).unwrap();
    assert_eq!(text, include_str!("../../std/cluster.csa"));
    let name_start = text.find("fn rank(").unwrap() + "fn ".len();
    assert_eq!(definition["range"]["start"], end_of(&text[..name_start]));

    // Only the library may call the built-ins in this module.
    client.write(&name, &text.replacen("fn rank(", "fn ‸rank(", 1));
    assert_eq!(client.problems(&name), [""; 0]);
    assert!(references(&mut client, false).contains(&"main.csa 0:18-0:22".to_owned()));

    client.request("shutdown", Value::Null).unwrap();
    assert!(!client.path(&name).exists());
}

#[test]
fn a_definition_may_be_in_an_internal_module_of_the_library() {
    let mut client = Client::new();
    let definition = client.ask_in("use std::math::‸tan;", "definition");
    let math = client.name_of(&definition["uri"]);
    let text = fs::read_to_string(client.path(&math)).unwrap();
    client.write(&math, &text.replacen(" by_type(", " ‸by_type(", 1));

    let definition = client.ask("definition", Value::Null).unwrap();
    let inner = client.name_of(&definition["uri"]);
    let text = fs::read_to_string(client.path(&inner)).unwrap();
    assert_eq!(text, include_str!("../../std/math/float.csa"));
    client.write(&inner, &text);
    assert_eq!(client.problems(&inner), [""; 0]);
}

#[test]
fn references_respect_shadowing() {
    let mut client = Client::new();
    let lines = [
        "fn f(‸x: u8) -> u8 { // x",
        "let g = |x: u8| x;",
        "let x = g(x) + x;",
        "x }",
    ];
    client.write("main.csa", &lines.join("\n"));
    let uses = ["main.csa 2:10-2:11", "main.csa 2:15-2:16"];
    assert_eq!(references(&mut client, false), uses);
    assert_eq!(references(&mut client, true)[0], "main.csa 0:5-0:6");
}

#[test]
fn references_reach_importers_that_are_not_open() {
    let mut client = Client::new();
    client.save("top.csa", "use lib::util::A;");
    client.save("lib/beside.csa", "use util::A;\nconst B: u8 = A;");
    client.save("lib/unrelated.csa", "const A: u8 = 2;");
    client.save("util.csa", "pub const A: u8 = 3;");
    client.save("other.csa", "use util::A;");
    client.write("lib/util.csa", "pub const ‸A: u8 = 1;");
    let expected = [
        "lib/beside.csa 0:10-0:11",
        "lib/beside.csa 1:14-1:15",
        "lib/util.csa 0:10-0:11",
        "top.csa 0:15-0:16",
    ];
    assert_eq!(references(&mut client, true), expected);
}

#[test]
fn symbols_are_nested_or_flat_as_the_client_can_take_them() {
    let text = "‸use std::math::PI;\n/// A.\npub const A: u8 = 1;\ntype T = u8;\n\
                fn f(\n  x: T,\n) {}\nfn broken(";
    let symbols = json!({ "hierarchicalDocumentSymbolSupport": true });
    let mut client = Client::with(json!({ "textDocument": { "documentSymbol": symbols } }));
    let nested = client.ask_in(text, "documentSymbol");
    let show = |it: &Value| {
        let ranges = [&it["range"], &it["selectionRange"]].map(show_range);
        format!("{} {} {}", it["name"], it["kind"], ranges.join(" "))
    };
    let shown: Vec<String> = nested.as_array().unwrap().iter().map(show).collect();
    let expected = [
        "\"A\" 14 2:0-2:20 2:10-2:11",
        "\"T\" 5 3:0-3:12 3:5-3:6",
        "\"f\" 12 4:0-6:4 4:3-4:4",
        "\"broken\" 12 7:0-7:10 7:3-7:9",
    ];
    assert_eq!(shown, expected);
    assert_eq!(nested[2]["detail"], "fn f(x: T)");

    let mut client = Client::new();
    let flat = client.ask_in(text, "documentSymbol");
    let location = client.show_location(&flat[1]["location"]);
    assert_eq!(location, "main.csa 3:0-3:12");
}

#[test]
fn formatting_replaces_the_text_unless_it_is_in_style_or_broken() {
    let mut client = Client::new();
    let options = json!({ "options": { "tabSize": 8, "insertSpaces": false } });
    let mut format = |text: &str| {
        client.write("main.csa", &format!("‸{text}"));
        client.ask("formatting", options.clone())
    };
    let edits = format("const  A:u8=1;\r\n// 𝛑").unwrap();
    assert_eq!(show_range(&edits[0]["range"]), "0:0-1:5");
    assert_eq!(edits[0]["newText"], "const A: u8 = 1;\n// 𝛑\n");
    assert_eq!(format("const A: u8 = 1;\n"), Ok(json!([])));
    assert_eq!(
        format("const A: u8 = ;").unwrap_err()["code"],
        REQUEST_FAILED
    );
}

#[cfg(unix)]
#[test]
fn a_file_is_one_document_under_all_its_paths() {
    let mut client = Client::new();
    client.save("real/util.csa", "");
    std::os::unix::fs::symlink("real", client.path("link")).unwrap();
    client.write("real/util.csa", "pub const A: u8 = 1;");
    let definition = client.ask_in("use link::util::‸A;", "definition");
    assert_eq!(client.show_location(&definition), "real/util.csa 0:10-0:11");
}
