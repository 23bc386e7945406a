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
                self.facts.mark_grown(true);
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
    pub fn view(&mut self, mut pointer: Pointer, element: &Type) -> Pointer {
        // Only a pointer that is still in its member can be traced back to a structure.
        let mut members = self.targets(pointer.tag);
        members.retain(|&it| {
            self.steps_outwards(it, element)
                .is_some_and(|steps| steps > 0)
        });
        if !members.is_empty() {
            pointer = self.settle(pointer, members).0;
        }
        let mut targets = self.targets(pointer.tag).into_iter();
        let stays = |it: Target| self.is_like(it, element) || !self.has_view(it, element);
        if targets.all(stays) {
            return pointer;
        }
        self.map_targets(pointer, |this, target, mut pointer| {
            if let Some(steps) = this.steps_inwards(target, element) {
                (0..steps).for_each(|_| pointer = this.member_of_known(pointer, 0));
            } else if let Some(steps) = this.steps_outwards(target, element) {
                (0..steps).for_each(|_| pointer = this.outer_of_known(pointer));
            }
            pointer
        })
    }

    fn has_view(&self, target: Target, element: &Type) -> bool {
        self.steps_inwards(target, element)
            .or(self.steps_outwards(target, element))
            .is_some()
    }

    /// Returns how many first members lead from a target to one of the type `element`.
    fn steps_inwards(&self, target: Target, element: &Type) -> Option<usize> {
        let structs = &self.program.structs;
        let mut inwards = std::iter::successors(Some(self.type_of(target)), |outer| {
            Some(structs.members(outer).first()?.ty.element())
        });
        inwards.position(|it| structs.are_alike(it, element))
    }

    /// Returns how many first members lead to a target from a structure of the type `element`.
    fn steps_outwards(&self, target: Target, element: &Type) -> Option<usize> {
        let root = self.objects.all[self.objects.object_of(target)?]
            .element
            .as_ref()?;
        let members = self.members_to(target).into_iter().rev();
        let outwards = members.map(|it| it.ty.element()).chain([root]);
        let first_members = self
            .objects
            .path(target)
            .iter()
            .rev()
            .take_while(|&&it| it == 0);
        let mut reached = outwards.take(first_members.count() + 1);
        reached.position(|it| self.program.structs.are_alike(it, element))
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
            let instead = "keep to the object's own type; `memcpy` can copy the bits of a scalar \
                to another of the same size";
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
