//! Tests of reading C.
