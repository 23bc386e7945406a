//! Answers the requests about documents. None of them changes the session.

use std::collections::BTreeMap;

use lsp_server::ErrorCode;
use lsp_types::request::{
    Completion, DocumentSymbolRequest, Formatting, GotoDefinition, HoverRequest,
    PrepareRenameRequest, References, Rename, Request,
};
use lsp_types::{
    CompletionParams, CompletionResponse, DocumentFormattingParams, DocumentSymbol,
    DocumentSymbolParams, DocumentSymbolResponse, GotoDefinitionParams, GotoDefinitionResponse,
    Hover, HoverParams, Location, PrepareRenameResponse, ReferenceParams, RenameParams,
    SymbolInformation, TextDocumentPositionParams, TextEdit, Uri,
};
use serde_json::{Value, json};

use super::convert;
use super::failure::{Failure, parse_params};
use super::session::Session;
use crate::api::internal::editor::{self, Declarations, OutlineItem, Place};

/// The result of a request that may find nothing, which is null.
type Answer<T> = Result<Option<T>, Failure>;

pub fn answer(session: &Session, method: &str, params: Value) -> Result<Value, Failure> {
    Ok(match method {
        HoverRequest::METHOD => json!(hover(session, parse_params(params)?)?),
        GotoDefinition::METHOD => json!(definition(session, parse_params(params)?)?),
        References::METHOD => json!(references(session, parse_params(params)?)?),
        PrepareRenameRequest::METHOD => json!(prepare_rename(session, parse_params(params)?)?),
        Rename::METHOD => json!(rename(session, parse_params(params)?)?),
        Completion::METHOD => json!(complete(session, parse_params(params)?)?),
        DocumentSymbolRequest::METHOD => json!(symbols(session, parse_params(params)?)?),
        Formatting::METHOD => json!(format(session, parse_params(params)?)?),
        _ => {
            let message = format!("the server has no method `{method}`");
            return Err(Failure::new(ErrorCode::MethodNotFound, message));
        }
    })
}

fn place(session: &Session, params: &TextDocumentPositionParams) -> Place {
    Place {
        document: session.document(&params.text_document.uri),
        position: convert::editor_position(params.position),
    }
}

fn hover(session: &Session, params: HoverParams) -> Answer<Hover> {
    let place = place(session, &params.text_document_position_params);
    let hover = editor::hover(&session.workspace, &place)?;
    Ok(hover.map(|hover| convert::hover(hover, &session.client.hover_markup)))
}

fn definition(session: &Session, params: GotoDefinitionParams) -> Answer<GotoDefinitionResponse> {
    let place = place(session, &params.text_document_position_params);
    match editor::definition(&session.workspace, &place)? {
        Some(location) => Ok(Some(session.location(&location)?.into())),
        None => Ok(None),
    }
}

fn references(session: &Session, params: ReferenceParams) -> Result<Vec<Location>, Failure> {
    let place = place(session, &params.text_document_position);
    let declarations = if params.context.include_declaration {
        Declarations::Included
    } else {
        Declarations::Excluded
    };
    let locations = editor::references(&session.workspace, &place, declarations)?;
    locations.iter().map(|it| session.location(it)).collect()
}

fn prepare_rename(
    session: &Session,
    params: TextDocumentPositionParams,
) -> Answer<PrepareRenameResponse> {
    let range = editor::name_to_rename(&session.workspace, &place(session, &params))?;
    Ok(range.map(|range| PrepareRenameResponse::Range(convert::range(range))))
}

fn rename(session: &Session, params: RenameParams) -> Result<Value, Failure> {
    let place = place(session, &params.text_document_position);
    // `lsp_types::WorkspaceEdit` keeps its documents in hash order, which differs between runs.
    let mut changes: BTreeMap<String, Vec<TextEdit>> = BTreeMap::new();
    for location in editor::rename(&session.workspace, &place, &params.new_name)? {
        let Location { uri, range } = session.location(&location)?;
        let edits = changes.entry(uri.as_str().to_owned()).or_default();
        edits.push(TextEdit::new(range, params.new_name.clone()));
    }
    Ok(json!({ "changes": changes }))
}

fn complete(session: &Session, params: CompletionParams) -> Result<CompletionResponse, Failure> {
    let place = place(session, &params.text_document_position);
    let completions = editor::complete(&session.workspace, &place)?;
    let markup = &session.client.completion_markup;
    let ranked = completions.into_iter().enumerate();
    let items = ranked.map(|(rank, completion)| convert::completion(completion, rank, markup));
    Ok(CompletionResponse::Array(items.collect()))
}

fn symbols(
    session: &Session,
    params: DocumentSymbolParams,
) -> Result<DocumentSymbolResponse, Failure> {
    let uri = params.text_document.uri;
    let items = editor::outline(&session.workspace, &session.document(&uri))?.into_iter();
    Ok(if session.client.has_hierarchical_symbols {
        DocumentSymbolResponse::Nested(items.map(nested_symbol).collect())
    } else {
        DocumentSymbolResponse::Flat(items.map(|item| flat_symbol(item, &uri)).collect())
    })
}

#[expect(deprecated, reason = "the field `deprecated` must be given")]
fn nested_symbol(item: OutlineItem) -> DocumentSymbol {
    DocumentSymbol {
        name: item.name,
        detail: Some(item.detail),
        kind: convert::symbol_kind(item.kind),
        tags: None,
        deprecated: None,
        range: convert::range(item.extent),
        selection_range: convert::range(item.name_range),
        children: None,
    }
}

#[expect(deprecated, reason = "the field `deprecated` must be given")]
fn flat_symbol(item: OutlineItem, uri: &Uri) -> SymbolInformation {
    SymbolInformation {
        name: item.name,
        kind: convert::symbol_kind(item.kind),
        tags: None,
        deprecated: None,
        location: Location::new(uri.clone(), convert::range(item.extent)),
        container_name: None,
    }
}

/// The style has no settings, so the client's options are ignored.
fn format(session: &Session, params: DocumentFormattingParams) -> Result<Vec<TextEdit>, Failure> {
    let document = session.document(&params.text_document.uri);
    let replacement = editor::format(&session.workspace, &document)?;
    let edit = replacement.map(|it| TextEdit::new(convert::range(it.range), it.text));
    Ok(edit.into_iter().collect())
}
