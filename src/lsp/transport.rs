//! Reads and writes messages: headers, an empty line, and JSON.
//!
//! `lsp_server` has a reader too, but it gives up at the first malformed message. This one says
//! what was wrong and reads on.

use std::io::{self, BufRead, Read, Write};

use lsp_server::{ErrorCode, Message, Notification, Request};
use serde::Serialize;
use serde_json::{Value, json};

use super::failure::Failure;

pub enum Incoming {
    Request(Request),
    Notification(Notification),
    /// The server makes no requests, so it has no use for a response.
    Response,
    /// `id` is null if the message has none that can be read.
    Malformed {
        id: Value,
        failure: Failure,
    },
    EndOfInput,
}

pub fn read(input: &mut impl BufRead) -> Incoming {
    match read_body(input) {
        Ok(Some(body)) => parse(&body),
        Ok(None) => unparsable("the message has no valid `Content-Length`".to_owned()),
        Err(_) => Incoming::EndOfInput,
    }
}

/// Returns `None` if the headers give no length.
fn read_body(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut length: Option<u64> = None;
    let mut has_headers = false;
    loop {
        let mut line = Vec::new();
        if input.read_until(b'\n', &mut line)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let header = String::from_utf8_lossy(&line).trim().to_ascii_lowercase();
        if header.is_empty() && has_headers {
            break;
        }
        has_headers |= !header.is_empty();
        // After a malformed message, the rest of its body may stand before the header.
        if let Some((_, value)) = header.rsplit_once("content-length:") {
            length = value.trim().parse().ok();
        }
    }
    let Some(length) = length else {
        return Ok(None);
    };
    // The buffer grows as bytes arrive, so a wrong length cannot exhaust the memory.
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body)?;
    if (body.len() as u64) < length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(Some(body))
}

fn parse(body: &[u8]) -> Incoming {
    let text = replace_lone_surrogates(String::from_utf8_lossy(body).into_owned());
    let json: Value = match serde_json::from_str(&text) {
        Ok(json) => json,
        Err(why) => return unparsable(format!("the message is not JSON: {why}")),
    };
    let id = json.get("id").cloned();
    let is_response = json.get("result").or(json.get("error")).is_some();
    let message = match (json.get("method"), &id) {
        (Some(_), Some(_)) => serde_json::from_value(json).map(Incoming::Request).ok(),
        (Some(_), None) => serde_json::from_value(json)
            .map(Incoming::Notification)
            .ok(),
        (None, _) => is_response.then_some(Incoming::Response),
    };
    if let Some(message) = message {
        return message;
    }
    let why = "the message is neither a request, a response nor a notification";
    Incoming::Malformed {
        id: id.filter(|id| id.is_number() || id.is_string()).into(),
        failure: Failure::new(ErrorCode::InvalidRequest, why),
    }
}

/// An editor's text may hold half of a UTF-16 pair, which a Rust string cannot. To drop the message
/// would leave the server with old text. So each half becomes U+FFFD, which is one unit too.
fn replace_lone_surrogates(mut json: String) -> String {
    const ESCAPE_LENGTH: usize = r"\uFFFD".len();
    let unit_at = |json: &str, start: usize| {
        let digits = json
            .get(start..start + ESCAPE_LENGTH)?
            .strip_prefix(r"\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut next = 0;
    while let Some(distance) = json.get(next..).and_then(|rest| rest.find('\\')) {
        let start = next + distance;
        let end = start + ESCAPE_LENGTH;
        next = match (unit_at(&json, start), unit_at(&json, end)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => end + ESCAPE_LENGTH,
            (Some(0xD800..=0xDFFF), _) => {
                json.replace_range(start..end, r"\uFFFD");
                end
            }
            // The escaped character may itself be a backslash.
            _ => start + 2,
        };
    }
    json
}

fn unparsable(why: String) -> Incoming {
    Incoming::Malformed {
        id: Value::Null,
        failure: Failure::new(ErrorCode::ParseError, why),
    }
}

pub fn respond(id: impl Serialize, result: Result<Value, Failure>) -> io::Result<()> {
    // `lsp_server::Response` cannot hold the null id that answers a malformed message.
    let response = match result {
        Ok(result) => json!({ "jsonrpc": "2.0", "id": id, "result": result }),
        Err(Failure { code, message }) => {
            let error = json!({ "code": code as i32, "message": message });
            json!({ "jsonrpc": "2.0", "id": id, "error": error })
        }
    };
    let body = response.to_string();
    let mut output = io::stdout().lock();
    write!(output, "Content-Length: {}\r\n\r\n{body}", body.len())?;
    output.flush()
}

pub fn notify<N: lsp_types::notification::Notification>(params: N::Params) -> io::Result<()> {
    let notification = Notification::new(N::METHOD.to_owned(), params);
    Message::from(notification).write(&mut io::stdout().lock())
}
