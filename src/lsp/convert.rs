//! Translates the editor module's answers into the protocol's types, and positions both ways.

use lsp_types::{
    CompletionItem, CompletionItemKind, Diagnostic, DiagnosticRelatedInformation,
    DiagnosticSeverity, Documentation, Hover, HoverContents, MarkupContent, MarkupKind,
    NumberOrString, Position, Range, SymbolKind,
};

use crate::api::internal::editor::{self, Completion, CompletionKind, Problem};

pub fn editor_position(position: Position) -> editor::Position {
    editor::Position {
        line: position.line,
        column: position.character,
    }
}

pub fn editor_range(range: Range) -> editor::Range {
    editor::Range {
        start: editor_position(range.start),
        end: editor_position(range.end),
    }
}

pub fn range(range: editor::Range) -> Range {
    let position = |position: editor::Position| Position::new(position.line, position.column);
    Range::new(position(range.start), position(range.end))
}

pub fn diagnostic(problem: &Problem, related: Vec<DiagnosticRelatedInformation>) -> Diagnostic {
    let severity = if problem.is_error {
        DiagnosticSeverity::ERROR
    } else {
        DiagnosticSeverity::WARNING
    };
    let mut message = problem.message.clone();
    for help in &problem.helps {
        message.push_str("\nhelp: ");
        message.push_str(help);
    }
    Diagnostic {
        range: range(problem.location.range),
        severity: Some(severity),
        code: Some(NumberOrString::String(problem.code.to_owned())),
        source: Some("csa".to_owned()),
        message,
        related_information: (!related.is_empty()).then_some(related),
        ..Diagnostic::default()
    }
}

pub fn hover(hover: editor::Hover, markup: &MarkupKind) -> Hover {
    let heading = match markup {
        MarkupKind::Markdown => format!("```csa\n{}\n```", hover.heading),
        MarkupKind::PlainText => hover.heading,
    };
    let mut paragraphs = vec![heading];
    paragraphs.extend(hover.notes);
    Hover {
        contents: HoverContents::Markup(MarkupContent {
            kind: markup.clone(),
            value: paragraphs.join("\n\n"),
        }),
        range: Some(range(hover.range)),
    }
}

/// `rank` is the completion's position in its list, which the editor is asked to keep.
pub fn completion(completion: Completion, rank: usize, markup: &MarkupKind) -> CompletionItem {
    let documentation = match markup {
        _ if completion.documentation.is_empty() => None,
        MarkupKind::PlainText => Some(Documentation::String(completion.documentation)),
        MarkupKind::Markdown => Some(Documentation::MarkupContent(MarkupContent {
            kind: MarkupKind::Markdown,
            value: completion.documentation,
        })),
    };
    CompletionItem {
        label: completion.word,
        kind: Some(completion_kind(completion.kind)),
        detail: Some(completion.detail).filter(|detail| !detail.is_empty()),
        documentation,
        sort_text: Some(format!("{rank:06}")),
        ..CompletionItem::default()
    }
}

// The two functions below give only kinds from the protocol's first version, which every client
// knows.

fn completion_kind(kind: CompletionKind) -> CompletionItemKind {
    let CompletionKind::Symbol(kind) = kind else {
        return CompletionItemKind::KEYWORD;
    };
    match kind {
        editor::SymbolKind::Function => CompletionItemKind::FUNCTION,
        editor::SymbolKind::Constant => CompletionItemKind::VALUE,
        editor::SymbolKind::Type | editor::SymbolKind::TypeParameter => CompletionItemKind::CLASS,
        editor::SymbolKind::Bound => CompletionItemKind::INTERFACE,
        editor::SymbolKind::Local => CompletionItemKind::VARIABLE,
        editor::SymbolKind::Module => CompletionItemKind::MODULE,
    }
}

/// An outline holds only functions, constants and aliases.
pub fn symbol_kind(kind: editor::SymbolKind) -> SymbolKind {
    match kind {
        editor::SymbolKind::Function => SymbolKind::FUNCTION,
        editor::SymbolKind::Constant => SymbolKind::CONSTANT,
        _ => SymbolKind::CLASS,
    }
}
