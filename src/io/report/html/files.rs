//! Collects the source files that the page shows: the main file, and any that it points into.

use cranelift_entity::EntityRef;
use serde_json::{Value, json};

use crate::base::source::{File, Sources, Span};

pub struct ShownFiles<'a> {
    sources: &'a Sources,
    /// The page refers to a file by its position in this list.
    shown: Vec<File>,
}

impl<'a> ShownFiles<'a> {
    pub fn new(sources: &'a Sources) -> ShownFiles<'a> {
        let main_file = File::new(0);
        ShownFiles {
            sources,
            shown: vec![main_file],
        }
    }

    /// Returns the file and the line of `span` as the page names them, and has it show that file.
    pub fn locate(&mut self, span: Span) -> Value {
        if !self.shown.contains(&span.file) {
            self.shown.push(span.file);
        }
        let file = self.shown.iter().position(|&file| file == span.file);
        json!({"file": file, "line": self.sources.position(span).line})
    }

    pub fn to_json(&self) -> Vec<Value> {
        let sources = self.sources;
        let describe =
            |&file: &File| json!({"name": sources.name(file), "text": sources.text(file)});
        self.shown.iter().map(describe).collect()
    }
}
