//! The index: the things that have names, and the places where those names stand.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::rc::Rc;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use crate::base::source::{File, Span};
use crate::base::value::ScalarType;
use crate::front::syntax::Token;

/// The index of a [`SymbolInfo`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(u32);
entity_impl!(Symbol, "symbol");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Function,
    Constant,
    /// An alias or a scalar type.
    Type,
    TypeParameter,
    /// `Num`, `Int` or `Float`.
    Bound,
    /// A parameter, a size, or a name that a pattern binds.
    Local,
    Module,
}

/// Something that has a name.
pub struct SymbolInfo {
    pub name: Rc<str>,
    pub kind: SymbolKind,
    /// The name where it is declared, or the start of a module. A built-in has none.
    pub definition: Option<Span>,
    /// Source text that gives its type, such as `x: f64` or a function's signature.
    pub heading: String,
    /// Its `///` comment, which is Markdown.
    pub documentation: String,
    pub is_public: bool,
}

impl SymbolInfo {
    pub fn heading_on_one_line(&self) -> String {
        let words: Vec<&str> = self.heading.split_whitespace().collect();
        words.join(" ").replace("( ", "(").replace(", )", ")")
    }
}

/// A name in the text, which either declares or uses a symbol.
#[derive(Clone)]
pub struct Mention {
    pub span: Span,
    /// `None` if the name is unknown.
    pub symbol: Option<Symbol>,
    /// Whether the checker has not seen this name, so that `symbol` comes from the tokens alone.
    pub is_guess: bool,
}

/// A function, constant or alias of a file.
#[derive(Clone)]
pub struct DeclaredItem {
    pub symbol: Symbol,
    /// From its first token to its last.
    pub extent: Span,
}

#[derive(Clone)]
pub struct ScopedLocal {
    pub symbol: Symbol,
    /// The offsets at which a name that starts there can refer to it.
    pub scope: RangeInclusive<u32>,
}

#[derive(Clone, Default)]
pub struct FileIndex {
    pub tokens: Vec<Token>,
    pub comments: Vec<Span>,
    /// In source order.
    pub mentions: Vec<Mention>,
    /// In source order.
    pub items: Vec<DeclaredItem>,
    /// The items that the file declares or imports.
    pub scope: BTreeMap<Rc<str>, Symbol>,
    /// The locals and type parameters, in the order in which their scopes start.
    pub locals: Vec<ScopedLocal>,
    /// Whether the file has no syntax error.
    pub has_parsed: bool,
}

#[derive(Default)]
pub struct Index {
    pub symbols: PrimaryMap<Symbol, SymbolInfo>,
    pub files: SecondaryMap<File, FileIndex>,
    /// The built-in functions, types and bounds.
    pub predefined: BTreeMap<Rc<str>, Symbol>,
    /// For each use of a generic function, its type arguments, as in "`T` is `f64`".
    pub type_arguments: BTreeMap<Span, String>,
    /// The type that inference gave to each number.
    pub numbers: Vec<(Span, ScalarType)>,
}

/// Returns whether a cursor at `offset` is in `span`, or just after it.
fn touches(span: Span, offset: u32) -> bool {
    (span.start..=span.end).contains(&offset)
}

impl Index {
    pub fn mention_at(&self, file: File, offset: u32) -> Option<&Mention> {
        let mentions = &self.files[file].mentions;
        mentions.iter().find(|it| touches(it.span, offset))
    }

    pub fn number_at(&self, file: File, offset: u32) -> Option<(Span, ScalarType)> {
        let mut numbers = self.numbers.iter().copied();
        numbers.find(|&(span, _)| span.file == file && touches(span, offset))
    }

    /// Lists the symbols in scope at `offset`. Of two with one name, the earlier hides the later.
    pub fn in_scope(&self, file: File, offset: u32) -> impl Iterator<Item = Symbol> {
        let file = &self.files[file];
        let innermost_first = file.locals.iter().rev();
        let locals = innermost_first
            .filter(move |local| local.scope.contains(&offset))
            .map(|local| local.symbol);
        let others = file.scope.values().chain(self.predefined.values());
        locals.chain(others.copied())
    }
}
