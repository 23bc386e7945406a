//! Renames a symbol in every document that names it.
//!
//! Invariant: after a rename, every name stands for the declaration that it stood for before. No
//! rule of scope is repeated here to ensure that. The edits are made in a copy of the workspace,
//! the copy is checked, and the meaning of each name is compared.

use std::iter;

use super::analysis::{Analysis, Identity};
use super::document::{Document, Location, Place, Refusal};
use super::lines::Range;
use super::workspace::Workspace;
use crate::base::source::Span;
use crate::front::check::index::{
    Mention, Slot, SymbolInfo, SymbolKind, WordKind, classify_word, slot_at,
};

/// Returns the range of the name under the cursor, if it is one that can be renamed.
pub fn name_to_rename(workspace: &Workspace, place: &Place) -> Result<Option<Range>, Refusal> {
    let analysis = Analysis::new(workspace, &place.document)?;
    let Some((mention, symbol)) = analysis.symbol_at(place) else {
        return Ok(None);
    };
    check_renamable(&analysis, symbol)?;
    Ok(Some(analysis.files.range(mention.span)))
}

/// Returns the places whose text is to become `new_name`.
pub fn rename(
    workspace: &Workspace,
    place: &Place,
    new_name: &str,
) -> Result<Vec<Location>, Refusal> {
    let analysis = Analysis::new(workspace, &place.document)?;
    let Some((_, symbol)) = analysis.symbol_at(place) else {
        return Err(Refusal("there is no name here to rename".to_owned()));
    };
    check_renamable(&analysis, symbol)?;
    check_spelling(new_name)?;
    let identity = analysis.identity(symbol);
    let others = analysis.of_other_users(workspace, symbol);

    let mut renamed = workspace.clone();
    let mut changed = Vec::new();
    let mut locations = Vec::new();
    for user in iter::once(&analysis).chain(&others) {
        let spans: Vec<Span> = user.mentions_of(&identity).map(|it| it.span).collect();
        check_no_use_is_hidden(user, &identity, &spans)?;
        if spans.is_empty() {
            continue;
        }
        if new_name != identity.name {
            check_not_standard(user, new_name)?;
        }
        let text = user.files.sources.text(user.file);
        renamed.set_text(user.document(), &replace_all(text, &spans, new_name));
        locations.extend(spans.iter().map(|&span| user.files.location(span)));
        changed.push(user);
    }
    for before in changed {
        let after = Analysis::new(&renamed, before.document())?;
        check_same_meaning(before, &after, new_name)?;
    }
    Ok(locations)
}

fn check_renamable(analysis: &Analysis, symbol: &SymbolInfo) -> Result<(), Refusal> {
    let why = if symbol.kind == SymbolKind::Module {
        "it is a module, which has the name of its file"
    } else if let Some(why) = standard_origin(analysis, symbol) {
        why
    } else {
        return Ok(());
    };
    let name = &symbol.name;
    Err(Refusal(format!("`{name}` cannot be renamed: {why}")))
}

/// Says where a symbol comes from, unless the user has declared it.
fn standard_origin(analysis: &Analysis, symbol: &SymbolInfo) -> Option<&'static str> {
    match symbol.definition.map(|it| analysis.files.document(it.file)) {
        None => Some("it is built in"),
        Some(Document::Library(_)) => Some("it belongs to the standard library"),
        Some(_) => None,
    }
}

fn check_spelling(name: &str) -> Result<(), Refusal> {
    match classify_word(name) {
        WordKind::Name => Ok(()),
        WordKind::Keyword => Err(Refusal(format!("`{name}` is a keyword"))),
        WordKind::Invalid => Err(Refusal(format!(
            "`{name}` is not a name: a name has ASCII letters, digits and `_`, is not `_` alone, \
             and does not start with a digit"
        ))),
    }
}

/// The new name may hide neither a built-in nor an item that the file imports from the library.
fn check_not_standard(user: &Analysis, name: &str) -> Result<(), Refusal> {
    let holders = [user.own().scope.get(name), user.index.predefined.get(name)];
    let mut symbols = holders.into_iter().flatten();
    match symbols.find_map(|&symbol| standard_origin(user, &user.index.symbols[symbol])) {
        Some(why) => Err(Refusal(format!("the name `{name}` is taken: {why}"))),
        None => Ok(()),
    }
}

/// The meaning of a name is only a guess in text that does not parse. A wrong guess would change
/// the program silently, so the user must mend that text first.
fn check_no_use_is_hidden(
    user: &Analysis,
    renamed: &Identity,
    spans: &[Span],
) -> Result<(), Refusal> {
    if user.own().has_parsed {
        return Ok(());
    }
    let sources = &user.files.sources;
    let is_in_import = |span: Span| {
        let slot = slot_at(user.own(), sources.text(user.file), span.start);
        matches!(slot, Slot::Import { .. })
    };
    let may_be_use = |mention: &&Mention| match mention.symbol {
        _ if !mention.is_guess || sources.snippet(mention.span) != renamed.name => false,
        Some(_) => spans.contains(&mention.span),
        // A file that does not import the symbol cannot use it, but its `use` may be broken too.
        None => !spans.is_empty() || is_in_import(mention.span),
    };
    let Some(hidden) = user.own().mentions.iter().find(may_be_use) else {
        return Ok(());
    };
    let position = sources.position(hidden.span);
    Err(Refusal(format!(
        "a syntax error hides what the `{}` at {position} stands for; mend it first",
        renamed.name
    )))
}

/// `spans` are in order.
fn replace_all(text: &str, spans: &[Span], replacement: &str) -> String {
    let mut result = String::new();
    let mut copied = 0;
    for span in spans {
        result.push_str(&text[copied..span.start as usize]);
        result.push_str(replacement);
        copied = span.end as usize;
    }
    result + &text[copied..]
}

fn check_same_meaning(before: &Analysis, after: &Analysis, new_name: &str) -> Result<(), Refusal> {
    if count_clashes(after) > count_clashes(before) {
        let name = before.document().name();
        return Err(Refusal(format!(
            "`{new_name}` would be declared twice in `{name}`"
        )));
    }
    let mut new_mentions = after.own().mentions.iter();
    for old in &before.own().mentions {
        let new_meaning = new_mentions.next().and_then(|new| meaning(after, new));
        // A name that was unknown may gain a meaning: that can be the purpose of the rename.
        if old.symbol.is_some() && meaning(before, old) != new_meaning {
            let name = before.files.sources.snippet(old.span);
            let position = before.files.sources.position(old.span);
            return Err(Refusal(format!(
                "with the name `{new_name}`, the `{name}` at {position} would stand for something \
                 else"
            )));
        }
    }
    Ok(())
}

fn count_clashes(analysis: &Analysis) -> usize {
    let diagnostics = analysis.diagnostics.iter();
    diagnostics.filter(|it| it.code == "duplicate-name").count()
}

/// What a name stands for, in a form that a rename does not change.
#[derive(PartialEq)]
enum Meaning<'a> {
    BuiltIn(&'a str),
    /// The declaration is the token at this position in its document.
    Declared(&'a Document, usize),
}

fn meaning<'a>(analysis: &'a Analysis, mention: &Mention) -> Option<Meaning<'a>> {
    let symbol = &analysis.index.symbols[mention.symbol?];
    let Some(span) = symbol.definition else {
        return Some(Meaning::BuiltIn(&symbol.name));
    };
    let tokens = &analysis.index.files[span.file].tokens;
    let position = tokens.partition_point(|token| token.span.start < span.start);
    Some(Meaning::Declared(
        analysis.files.document(span.file),
        position,
    ))
}
