//! Rewrites C that GCC accepts and `lang-c` does not, into C with the same meaning.
//!
//! | written | parsed |
//! | --- | --- |
//! | `main() {`, `static n;` | `int main() {`, `static int n;` |
//! | a label before `}` or a declaration | the label and `;` |
//! | `(struct point){}` | `(struct point){0}` |
//! | `struct __attribute__((packed)) s {…}` | `struct s {…} __attribute__((packed))` |
//! | `_Alignas(16)` on a member | `__attribute__((aligned(16)))` |
//! | `__alignof__(x)` | `__alignof__(__typeof(x))` |
//! | `__attribute__((fallthrough));` | `;` |
//! | `"\e"`, `"\%"`, `"\u00e9"` | `"\033"`, `"%"`, `"é"` |
//! | `(n)`, where a parameter hides the type `n` | `((n))`, which is no cast |
//! | a `;` that starts a file or a structure | nothing |

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::lexer::{Kind, Lexeme, Token, lex};
use crate::base::source::Diagnostic;

/// `lang-c` parses a type in brackets several times, so its time is exponential in their nesting.
const MAX_NESTED_TYPES: usize = 6;

const TYPE_KEYWORDS: &str = "void char short int long float double signed unsigned _Bool _Complex \
    _Atomic struct union enum typeof __typeof __typeof__ __signed__ __builtin_va_list";

/// The words of a declaration that may stand without a type, which is then `int`.
const MODIFIERS: &str = "static extern auto register typedef const volatile inline __inline \
    __inline__ _Noreturn _Thread_local";

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn is_attribute(word: &str) -> bool {
    matches!(word, "__attribute__" | "__attribute")
}

/// What a pair of brackets holds.
#[derive(Clone, Copy, PartialEq)]
enum Contents {
    File,
    /// Statements, or an initialiser.
    Block,
    /// The members of a structure, a union or an enumeration.
    Members,
    /// It is a pair of round or square brackets.
    Operands,
}

struct Scope {
    contents: Contents,
    /// How many `?` still wait for their `:`.
    open_conditionals: usize,
}

/// Replaces a range of tokens, which may be empty.
struct Edit<'a> {
    range: Range<usize>,
    replacement: Vec<Token<'a>>,
}

struct Bridge<'a, 'b> {
    tokens: &'b [Token<'a>],
    partners: &'b [usize],
    /// The words that some `typedef` so far may have declared, in any scope.
    type_names: FxHashSet<&'a str>,
    edits: Vec<Edit<'a>>,
}

/// `partners` pairs the brackets of `tokens`.
pub fn bridge<'a>(tokens: &[Token<'a>], partners: &[usize]) -> Result<Vec<Token<'a>>, Diagnostic> {
    let mut bridge = Bridge {
        tokens,
        partners,
        type_names: FxHashSet::default(),
        edits: Vec::new(),
    };
    bridge.find_edits();
    bridge.check_nesting_of_types()?;
    let mut edits = bridge.edits;
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));

    let mut bridged = Vec::with_capacity(tokens.len());
    let mut copied = 0;
    for edit in edits {
        if edit.range.start >= copied {
            bridged.extend(&tokens[copied..edit.range.start]);
            bridged.extend(edit.replacement);
            copied = edit.range.end;
        }
    }
    bridged.extend(&tokens[copied..]);
    Ok(bridged)
}

/// Returns the text of a token, with only those escapes that `lang-c` knows.
pub fn spelling<'a>(token: &Token<'a>) -> Cow<'a, str> {
    if token.kind != Kind::Quoted {
        return Cow::Borrowed(token.text);
    }
    let mut spelling = String::new();
    let mut rest = token.text;
    while let Some((before, escape)) = rest.split_once('\\') {
        spelling += before;
        let (replacement, length) = plain_escape(escape);
        spelling += &replacement;
        rest = &escape[length..];
    }
    Cow::Owned(spelling + rest)
}

/// Returns what to write for the escape that follows a backslash, and how much of it that replaces.
fn plain_escape(escape: &str) -> (String, usize) {
    let universal = |length: usize| {
        let code = u32::from_str_radix(escape.get(1..length)?, 16).ok()?;
        let character = char::from_u32(code).filter(|it| !it.is_ascii())?;
        Some((character.to_string(), length))
    };
    let unchanged = || (format!("\\{}", &escape[..1]), 1);
    match escape.chars().next() {
        Some('e' | 'E') => ("\\033".to_owned(), 1),
        Some('u') => universal(5).unwrap_or_else(unchanged),
        Some('U') => universal(9).unwrap_or_else(unchanged),
        Some(known) if "'\"?\\abfnrtvx01234567".contains(known) => unchanged(),
        _ => (String::new(), 0),
    }
}

