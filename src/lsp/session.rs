//! The server's state from `initialize` on: the open documents, and the diagnostics on show.

use std::collections::BTreeMap;
use std::io;

use lsp_server::Notification;
use lsp_types::notification::{
    DidChangeTextDocument, DidChangeWatchedFiles, DidChangeWorkspaceFolders, DidCloseTextDocument,
    DidOpenTextDocument, DidSaveTextDocument, LogMessage, Notification as _, PublishDiagnostics,
};
use lsp_types::{
    DiagnosticRelatedInformation, DidChangeTextDocumentParams, DidChangeWorkspaceFoldersParams,
    DidCloseTextDocumentParams, DidOpenTextDocumentParams, Location, LogMessageParams, MessageType,
    PublishDiagnosticsParams, Uri,
};
use serde_json::Value;

use super::capabilities::Client;
use super::checks::{Checks, Finished, OnFinish};
use super::convert;
use super::failure::{Failure, parse_params};
use super::transport;
use super::uris::{Uris, path_of};
use crate::api::internal::editor::{self, Document, Problem, Report, Workspace};

pub struct Session {
    pub client: Client,
    pub workspace: Workspace,
    pub checks: Checks,
    uris: Uris,
    open: BTreeMap<Document, OpenDocument>,
    /// The diagnostics that the client has, for each document that has any.
    shown: BTreeMap<Document, Vec<Problem>>,
}

struct OpenDocument {
    /// The URI as the client spells it.
    uri: Uri,
    version: i32,
}

impl Session {
    /// `params` are those of `initialize`.
    pub fn new(params: &Value, on_finish: OnFinish) -> Session {
        let client = Client::new(&params["capabilities"]);
        let folders = params["workspaceFolders"].as_array().into_iter().flatten();
        let uris = folders.map(|it| &it["uri"]).chain([&params["rootUri"]]);
        let paths = uris.filter_map(|uri| path_of(&uri.as_str()?.parse().ok()?));
        let mut workspace = Workspace::default();
        workspace.encoding = client.encoding;
        workspace.folders = paths.collect();
        Session {
            client,
            workspace,
            checks: Checks::new(on_finish),
            uris: Uris::default(),
            open: BTreeMap::new(),
            shown: BTreeMap::new(),
        }
    }

    pub fn document(&self, uri: &Uri) -> Document {
        self.uris.document(uri)
    }

    pub fn uri(&self, document: &Document) -> Result<Uri, Failure> {
        match self.open.get(document) {
            Some(open) => Ok(open.uri.clone()),
            None => self.uris.uri(document),
        }
    }

    pub fn location(&self, location: &editor::Location) -> Result<Location, Failure> {
        let uri = self.uri(&location.document)?;
        Ok(Location::new(uri, convert::range(location.range)))
    }

