//! The calls that lead to an operation, which an exception names.
//!
//! `.csab` and `.csas` files hold these types, so their fields must keep their order.

use serde::{Deserialize, Serialize};

use super::files::Span;

/// One call in the source.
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
pub type Calls = Vec<CallSite>;

/// One way in which the program comes to an operator. In a phase that several calls share, an
/// operator has one for each of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CallPath {
    /// The program has come this way if all of these hold.
    pub when: Vec<KeptCaller>,
    pub calls: Calls,
}

/// Says that a kept word holds the number of a shared phase's caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct KeptCaller {
    pub slot: u32,
    pub caller: u64,
}
