//! The language server: the Language Server Protocol 3.17, on standard input and output.
//!
//! This folder holds only the protocol. `api::internal::editor` has the answers, and nothing else
//! of the crate is imported.
//!
//! Invariant: every request gets one response, in the order of arrival, even if it is malformed or
//! its handler panics. Only `exit`, or the end of the input or the output, ends the server.
//!
//! | file | job |
//! | --- | --- |
//! | `transport` | reads and writes messages |
//! | `server` | the main loop, and the life cycle from `initialize` to `exit` |
//! | `capabilities` | what the two sides can do |
//! | `session` | the open documents, and the notifications that change them |
//! | `requests` | answers the requests about documents |
//! | `checks` | checks documents in the background, and says which diagnostics to show |
//! | `uris`, `convert` | translate between the protocol's types and the editor module's |
//! | `failure` | the errors of requests |

mod capabilities;
mod checks;
mod convert;
mod failure;
mod requests;
mod server;
mod session;
mod transport;
mod uris;

pub use server::{Ending, serve};