    /// Takes in a notification. One that the server does not know is ignored.
    pub fn handle(&mut self, notification: Notification) -> Result<(), Failure> {
        let params = notification.params;
        match notification.method.as_str() {
            DidOpenTextDocument::METHOD => self.open(parse_params(params)?),
            DidChangeTextDocument::METHOD => self.change(parse_params(params)?),
            DidCloseTextDocument::METHOD => self.close(parse_params(params)?),
            DidChangeWorkspaceFolders::METHOD => self.change_folders(parse_params(params)?),
            // Not every client watches files, so a save is a time to read the disk again too.
            DidChangeWatchedFiles::METHOD | DidSaveTextDocument::METHOD => {
                for document in self.open.keys() {
                    self.checks.request(document);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn open(&mut self, params: DidOpenTextDocumentParams) {
        let opened = params.text_document;
        let document = self.document(&opened.uri);
        self.workspace.set_text(&document, &opened.text);
        self.note_new_version(document, opened.uri, opened.version);
    }

    fn change(&mut self, params: DidChangeTextDocumentParams) {
        let changed = params.text_document;
        let document = self.document(&changed.uri);
        if !self.open.contains_key(&document) {
            return;
        }
        for change in params.content_changes {
            match change.range.map(convert::editor_range) {
                Some(range) => self.workspace.edit(&document, range, &change.text),
                None => self.workspace.set_text(&document, &change.text),
            }
        }
        self.note_new_version(document, changed.uri, changed.version);
    }

    fn note_new_version(&mut self, document: Document, uri: Uri, version: i32) {
        self.checks.request(&document);
        self.checks.request_importers_of(&document);
        self.open.insert(document, OpenDocument { uri, version });
    }

    fn close(&mut self, params: DidCloseTextDocumentParams) {
        let uri = params.text_document.uri;
        let document = self.document(&uri);
        self.open.remove(&document);
        self.workspace.close(&document);
        self.checks.forget(&document);
        self.checks.request_importers_of(&document);
        self.shown.remove(&document);

        // If the output has closed, the next response finds that out.
        let cleared = PublishDiagnosticsParams::new(uri, Vec::new(), None);
        let _ = transport::notify::<PublishDiagnostics>(cleared);
        let _ = self.publish_changes();
    }

    fn change_folders(&mut self, params: DidChangeWorkspaceFoldersParams) {
        let folders = &mut self.workspace.folders;
        for removed in &params.event.removed {
            folders.retain(|folder| Some(folder) != path_of(&removed.uri).as_ref());
        }
        folders.extend(params.event.added.iter().filter_map(|it| path_of(&it.uri)));
    }

    pub fn finish_check(&mut self, finished: Finished) -> io::Result<()> {
        if !self.checks.accept(&finished) {
            return Ok(());
        }
        let document = finished.document;
        let report = match finished.report {
            Ok(report) => report,
            Err(failure) => {
                log_failure(&format!("checking `{}`", document.name()), &failure)?;
                Report::default()
            }
        };
        self.checks.keep(document.clone(), report);
        self.publish(&document, self.checks.problems_in(&document))?;
        self.publish_changes()
    }

    /// Brings the client's diagnostics up to date, but for documents that are about to get theirs.
    fn publish_changes(&mut self) -> io::Result<()> {
        let mut documents = self.checks.documents_with_problems();
        documents.extend(self.shown.keys().cloned());
        for document in &documents {
            let problems = self.checks.problems_in(document);
            if self.shown.get(document) != Some(&problems) && !self.checks.is_pending(document) {
                self.publish(document, problems)?;
            }
        }
        Ok(())
    }

    fn publish(&mut self, document: &Document, problems: Vec<Problem>) -> io::Result<()> {
        let uri = match self.uri(document) {
            Ok(uri) => uri,
            Err(failure) => return log_failure("publishing diagnostics", &failure),
        };
        let convert = |problem| convert::diagnostic(problem, self.related_information(problem));
        let diagnostics = problems.iter().map(convert).collect();
        let version = self.open.get(document).map(|open| open.version);
        if problems.is_empty() {
            self.shown.remove(document);
        } else {
            self.shown.insert(document.clone(), problems);
        }
        let params = PublishDiagnosticsParams::new(uri, diagnostics, version);
        transport::notify::<PublishDiagnostics>(params)
    }

    fn related_information(&self, problem: &Problem) -> Vec<DiagnosticRelatedInformation> {
        if !self.client.has_related_information {
            return Vec::new();
        }
        let convert = |(location, text): &(editor::Location, String)| {
            Some(DiagnosticRelatedInformation {
                location: self.location(location).ok()?,
                message: text.clone(),
            })
        };
        problem.labels.iter().filter_map(convert).collect()
    }
}

/// Tells the client of a failure that no response can carry.
pub fn log_failure(activity: &str, failure: &Failure) -> io::Result<()> {
    transport::notify::<LogMessage>(LogMessageParams {
        typ: MessageType::ERROR,
        message: format!("{activity} failed: {}", failure.message),
    })
}
