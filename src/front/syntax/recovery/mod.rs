//! Explains a syntax error, and repairs the tokens around it.

pub mod expression_hints;
pub mod site;
