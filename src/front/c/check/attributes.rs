//! Finds the GNU attributes that could change a result. All others are ignored.

use lang_c::ast::Extension;
use lang_c::span::Node;

use super::checker::Checker;
use crate::base::source::Span;

const CHANGE_BEHAVIOUR: [&str; 9] = [
    "alias",
    "cleanup",
    "constructor",
    "destructor",
    "ifunc",
    "mode",
    "scalar_storage_order",
    "vector_size",
    "weakref",
];

/// On a structure or a member, these change offsets and sizes.
const CHANGE_LAYOUT: [&str; 2] = ["aligned", "packed"];

impl Checker<'_> {
    pub fn behaviour_attribute(&self, extensions: &[Node<Extension>]) -> Option<Span> {
        self.find_attribute(extensions, &CHANGE_BEHAVIOUR)
    }

    pub fn layout_attribute(&self, extensions: &[Node<Extension>]) -> Option<Span> {
        self.find_attribute(extensions, &CHANGE_LAYOUT)
    }

    fn find_attribute(&self, extensions: &[Node<Extension>], names: &[&str]) -> Option<Span> {
        let found = extensions.iter().find(|extension| match &extension.node {
            Extension::Attribute(it) => names.contains(&it.name.node.trim_matches('_')),
            _ => false,
        })?;
        Some(self.span(found))
    }
}
