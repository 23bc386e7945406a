//! `csa lsp`, through the binary. `editors/tests/` runs it under real clients.

mod client;
mod completion;
mod diagnostics;
mod navigation;
mod prefixes;
mod protocol;
mod rename;
