//! The packet network simulator, on its own.
