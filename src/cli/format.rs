//! The form of a command's output, which `--json` chooses.

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Text,
    Json,
}
