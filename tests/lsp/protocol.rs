//! The life cycle, the errors, and the ways to spell positions and URIs.
//!
//! The error codes are those of JSON-RPC 2.0 and of the Language Server Protocol 3.17.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::client::{Client, frame, show_range};

const PARSE_ERROR: i64 = -32700;
const INVALID_REQUEST: i64 = -32600;
const METHOD_NOT_FOUND: i64 = -32601;
const INVALID_PARAMS: i64 = -32602;
const SERVER_NOT_INITIALIZED: i64 = -32002;
const REQUEST_CANCELLED: i64 = -32800;
pub const REQUEST_FAILED: i64 = -32803;

fn error_code(client: &mut Client, method: &str, params: Value) -> Value {
    client.request(method, params).unwrap_err()["code"].clone()
}

fn assert_still_serves(client: &mut Client) {
    let hover = client.ask_in("fn main(x: u8) -> u8 { ‸x }", "hover");
    assert_eq!(hover["contents"]["value"], "x: u8");
}

#[test]
fn requests_are_served_only_between_initialize_and_shutdown() {
    let mut client = Client::uninitialized();
    client.write("early.csa", "fn");
    let early = error_code(&mut client, "shutdown", Value::Null);
    assert_eq!(early, SERVER_NOT_INITIALIZED);
    let wrong = error_code(&mut client, "initialize", json!(5));
    assert_eq!(wrong, INVALID_PARAMS);

    client.initialize(json!({}));
    let again = error_code(&mut client, "initialize", json!({}));
    assert_eq!(again, INVALID_REQUEST);
    assert_still_serves(&mut client);
    let first = client.next_notification();
    assert_eq!(first["params"]["uri"], client.uri("main.csa"));

    assert_eq!(client.request("shutdown", Value::Null), Ok(Value::Null));
    let late = client.ask("hover", Value::Null).unwrap_err();
    assert_eq!(late["code"], INVALID_REQUEST);
    client.notify("exit", Value::Null);
    assert_eq!(client.exit_code(), Some(0));
}

#[test]
fn an_end_without_a_shutdown_has_status_1() {
    for mut client in [Client::uninitialized(), Client::new()] {
        client.notify("exit", Value::Null);
        assert_eq!(client.exit_code(), Some(1));
    }
    for last_bytes in ["", "Content-Len", "Content-Length: 99999999999999\r\n\r\n{"] {
        let mut client = Client::new();
        client.send(last_bytes);
        client.close_input();
        assert_eq!(client.exit_code(), Some(1));
    }
}

#[test]
fn a_request_that_cannot_be_served_gets_an_error() {
    let mut client = Client::new();
    client.notify("$/setTrace", json!({ "value": "off" }));
    client.notify("$/cancelRequest", json!({ "id": 999 }));
    client.notify("no/such", Value::Null);
    let in_document = |uri: &str| {
        let position = json!({ "line": 0, "character": 0 });
        json!({ "textDocument": { "uri": uri }, "position": position })
    };
    for (method, params, code) in [
        ("no/such", json!({}), METHOD_NOT_FOUND),
        ("$/such", Value::Null, METHOD_NOT_FOUND),
        ("textDocument/hover", Value::Null, INVALID_PARAMS),
        ("textDocument/rename", in_document("a:b"), INVALID_PARAMS),
        ("textDocument/hover", in_document("a:b"), REQUEST_FAILED),
        (
            "textDocument/hover",
            in_document(&client.uri("missing.csa")),
            REQUEST_FAILED,
        ),
    ] {
        assert_eq!(error_code(&mut client, method, params), code, "{method}");
    }
    client.notify("textDocument/didOpen", json!({ "textDocument": 5 }));
    assert_eq!(client.next_notification()["method"], "window/logMessage");
    assert_still_serves(&mut client);
}

