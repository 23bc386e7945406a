//! Answers an editor's questions about source text.
