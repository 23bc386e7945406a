//! Error recovery: explains a syntax error, and edits the tokens so that parsing can go on.
//!
//! When the parser stops, `parse` describes the spot with an [`ErrorSite`] and calls [`recover`]:
//!
//! 1. `hints` looks for a known slip, or a habit from another language. A hint has its own message,
//!    and often knows the exact repair: `elif` becomes `else if`, and a missing `;` is inserted.
//! 2. Otherwise `unexpected` words the general message, "expected …, found …", and `repair` puts an
//!    `Error` token in the place of the statement. This is panic-mode recovery.
//!
//! ```text
//! let y = x + * 2;    =>    let y = <error>;
//! ```
//!
//! `y` is still bound, with a type that agrees with every other, so its uses cause no more errors.
//!
//! Recovery works on the tokens, and not through error rules in the grammar, for two reasons. It
//! can respect brackets and line breaks, so that one mistake gives one message. And it runs only
//! after the parser has failed, so no guess made here can change the meaning of a correct program.

mod hints;
mod repair;
mod site;
mod unexpected;

pub use repair::Repair;
pub use site::ErrorSite;

use super::token::Token;
use crate::base::source::Diagnostic;

pub struct Recovery {
    /// `None` if the error probably follows from one that has been reported.
    pub diagnostic: Option<Diagnostic>,
    pub repair: Repair,
}

/// `previous_stop` is the token at which the last try at this item stopped.
pub fn recover(site: &ErrorSite, previous_stop: Option<Token>) -> Recovery {
    let found = site.found();
    let is_stuck = previous_stop.is_some_and(|previous| previous.span == found.span);
    if is_stuck || site.follows_reported_error() {
        return Recovery {
            diagnostic: None,
            repair: site.skip(),
        };
    }
    if let Some(hint) = hints::find_hint(site) {
        return Recovery {
            diagnostic: Some(hint.diagnostic),
            repair: hint.repair,
        };
    }
    // A second error on one line that no hint explains is most likely part of the first.
    let is_on_new_line = previous_stop.is_none_or(|previous| previous.line != found.line);
    Recovery {
        diagnostic: is_on_new_line.then(|| site.unexpected_token()),
        repair: site.skip(),
    }
}
