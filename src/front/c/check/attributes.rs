//! Finds the GNU attributes that could change a result. All others are ignored.

use lang_c::ast::Extension;
use lang_c::span::Node;

use super::checker::Checker;
use crate::base::source::Span;
use crate::front::c::errors::{ATTRIBUTE, unsupported};
use crate::front::c::types::Type;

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

    /// A function with such an attribute is refused even if nothing calls it, since a constructor
    /// would run all the same.
    pub fn refuse_attribute(&mut self, function: &Type) {
        let marked = match function {
            Type::Function(ty) => &ty.result,
            other => other,
        };
        if let Type::Unsupported(ATTRIBUTE, span) = *marked {
            self.program
                .fatal_problems
                .push(*unsupported(span, ATTRIBUTE));
        }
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