#[test]
fn a_malformed_message_gets_an_error_and_the_next_is_read() {
    let mut client = Client::new();
    for (bytes, id, code) in [
        (frame("{\"id\": 1,"), Value::Null, PARSE_ERROR),
        (frame(""), Value::Null, PARSE_ERROR),
        (frame("[]"), Value::Null, INVALID_REQUEST),
        (frame("[1, \"exit\"]"), Value::Null, INVALID_REQUEST),
        (frame("7"), Value::Null, INVALID_REQUEST),
        (frame(json!({ "id": "a" })), json!("a"), INVALID_REQUEST),
        (
            frame(json!({ "id": 1.5, "method": "shutdown" })),
            json!(1.5),
            INVALID_REQUEST,
        ),
        ("Length: 2\r\n\r\n{}".into(), Value::Null, PARSE_ERROR),
        (
            "Content-Length: 2\r\n\r\n{\"id\": 1}".into(),
            Value::Null,
            PARSE_ERROR,
        ),
    ] {
        client.send(&bytes);
        let response = client.next_response();
        assert_eq!(response.get("id"), Some(&id), "{bytes}");
        assert_eq!(response["error"]["code"], code, "{bytes}");
        assert_still_serves(&mut client);
    }
}

#[test]
fn other_headers_and_stray_responses_are_passed_over() {
    let mut client = Client::new();
    client.send(frame(json!({ "id": 7, "result": null })));
    client.send(frame(json!({ "id": null, "error": { "code": 1 } })));
    let body = json!({ "id": "last", "method": "shutdown" }).to_string();
    let kind = "Content-Type: application/vscode-jsonrpc; charset=utf-8";
    let length = body.len();
    client.send(format!("content-length: {length}\r\n{kind}\r\n\r\n{body}"));
    let expected = json!({ "jsonrpc": "2.0", "id": "last", "result": null });
    assert_eq!(client.next_response(), expected);
}

#[test]
fn a_cancelled_request_gets_one_response() {
    let mut client = Client::new();
    client.write("main.csa", "fn main() {}");
    let params = json!({ "textDocument": { "uri": client.uri("main.csa") } });
    let request = json!({ "id": "r", "method": "textDocument/documentSymbol", "params": params });
    let cancel = json!({ "method": "$/cancelRequest", "params": { "id": "r" } });
    client.send(frame(request) + &frame(cancel));

    // The request may be done before its cancellation is read.
    let response = client.next_response();
    assert_eq!(response["id"], "r");
    let is_done = response["result"][0]["name"] == "main";
    assert!(is_done || response["error"]["code"] == REQUEST_CANCELLED);
    assert_still_serves(&mut client);
}

#[test]
fn columns_are_in_the_first_encoding_that_both_sides_know() {
    // Before `x` stand 27 ASCII characters, and three that take 2, 3 and 4 bytes.
    let text = "fn main(x: u8) -> u8 { /*é€𝛑*/x + y }";
    for (offered, chosen, column) in [
        (Value::Null, "utf-16", 31),
        (json!(["latin-1"]), "utf-16", 31),
        (json!(["utf-16", "utf-8"]), "utf-16", 31),
        (json!(["utf-8", "utf-16"]), "utf-8", 36),
        (json!(["latin-1", "utf-32"]), "utf-32", 30),
    ] {
        let mut client = Client::uninitialized();
        let server = client.initialize(json!({ "general": { "positionEncodings": offered } }));
        assert_eq!(server["positionEncoding"], chosen);

        client.write("main.csa", &format!("‸{text}"));
        let unknown = format!("unknown-name 0:{}-0:{}", column + 4, column + 5);
        assert_eq!(client.problems("main.csa"), [unknown]);
        let position = json!({ "position": { "line": 0, "character": column } });
        let hover = client.ask("hover", position).unwrap();
        let expected = format!("0:{column}-0:{}", column + 1);
        assert_eq!(show_range(&hover["range"]), expected);
    }
}

