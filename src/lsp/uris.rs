//! Translates between URIs and documents.
//!
//! The standard library is embedded in the compiler, but an editor can open only files. So the
//! first URI into it writes a read-only copy to a temporary folder, which ends with the server.

use std::cell::OnceCell;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use lsp_server::ErrorCode;
use lsp_types::Uri;
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use serde_json::Value;
use tempfile::TempDir;

use super::failure::Failure;
use crate::api::internal::editor::{Document, library_modules};

/// The bytes of a path that are escaped: all but `/` and the unreserved characters of RFC 3986.
const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// The bytes that no URI's path may hold, though some editors send them.
const FORBIDDEN: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// Escapes what is forbidden in the URIs among a message's parameters, so that they parse.
pub fn escape_uris(params: &mut Value) {
    match params {
        Value::Array(items) => items.iter_mut().for_each(escape_uris),
        Value::Object(fields) => {
            for (key, value) in fields {
                match (key.as_str(), value) {
                    ("uri" | "rootUri", Value::String(uri)) => {
                        *uri = percent_encode(uri.as_bytes(), FORBIDDEN).to_string();
                    }
                    (_, value) => escape_uris(value),
                }
            }
        }
        _ => {}
    }
}

/// Returns the path of a `file:` URI that names no other host.
pub fn path_of(uri: &Uri) -> Option<PathBuf> {
    let host = uri.authority().map_or("", |authority| authority.as_str());
    if !uri.scheme()?.eq_lowercase("file") || !matches!(host, "" | "localhost") {
        return None;
    }
    let path = percent_decode_str(uri.path().as_str()).decode_utf8().ok()?;
    // On Windows, `/C:/a` means `C:/a`.
    let start = usize::from(cfg!(windows) && path.starts_with('/'));
    Some(PathBuf::from(&path[start..]))
}

fn file_uri(path: &Path) -> String {
    let path = path.to_string_lossy();
    let path = path.replace(std::path::MAIN_SEPARATOR, "/");
    let escaped = percent_encode(path.trim_start_matches('/').as_bytes(), ESCAPED_IN_PATH);
    format!("file:///{escaped}")
}

#[derive(Default)]
pub struct Uris {
    library: OnceCell<TempDir>,
}

impl Uris {
    pub fn document(&self, uri: &Uri) -> Document {
        let Some(path) = path_of(uri) else {
            return Document::Untitled(uri.as_str().to_owned());
        };
        let document = Document::file(&path);
        if let Some(folder) = self.library.get() {
            for (module, _) in library_modules() {
                if document == Document::file(&module_path(folder, module)) {
                    return Document::Library(module.to_string());
                }
            }
        }
        document
    }

    pub fn uri(&self, document: &Document) -> Result<Uri, Failure> {
        let failed = |why: String| Failure::new(ErrorCode::RequestFailed, why);
        let text = match (document, document.path()) {
            (_, Some(path)) => file_uri(path),
            (Document::Library(module), _) => {
                let folder = self.library_folder().map_err(|why| {
                    failed(format!("the standard library cannot be written out: {why}"))
                })?;
                file_uri(&module_path(folder, module))
            }
            _ => document.name(),
        };
        let uri = text.parse();
        uri.map_err(|why| failed(format!("`{text}` is not a URI: {why}")))
    }

    fn library_folder(&self) -> io::Result<&TempDir> {
        if let Some(folder) = self.library.get() {
            return Ok(folder);
        }
        let folder = TempDir::with_prefix("csa-")?;
        for (module, text) in library_modules() {
            let path = module_path(&folder, module);
            fs::create_dir_all(path.parent().expect("it is under `std`"))?;
            fs::write(&path, text)?;
            let mut permissions = fs::metadata(&path)?.permissions();
            permissions.set_readonly(true);
            fs::set_permissions(&path, permissions)?;
        }
        Ok(self.library.get_or_init(|| folder))
    }
}

fn module_path(library: &TempDir, module: &str) -> PathBuf {
    let document = Document::Library(module.to_owned());
    library.path().join(document.name())
}
