//! A token in a channel, as a state holds it and as a `.csas` file stores it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Token {
    pub value: u64,
    /// The first cycle in which its consumer can use it.
    pub arrives: u64,
}
