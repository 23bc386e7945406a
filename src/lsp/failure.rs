//! The errors that a request can get.

use std::panic::{self, AssertUnwindSafe};

use lsp_server::ErrorCode;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::api::internal::editor::Refusal;

#[derive(Debug)]
pub struct Failure {
    pub code: ErrorCode,
    pub message: String,
}

impl Failure {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Failure {
        Failure {
            code,
            message: message.into(),
        }
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Failure {
        Failure::new(ErrorCode::RequestFailed, refusal.0)
    }
}

pub fn parse_params<Params: DeserializeOwned>(params: Value) -> Result<Params, Failure> {
    serde_json::from_value(params).map_err(|why| {
        let message = format!("the parameters are wrong: {why}");
        Failure::new(ErrorCode::InvalidParams, message)
    })
}

/// Turns a panic in `work` into a failure. The panic's own message goes to standard error, which
/// editors keep as a log.
pub fn catching_panics<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        let message = "this is a bug in `csa`; its standard error has the details";
        Err(Failure::new(ErrorCode::InternalError, message))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_internal_error() {
        let failure = catching_panics::<()>(|| panic!("on purpose")).unwrap_err();
        assert_eq!(failure.code as i32, -32603);
    }
}
