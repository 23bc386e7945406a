//! The calls that lead to an operation, which an exception names.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::files::Span;

/// One call in the source. `.csab` and `.csas` files hold these fields in this order.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CallSite {
    /// The function that is called.
    pub function: String,
    pub span: Span,
}

/// The calls that are under way, innermost first.
///
/// The fabric runs a recursion as a loop, so the calls within a recursion are left out, in `eval`
/// too. So are those within the standard library.
pub type Calls = Arc<[CallSite]>;
