//! Lays source text out in the one style.
