//! What the client can do, and what the server offers it.

use lsp_types::{
    CompletionOptions, InitializeResult, MarkupKind, OneOf, PositionEncodingKind, RenameOptions,
    ServerCapabilities, ServerInfo, TextDocumentSyncKind, TextDocumentSyncOptions,
    WorkDoneProgressOptions, WorkspaceFoldersServerCapabilities, WorkspaceServerCapabilities,
};
use serde_json::Value;

use crate::api::internal::editor::Encoding;

const ENCODINGS: [(&str, Encoding); 3] = [
    ("utf-8", Encoding::Utf8),
    ("utf-16", Encoding::Utf16),
    ("utf-32", Encoding::Utf32),
];

pub struct Client {
    pub encoding: Encoding,
    pub hover_markup: MarkupKind,
    pub completion_markup: MarkupKind,
    pub has_hierarchical_symbols: bool,
    pub has_related_information: bool,
    has_prepare_rename: bool,
}

impl Client {
    /// Reads only what the server needs, so that a capability from a later version of the protocol
    /// cannot make `initialize` fail. Each list is in the order of the client's preference.
    pub fn new(capabilities: &Value) -> Client {
        let text = &capabilities["textDocument"];
        let completion = &text["completion"]["completionItem"];
        let symbols = &text["documentSymbol"];
        let mut offered = strings(&capabilities["general"]["positionEncodings"]);
        let known = offered.find_map(|name| ENCODINGS.into_iter().find(|it| it.0 == name));
        Client {
            encoding: known.map(|(_, encoding)| encoding).unwrap_or_default(),
            hover_markup: markup(&text["hover"]["contentFormat"]),
            completion_markup: markup(&completion["documentationFormat"]),
            has_hierarchical_symbols: symbols["hierarchicalDocumentSymbolSupport"] == true,
            has_related_information: text["publishDiagnostics"]["relatedInformation"] == true,
            has_prepare_rename: text["rename"]["prepareSupport"] == true,
        }
    }

    pub fn initialize_result(&self) -> InitializeResult {
        InitializeResult {
            capabilities: self.server_capabilities(),
            server_info: Some(ServerInfo {
                name: "csa".to_owned(),
                version: Some(env!("CARGO_PKG_VERSION").to_owned()),
            }),
        }
    }

    fn server_capabilities(&self) -> ServerCapabilities {
        let encoding = ENCODINGS.into_iter().find(|it| it.1 == self.encoding);
        // With the whole text in each change, one lost message cannot spoil all later edits.
        let sync = TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::FULL),
            save: Some(true.into()),
            ..TextDocumentSyncOptions::default()
        };
        let rename = if self.has_prepare_rename {
            OneOf::Right(RenameOptions {
                prepare_provider: Some(true),
                work_done_progress_options: WorkDoneProgressOptions::default(),
            })
        } else {
            OneOf::Left(true)
        };
        ServerCapabilities {
            position_encoding: encoding.map(|(name, _)| PositionEncodingKind::new(name)),
            text_document_sync: Some(sync.into()),
            hover_provider: Some(true.into()),
            definition_provider: Some(OneOf::Left(true)),
            references_provider: Some(OneOf::Left(true)),
            rename_provider: Some(rename),
            completion_provider: Some(CompletionOptions {
                trigger_characters: Some(vec![":".to_owned()]),
                ..CompletionOptions::default()
            }),
            document_symbol_provider: Some(OneOf::Left(true)),
            document_formatting_provider: Some(OneOf::Left(true)),
            workspace: Some(WorkspaceServerCapabilities {
                workspace_folders: Some(WorkspaceFoldersServerCapabilities {
                    supported: Some(true),
                    change_notifications: Some(OneOf::Left(true)),
                }),
                file_operations: None,
            }),
            ..ServerCapabilities::default()
        }
    }
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    let items = list.as_array().into_iter().flatten();
    items.filter_map(Value::as_str)
}

fn markup(formats: &Value) -> MarkupKind {
    match strings(formats).find(|&format| format == "markdown" || format == "plaintext") {
        Some("markdown") => MarkupKind::Markdown,
        _ => MarkupKind::PlainText,
    }
}