#[test]
fn every_line_ending_and_a_byte_order_mark_keep_positions_right() {
    let mut client = Client::new();
    for newline in ["\n", "\r\n", "\r"] {
        for (mark, width) in [("", 0), ("\u{feff}", 1)] {
            let lines = ["fn main(x: u8) -> u8 {", "    // é", "    ‸x + y", "}"];
            let text = mark.to_owned() + &lines.join(newline);
            let definition = client.ask_in(&text, "definition");
            let expected = format!("main.csa 0:{}-0:{}", 8 + width, 9 + width);
            assert_eq!(client.show_location(&definition), expected);
            assert_eq!(client.problems("main.csa"), ["unknown-name 2:8-2:9"]);
        }
    }
}

#[test]
fn half_a_surrogate_pair_counts_as_one_unit() {
    let mut client = Client::new();
    client.write("main.csa", "");
    let document = json!({ "uri": client.uri("main.csa"), "version": 1 });
    let changes = json!([{ "text": "/*HERE*/ const A: u8 = y;" }]);
    let params = json!({ "textDocument": document, "contentChanges": changes });
    let message = json!({ "method": "textDocument/didChange", "params": params }).to_string();
    assert_eq!(client.problems("main.csa"), [""; 0]);

    // A half, a pair, the other half, and six characters that only look like one.
    let escapes = r"\ud83d\ud83d\ude00\ude00\\ud83d";
    client.send(frame(message.replace("HERE", escapes)));
    assert_eq!(client.problems("main.csa"), ["unknown-name 0:29-0:30"]);
}

#[test]
fn a_position_past_the_end_of_a_line_or_a_file_means_that_end() {
    let mut client = Client::new();
    client.write("main.csa", "‸const A: u8 = B\r\n;\nconst B: u8 = 1;");
    let at = |line: u32, column: u32| json!({ "position": { "line": line, "character": column } });
    let definition = client.ask("definition", at(0, 500)).unwrap();
    assert_eq!(client.show_location(&definition), "main.csa 2:6-2:7");
    assert_eq!(client.ask("hover", at(u32::MAX, u32::MAX)), Ok(Value::Null));
}

#[test]
fn changes_with_ranges_are_applied_in_order() {
    let mut client = Client::new();
    client.write("main.csa", "fn main() -> u8 {\r\n/*𝛑*/ 1 }");
    let position = |line: u32, character: u32| json!({ "line": line, "character": character });
    let changes = json!([
        { "range": { "start": position(1, 7), "end": position(1, 8) }, "text": "a\n+ 1" },
        { "range": { "start": position(2, 2), "end": position(9, 9) }, "text": "bb }" },
    ]);
    client.change("main.csa", changes);
    let expected = ["unknown-name 1:7-1:8", "unknown-name 2:2-2:4"];
    assert_eq!(client.problems("main.csa"), expected);
}

#[test]
fn a_uri_may_be_escaped_or_not_or_name_no_file() {
    let mut client = Client::new();
    client.save("my [é]%/util.csa", "pub const A: u8 = 1;");
    for folder in ["my%20%5b%c3%a9%5d%25", "my [é]%25"] {
        let text = "use util::A;\nfn main() -> u8 { ‸A }";
        client.write(&format!("{folder}/main.csa"), text);
        let definition = client.ask("definition", Value::Null).unwrap();
        let expected = "my%20%5B%C3%A9%5D%25/util.csa 0:10-0:11";
        assert_eq!(client.show_location(&definition), expected);
    }

    let name = "untitled:Untitled-1";
    let text = "use std::math::PI;\nuse util::A;\nfn main(x: f64) -> f64 { PI * ‸x }";
    client.write(name, text);
    assert_eq!(client.problems(name), ["missing-module 1:4-1:8"]);
    let definition = client.ask("definition", Value::Null).unwrap();
    assert_eq!(definition["uri"], name);
}

#[test]
fn the_server_imports_only_from_the_api() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/lsp");
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        let through_api = text.matches("crate::api::").count();
        assert_eq!(text.matches("crate::").count(), through_api, "{path:?}");
    }
}
