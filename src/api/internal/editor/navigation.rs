//! The questions that change nothing: hover, definitions, references and the outline.

use std::iter;

use super::analysis::Analysis;
use super::document::{Document, Location, Place, Refusal};
use super::lines::Range;
use super::workspace::Workspace;
use crate::front::check::index::SymbolKind;

pub struct Hover {
    pub range: Range,
    /// Source text that gives the type.
    pub heading: String,
    /// Paragraphs of Markdown.
    pub notes: Vec<String>,
}

pub fn hover(workspace: &Workspace, place: &Place) -> Result<Option<Hover>, Refusal> {
    let analysis = Analysis::new(workspace, &place.document)?;
    let Some((mention, symbol)) = analysis.symbol_at(place) else {
        return Ok(hover_on_number(&analysis, place));
    };
    let mut notes = Vec::new();
    if !symbol.documentation.is_empty() {
        notes.push(symbol.documentation.clone());
    }
    if let Some(arguments) = analysis.index.type_arguments.get(&mention.span) {
        notes.push(format!("Here {arguments}."));
    }
    Ok(Some(Hover {
        range: analysis.files.range(mention.span),
        heading: symbol.heading.clone(),
        notes,
    }))
}

fn hover_on_number(analysis: &Analysis, place: &Place) -> Option<Hover> {
    let offset = analysis.offset(place);
    let (span, ty) = analysis.index.number_at(analysis.file, offset)?;
    Some(Hover {
        range: analysis.files.range(span),
        heading: ty.name().to_owned(),
        notes: Vec::new(),
    })
}

pub fn definition(workspace: &Workspace, place: &Place) -> Result<Option<Location>, Refusal> {
    let analysis = Analysis::new(workspace, &place.document)?;
    let span = analysis.symbol_at(place).and_then(|(_, it)| it.definition);
    Ok(span.map(|span| analysis.files.location(span)))
}

/// Whether the declaration of a name counts among its references.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Declarations {
    Included,
    Excluded,
}

/// Lists the places that name what the cursor is on, in order.
pub fn references(
    workspace: &Workspace,
    place: &Place,
    declarations: Declarations,
) -> Result<Vec<Location>, Refusal> {
    let analysis = Analysis::new(workspace, &place.document)?;
    let Some((_, symbol)) = analysis.symbol_at(place) else {
        return Ok(Vec::new());
    };
    let identity = analysis.identity(symbol);
    let others = analysis.of_other_users(workspace, symbol);
    let mut locations = Vec::new();
    for user in iter::once(&analysis).chain(&others) {
        let mentions = user.mentions_of(&identity);
        locations.extend(mentions.map(|mention| user.files.location(mention.span)));
    }
    if declarations == Declarations::Excluded {
        locations.retain(|location| Some(location) != identity.definition.as_ref());
    }
    locations.sort();
    Ok(locations)
}

pub struct OutlineItem {
    pub name: String,
    pub kind: SymbolKind,
    /// The item's heading, on one line.
    pub detail: String,
    pub extent: Range,
    pub name_range: Range,
}

/// Lists the functions, constants and aliases of a document, in source order.
pub fn outline(workspace: &Workspace, document: &Document) -> Result<Vec<OutlineItem>, Refusal> {
    let analysis = Analysis::new(workspace, document)?;
    let mut items = Vec::new();
    for item in &analysis.own().items {
        let symbol = &analysis.index.symbols[item.symbol];
        let name_span = symbol.definition.unwrap_or(item.extent);
        items.push(OutlineItem {
            name: symbol.name.to_string(),
            kind: symbol.kind,
            detail: symbol.heading_on_one_line(),
            extent: analysis.files.range(item.extent),
            name_range: analysis.files.range(name_span),
        });
    }
    Ok(items)
}
