//! The server answers on every prefix of the examples, as if they were being typed.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::client::Client;
use crate::protocol::REQUEST_FAILED;

/// The prefixes take these in turn. Each also gets its diagnostics and its completions.
const METHODS: [&str; 7] = [
    "hover",
    "definition",
    "references",
    "prepareRename",
    "rename",
    "documentSymbol",
    "formatting",
];

fn type_out(client: &mut Client, text: &str) {
    let more = json!({
        "context": { "includeDeclaration": true },
        "newName": "renamed",
        "options": { "tabSize": 4, "insertSpaces": true },
    });
    let ends = (0..=text.len()).filter(|&end| text.is_char_boundary(end));
    for (end, method) in ends.zip(METHODS.into_iter().cycle()) {
        let prefix = &text[..end];
        let completions = client.ask_in(&format!("{prefix}‸"), "completion");
        assert!(completions.is_array(), "{prefix}");
        if let Err(error) = client.ask(method, more.clone()) {
            let may_refuse = matches!(method, "prepareRename" | "rename" | "formatting");
            let is_refusal = may_refuse && error["code"] == REQUEST_FAILED;
            assert!(is_refusal, "{method}: {error}\n{prefix}");
        }
        let problems = client.problems("main.csa");
        assert!(end < text.len() || problems.is_empty(), "{problems:?}");
    }
}

#[test]
fn every_prefix_of_every_example_is_answered() {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples");
    let mut texts = Vec::new();
    for entry in fs::read_dir(examples).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|found| found == "csa") {
            texts.push(fs::read_to_string(path).unwrap());
        }
    }
    assert!(texts.len() > 10);
    // Each example has a server of its own, so that all cores share the work.
    std::thread::scope(|scope| {
        for text in &texts {
            scope.spawn(move || type_out(&mut Client::new(), text));
        }
    });
}
