//! Which object a variable is, and the start and the end of its block.

use super::lowerer::Lowerer;
use super::objects::{Context, Object, ObjectKind, Target};
use super::slots::{Field, Slot};
use super::words::{Pointer, Word};
use crate::front::c::types::Variable;

/// The variables of a block that has been entered.
pub struct Scope {
    objects: Vec<Object>,
    /// The top that each arena among them had before.
    tops: Vec<(Object, Word)>,
}

impl Lowerer<'_> {
    pub fn object_for(&mut self, variable: Variable) -> Object {
        let data = &self.program.variables[variable];
        let is_static = data.initial.is_some() || data.problem.is_some();
        let context = if is_static {
            Context::PROGRAM
        } else {
            self.current().context
        };
        let describe = || (Some(data.ty.element().clone()), data.description.clone());
        self.objects
            .object(ObjectKind::Variable(variable), context, describe)
    }

    pub fn variable_of(&self, target: Target) -> Option<Variable> {
        match self.objects.all[self.objects.object_of(target)?].kind {
            ObjectKind::Variable(variable) => Some(variable),
            _ => None,
        }
    }

    pub fn address_of(&mut self, variable: Variable) -> Pointer {
        let object = self.object_for(variable);
        Pointer {
            start: self.read(Slot::Of(object, Field::Start)),
            is_in_object: true,
            is_in_member: true,
            ..Pointer::to(self.objects.target(object, &[]))
        }
    }

    pub fn enter_scope(&mut self, variables: &[Variable]) -> Scope {
        let objects: Vec<Object> = variables.iter().map(|&it| self.object_for(it)).collect();
        let mut tops = Vec::new();
        for (&variable, &object) in variables.iter().zip(&objects) {
            if self.facts.in_arena.contains(&object) {
                tops.push((object, self.read(Slot::Of(object, Field::Top))));
            }
            if !self
                .program
                .structs
                .holds_array(&self.program.variables[variable].ty)
            {
                self.declare(variable, &[]);
            }
        }
        Scope { objects, tops }
    }

    pub fn leave_scope(&mut self, scope: &Scope) {
        for &object in &scope.objects {
            let has_arena = self.facts.in_arena.contains(&object);
            self.frame()
                .slots
                .forget(object, |field| has_arena && field != Field::Start);
        }
        for &(object, top) in &scope.tops {
            self.write(Slot::Of(object, Field::Top), top);
        }
    }
}
