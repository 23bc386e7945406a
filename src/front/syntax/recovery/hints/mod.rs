//! Recognises common slips, and habits from Rust, C and Python, where the parser stopped.
//!
//! A recogniser is a function from an `ErrorSite` to an optional `Hint`. It looks at a few tokens
//! around the site, and at what the grammar expected there, which tells it the context. For
//! example, the name `and` where an operator was expected is Python's `&&`.
//!
//! To add one, write the function, list it in `RECOGNISERS`, and add a program to
//! `tests/diagnostics/habits.txt`.
//!
//! Other habits are caught elsewhere: characters such as `#` in `syntax/stray.rs`, and names that
//! parse, such as `True` or `int`, in `check/resolve/foreign_names.rs`.

mod bindings;
mod expressions;
mod hint;
mod items;
mod loops;
mod operators;
mod semicolons;
mod types;
mod words;

use super::site::ErrorSite;
use hint::Hint;

/// The first recogniser that matches wins, so particular ones come before general ones. A missing
/// `;` fits very many sites, and is last.
const RECOGNISERS: &[fn(&ErrorSite) -> Option<Hint>] = &[
    words::keyword_as_name,
    words::unsupported_keyword,
    items::nested_item,
    items::text_between_items,
    items::unclosed_brace,
    words::elif,
    words::operator_as_word,
    words::lambda,
    words::macro_call,
    expressions::float_without_digit,
    expressions::method_or_field,
    loops::malformed_header,
    loops::colon_before_body,
    bindings::mutable_name,
    bindings::missing_type,
    bindings::type_before_parameter,
    bindings::declaration_without_let,
    bindings::let_without_value,
    expressions::range_beside_index,
    types::reference,
    types::colon_before_result,
    types::type_arguments,
    types::closure_result,
    expressions::repeated_array,
    expressions::misplaced_range,
    items::misused_path,
    operators::unknown_operator,
    operators::block_as_operand,
    operators::chained_comparison,
    operators::misplaced_assignment,
    operators::trailing_if,
    operators::closure_as_operand,
    semicolons::extra_semicolon,
    semicolons::missing_semicolon,
];

pub fn find_hint(site: &ErrorSite) -> Option<Hint> {
    RECOGNISERS.iter().find_map(|recognise| recognise(site))
}