impl<'a> Bridge<'a, '_> {
    /// Returns an empty text for an index before the start or past the end.
    fn text(&self, index: usize) -> &'a str {
        self.tokens.get(index).map_or("", |token| token.text)
    }

    fn is_word(&self, index: usize) -> bool {
        self.tokens
            .get(index)
            .is_some_and(|it| it.kind == Kind::Word)
    }

    fn find_edits(&mut self) {
        let scope_of = |contents| Scope {
            contents,
            open_conditionals: 0,
        };
        let mut scope = scope_of(Contents::File);
        let mut enclosing = Vec::new();
        let mut member_lists = FxHashSet::default();
        let mut starts_item = true;
        for index in 0..self.tokens.len() {
            if starts_item && scope.contents != Contents::Operands {
                self.start_item(index, scope.contents);
            }
            let text = self.text(index);
            starts_item = matches!(text, ";" | "{");
            match text {
                "(" | "[" | "{" => {
                    let contents = match text {
                        "{" if member_lists.contains(&index) => Contents::Members,
                        "{" => Contents::Block,
                        _ => Contents::Operands,
                    };
                    if (scope.contents, contents) == (Contents::File, Contents::Block) {
                        self.unhide_parameters(index);
                    }
                    enclosing.push(std::mem::replace(&mut scope, scope_of(contents)));
                    self.fill_empty_literal(index);
                }
                ")" | "]" | "}" => {
                    let starts_old_parameter = self.text(index + 1) == "register";
                    starts_item = scope.contents == Contents::Block || starts_old_parameter;
                    scope = enclosing.pop().expect("the brackets are paired");
                }
                "?" => scope.open_conditionals += 1,
                ":" if scope.open_conditionals > 0 => scope.open_conditionals -= 1,
                ":" if scope.contents == Contents::Block => {
                    self.end_label(index);
                    starts_item = true;
                }
                "struct" | "union" | "enum" => member_lists.extend(self.find_members(index)),
                "typedef" => self.note_type_names(index),
                "_Alignas" if scope.contents == Contents::Members => self.align_member(index),
                "_Alignof" | "__alignof__" | "__alignof" => self.align_of_value(index),
                _ => {}
            }
        }
    }

    fn check_nesting_of_types(&self) -> Result<(), Diagnostic> {
        let mut ends = Vec::new();
        for (index, token) in self.tokens.iter().enumerate() {
            ends.pop_if(|end| *end == index);
            // A variable may hide the name of a type, as in `(size + 1)`.
            let is_type = token.text == "("
                && self.starts_type(index + 1)
                && (self.is_word(index + 2)
                    || matches!(self.text(index + 2), "[" | "(" | "*" | "{"));
            if is_type && self.text(index.wrapping_sub(1)) != "for" {
                ends.push(self.partners[index]);
            }
            if ends.len() > MAX_NESTED_TYPES {
                let message = format!("types in brackets nest more than {MAX_NESTED_TYPES} deep");
                return Err(Diagnostic::error("nesting-limit", message)
                    .label(token.span, "the limit is reached here")
                    .help("name the inner types with `typedef`"));
            }
        }
        Ok(())
    }

    /// Puts the tokens of `text` in the place of `range`. They point at the token `place`.
    fn replace(&mut self, range: Range<usize>, text: &'static str, place: usize) {
        let as_token = |lexeme: &Lexeme<'static>| Token {
            kind: lexeme.kind,
            text: lexeme.text,
            follows_space: lexeme.follows_space && lexeme.kind == Kind::Word,
            ..self.tokens[place]
        };
        let replacement = lex(text).iter().map(as_token).collect();
        self.edits.push(Edit { range, replacement });
    }

    fn insert_before(&mut self, index: usize, text: &'static str) {
        self.replace(index..index, text, index);
    }

    fn insert_after(&mut self, index: usize, text: &'static str) {
        self.replace(index + 1..index + 1, text, index);
    }

    fn after_attributes(&self, mut index: usize) -> usize {
        while is_attribute(self.text(index)) && self.text(index + 1) == "(" {
            index = self.partners[index + 1] + 1;
        }
        index
    }

    fn starts_type(&self, index: usize) -> bool {
        let word = self.text(index);
        self.is_word(index)
            && (is_among(TYPE_KEYWORDS, word)
                || is_among(MODIFIERS, word)
                || self.type_names.contains(word))
    }

    /// Looks at the start of a declaration or a statement.
    fn start_item(&mut self, start: usize, contents: Contents) {
        let mut name = self.after_attributes(start);
        if self.text(name) == ";" {
            if name == start && self.text(start.wrapping_sub(1)) == "}" {
                return;
            }
            let end = if contents == Contents::Block {
                name
            } else {
                name + 1
            };
            self.replace(start..end, "", start);
            return;
        }
        while self.is_word(name) && is_among(MODIFIERS, self.text(name)) {
            name += 1;
        }
        let is_declaration = name > self.after_attributes(start) || contents == Contents::File;
        let is_declarator = self.is_word(name)
            && matches!(self.text(name + 1), "(" | "[" | "=" | "," | ";")
            && !self.starts_type(name)
            && !is_attribute(self.text(name))
            && !is_among("_Static_assert _Alignas asm __asm __asm__", self.text(name));
        if is_declaration && (is_declarator || self.text(name) == "*") {
            self.insert_before(name, "int");
        }
    }

    fn note_type_names(&mut self, typedef: usize) {
        let mut index = typedef + 1;
        while !matches!(self.text(index), ";" | "") {
            let is_nested = match self.text(index) {
                "{" | "[" => true,
                "(" => self.text(index - 1) == ")" && self.text(index + 1) != "*",
                _ => false,
            };
            let is_tag = matches!(self.text(index - 1), "struct" | "union" | "enum");
            if is_nested {
                index = self.partners[index];
            } else if self.is_word(index) && !is_tag && !self.starts_type(index) {
                self.type_names.insert(self.text(index));
            }
            index += 1;
        }
    }

    /// `lang-c` forgets a function's parameters before it parses the body that starts at `open`.
    fn unhide_parameters(&mut self, open: usize) {
        if self.text(open.wrapping_sub(1)) != ")" {
            return;
        }
        let mut hidden_types = Vec::new();
        let mut index = self.partners[open - 1] + 1;
        while index < open - 1 {
            let previous = self.text(index - 1);
            let follows_type = previous == "*"
                || self.starts_type(index - 1)
                    && !is_among(MODIFIERS, previous)
                    && !matches!(previous, "struct" | "union" | "enum");
            if follows_type && self.type_names.contains(self.text(index)) {
                hidden_types.push(self.text(index));
            }
            index = self.partners[index] + 1;
        }
        for name in open + 1..self.partners[open] {
            let is_bracketed = self.text(name - 1) == "(" && self.text(name + 1) == ")";
            if is_bracketed && hidden_types.contains(&self.text(name)) {
                self.insert_before(name, "(");
                self.insert_after(name, ")");
            }
        }
    }

    fn end_label(&mut self, colon: usize) {
        let next = colon + 1;
        let is_declaration = if self.type_names.contains(self.text(next)) {
            self.is_word(next + 1) || self.text(next + 1) == "*"
        } else {
            self.starts_type(next) || matches!(self.text(next), "_Static_assert" | "_Alignas")
        };
        if is_declaration || self.text(next) == "}" {
            self.insert_after(colon, ";");
        }
    }

    fn fill_empty_literal(&mut self, open: usize) {
        let before = open.wrapping_sub(1);
        if [before, open, open + 1].map(|index| self.text(index)) != [")", "{", "}"] {
            return;
        }
        let type_start = self.partners[before] + 1;
        let previous = type_start.wrapping_sub(2);
        let is_operand = match self.text(previous) {
            "return" | "sizeof" => true,
            ")" => false,
            _ => !self.is_word(previous),
        };
        if is_operand && self.starts_type(type_start) {
            self.insert_after(open, "0");
        }
    }

    /// Returns the `{` that belongs to a `struct`, a `union` or an `enum`, and moves attributes
    /// from before the tag to after the members.
    fn find_members(&mut self, keyword: usize) -> Option<usize> {
        let tag = self.after_attributes(keyword + 1);
        let open = if self.is_word(tag) { tag + 1 } else { tag };
        let attributes = keyword + 1..tag;
        self.replace(attributes.clone(), "", keyword);
        if self.text(open) != "{" {
            return None;
        }
        let end = self.partners[open] + 1;
        self.edits.push(Edit {
            range: end..end,
            replacement: self.tokens[attributes].to_vec(),
        });
        Some(open)
    }

    fn align_member(&mut self, keyword: usize) {
        if self.text(keyword + 1) != "(" {
            return;
        }
        let (before, after) = if self.starts_type(keyword + 2) {
            ("__attribute__((aligned(_Alignof", ")))")
        } else {
            ("__attribute__((aligned", "))")
        };
        self.replace(keyword..keyword + 1, before, keyword);
        self.insert_after(self.partners[keyword + 1], after);
    }

    fn align_of_value(&mut self, keyword: usize) {
        if self.text(keyword + 1) == "(" && !self.starts_type(keyword + 2) {
            self.insert_after(keyword, "(__typeof");
            self.insert_after(self.partners[keyword + 1], ")");
        }
    }
}
