//! A small client, with a server and a folder of its own.
//!
//! In the text of a document, `‸` marks the cursor and is taken out before the text is sent.

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

const CURSOR: char = '‸';

/// A server that has been silent for this long is taken to hang.
const SILENCE: Duration = Duration::from_secs(300);

pub struct Client {
    server: Child,
    messages: Receiver<Value>,
    folder: TempDir,
    /// The notifications that arrived while a response was awaited.
    notifications: VecDeque<Value>,
    versions: BTreeMap<String, i64>,
    cursor: Value,
    last_id: i64,
}

fn read_message(output: &mut BufReader<ChildStdout>) -> Option<Value> {
    let mut header = String::new();
    output.read_line(&mut header).ok()?;
    let length = header.strip_prefix("Content-Length: ")?.trim();
    let mut body = vec![0; length.parse::<usize>().unwrap() + "\r\n".len()];
    output.read_exact(&mut body).ok()?;
    Some(serde_json::from_slice(&body).unwrap())
}

pub fn frame(body: impl ToString) -> String {
    let body = body.to_string();
    format!("Content-Length: {}\r\n\r\n{body}", body.len())
}

/// Returns the position, in UTF-16, of the end of `text`.
pub fn end_of(text: &str) -> Value {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let last_line = text.rsplit('\n').next().unwrap();
    json!({ "line": text.matches('\n').count(), "character": last_line.encode_utf16().count() })
}

/// Writes a range as `line:column-line:column`.
pub fn show_range(range: &Value) -> String {
    let show = |position: &Value| format!("{}:{}", position["line"], position["character"]);
    format!("{}-{}", show(&range["start"]), show(&range["end"]))
}

impl Client {
    pub fn uninitialized() -> Client {
        let folder = TempDir::new().unwrap();
        let mut server = Command::new(env!("CARGO_BIN_EXE_csa"))
            .args(["lsp", "--stdio"])
            .env("TMPDIR", folder.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, messages) = mpsc::channel();
        thread::spawn(move || {
            while let Some(message) = read_message(&mut output) {
                let _ = sender.send(message);
            }
        });
        Client {
            server,
            messages,
            folder,
            notifications: VecDeque::new(),
            versions: BTreeMap::new(),
            cursor: Value::Null,
            last_id: 0,
        }
    }

    pub fn new() -> Client {
        Client::with(json!({}))
    }

    pub fn with(capabilities: Value) -> Client {
        let mut client = Client::uninitialized();
        client.initialize(capabilities);
        client
    }

    /// Returns the server's capabilities.
    pub fn initialize(&mut self, capabilities: Value) -> Value {
        let params = json!({ "rootUri": self.uri(""), "capabilities": capabilities });
        let result = self.request("initialize", params).unwrap();
        self.notify("initialized", json!({}));
        result["capabilities"].clone()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// A name with a scheme is a URI already.
    pub fn uri(&self, name: &str) -> String {
        if name.contains(':') {
            return name.to_owned();
        }
        format!("file://{}", self.path(name).display())
    }

    pub fn name_of(&self, uri: &Value) -> String {
        uri.as_str().unwrap().replace(&self.uri(""), "")
    }

    pub fn show_location(&self, location: &Value) -> String {
        let name = self.name_of(&location["uri"]);
        format!("{name} {}", show_range(&location["range"]))
    }

    pub fn save(&self, name: &str, text: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn send(&mut self, bytes: impl AsRef<[u8]>) {
        let input = self.server.stdin.as_mut().unwrap();
        input.write_all(bytes.as_ref()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        let message = json!({ "jsonrpc": "2.0", "method": method, "params": params });
        self.send(frame(message));
    }

    pub fn next_response(&mut self) -> Value {
        loop {
            let message = self.messages.recv_timeout(SILENCE).unwrap();
            if message.get("method").is_none() {
                return message;
            }
            self.notifications.push_back(message);
        }
    }

    pub fn next_notification(&mut self) -> Value {
        let waiting = self.notifications.pop_front();
        waiting.unwrap_or_else(|| self.messages.recv_timeout(SILENCE).unwrap())
    }

    /// Returns the result, or the error object.
    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, Value> {
        self.last_id += 1;
        let id = self.last_id;
        let message = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
        self.send(frame(message));
        let response = self.next_response();
        assert_eq!(response["id"], id);
        let result = response.get("result").cloned();
        result.ok_or_else(|| response["error"].clone())
    }

    /// Opens a document, or replaces its text.
    pub fn write(&mut self, name: &str, marked: &str) {
        let uri = self.uri(name);
        if let Some((before, _)) = marked.split_once(CURSOR) {
            self.cursor = json!({ "textDocument": { "uri": uri }, "position": end_of(before) });
        }
        let text = marked.replace(CURSOR, "");
        if self.versions.contains_key(name) {
            return self.change(name, json!([{ "text": text }]));
        }
        self.versions.insert(name.to_owned(), 1);
        let document = json!({ "uri": uri, "languageId": "csa", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub fn change(&mut self, name: &str, changes: Value) {
        *self.versions.get_mut(name).unwrap() += 1;
        let document = json!({ "uri": self.uri(name), "version": self.versions[name] });
        let params = json!({ "textDocument": document, "contentChanges": changes });
        self.notify("textDocument/didChange", params);
    }

    pub fn close(&mut self, name: &str) {
        self.versions.remove(name);
        let params = json!({ "textDocument": { "uri": self.uri(name) } });
        self.notify("textDocument/didClose", params);
    }

    /// Makes a request at the last cursor. `more` has further parameters, or replaces some.
    pub fn ask(&mut self, method: &str, more: Value) -> Result<Value, Value> {
        let mut params = self.cursor.as_object().unwrap().clone();
        params.extend(more.as_object().cloned().unwrap_or_default());
        self.request(&format!("textDocument/{method}"), params.into())
    }

    /// Writes `main.csa`, and returns the result of a request at its cursor.
    pub fn ask_in(&mut self, marked: &str, method: &str) -> Value {
        self.write("main.csa", marked);
        self.ask(method, Value::Null).unwrap()
    }

    /// Waits for the next diagnostics of a document at its present version.
    pub fn diagnostics(&mut self, name: &str) -> Vec<Value> {
        let version = json!(self.versions.get(name));
        let mut passed = VecDeque::new();
        loop {
            let notification = self.next_notification();
            assert_eq!(
                notification["method"], "textDocument/publishDiagnostics",
                "{notification}"
            );
            let params = &notification["params"];
            if params["uri"] != self.uri(name) {
                passed.push_back(notification);
            } else if params["version"] == version {
                passed.append(&mut self.notifications);
                self.notifications = passed;
                return params["diagnostics"].as_array().unwrap().clone();
            }
        }
    }

    /// Like `diagnostics`, but gives each as its code and its range.
    pub fn problems(&mut self, name: &str) -> Vec<String> {
        let show = |diagnostic: &Value| {
            let code = diagnostic["code"].as_str().unwrap();
            format!("{code} {}", show_range(&diagnostic["range"]))
        };
        self.diagnostics(name).iter().map(show).collect()
    }

    pub fn close_input(&mut self) {
        self.server.stdin = None;
    }

    pub fn exit_code(&mut self) -> Option<i32> {
        // `wait` would close the input, and so end a server that ignores `exit`.
        let _input = self.server.stdin.take();
        self.server.wait().unwrap().code()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
