//! The type as which a pointer is used, which must be like the type of what it points to.

use super::lowerer::Lowerer;
use super::objects::Target;
use super::words::Pointer;
use crate::front::c::errors::{refusal, undefined};
use crate::front::c::tree::VariableProblem;
use crate::front::c::types::Type;

impl Lowerer<'_> {
    /// An allocation takes the type that a pointer to it is first cast to. A cast to `char *` may
    /// be on the way to another type, so there only a use counts.
    pub fn cast(&mut self, pointer: Pointer, element: &Type) -> Pointer {
        if !element.is_character() {
            self.give_type(pointer, element);
        }
        self.view(pointer, element).unchecked()
    }

    pub fn give_type(&mut self, pointer: Pointer, element: &Type) {
        if self.program.structs.fixed_layout(element).is_none() {
            return;
        }
        for target in self.targets(pointer.tag) {
            if let Some(object) = self.objects.object_of(target)
                && self.objects.all[object].element.is_none()
            {
                self.objects.all[object].element = Some(element.clone());
                self.facts.note(true);
            }
        }
    }

    pub fn is_like(&self, target: Target, element: &Type) -> bool {
        self.program
            .structs
            .are_alike(self.type_of(target), element)
    }

    /// A structure has the address of its first member. So a pointer to either may be used as a
    /// pointer to the other.
    pub fn view(&mut self, pointer: Pointer, element: &Type) -> Pointer {
        let mut steps = Vec::new();
        for target in self.targets(pointer.tag) {
            steps.extend(self.steps_inwards(target, element).map(|it| (target, it)));
        }
        steps.retain(|&(_, count)| count != 0);
        if steps.is_empty() {
            return pointer;
        }
        self.map_targets(pointer, |this, target, mut pointer| {
            let count = steps.iter().find(|it| it.0 == target).map_or(0, |it| it.1);
            for _ in 0..count {
                pointer = this.member_of_known(pointer, 0);
            }
            for _ in count..0 {
                pointer = this.outer_of_known(pointer);
            }
            pointer
        })
    }

    /// Returns how many first members lead from a target to one of the type `element`. The number
    /// is negative if that one is further out.
    fn steps_inwards(&mut self, target: Target, element: &Type) -> Option<i32> {
        let (mut inner, mut count) = (target, 0);
        while !self.is_like(inner, element) {
            if self.program.structs.members(self.type_of(inner)).is_empty() {
                let (mut outer, mut count) = (target, 0);
                while !self.is_like(outer, element) {
                    self.objects
                        .path(outer)
                        .last()
                        .filter(|&&position| position == 0)?;
                    (outer, count) = (self.outer_target(outer)?, count - 1);
                }
                return Some(count);
            }
            (inner, count) = (self.member_target(inner, 0), count + 1);
        }
        Some(count)
    }

    /// Returns a pointer that is about to be used as one to `element`, and those of its targets
    /// that have that type. It is an error if it can only point to other things.
    pub fn typed(&mut self, pointer: Pointer, element: &Type) -> (Pointer, Vec<Target>) {
        self.give_type(pointer, element);
        let pointer = self.view(pointer, element);
        let mut targets = self.targets(pointer.tag);
        targets.retain(|&it| it != Target::NULL && it != Target::DANGLING);
        targets.retain(|&it| self.is_usable(it));
        let (like, unlike): (Vec<Target>, Vec<Target>) = targets
            .into_iter()
            .partition(|&it| self.is_like(it, element));
        if let ([], [other, ..]) = (&like[..], &unlike[..]) {
            let structs = &self.program.structs;
            let name = format!(
                "using `{}` through a pointer to the unlike type `{}`",
                structs.describe(self.type_of(*other)),
                structs.describe(element),
            );
            let instead = "keep to the object's own type; `memcpy` can copy the bits of a scalar to \
                another of the same size";
            self.report(refusal(self.span(), &name, instead));
        }
        (pointer, like)
    }

    /// Reports the error of a global whose declaration has one.
    fn is_usable(&mut self, target: Target) -> bool {
        let Some(variable) = self.variable_of(target) else {
            return true;
        };
        let data = &self.program.variables[variable];
        let error = match &data.problem {
            Some(VariableProblem::Undefined(name)) => undefined(self.span(), name, "definition"),
            Some(VariableProblem::Refused(error)) => error.clone(),
            None if data.initial.is_none() => return true,
            None => match self.program.structs.layout(&data.ty, self.span()) {
                Ok(_) => return true,
                Err(error) => error,
            },
        };
        self.report(error);
        false
    }
}
