//! Checks a pointer that is about to be accessed, and works out which element it points to.
//!
//! The check is against the length of the pointer's object. That is 0 for `NULL`, for what has been
//! freed, and for a target of another type, so one check finds all of those.

use super::lowerer::Lowerer;
use super::objects::{Object, Target};
use super::words::{Datum, Pointer, Word};
use crate::base::value::Check;
use crate::front::c::errors::refusal;
use crate::front::c::types::Type;
use std::collections::BTreeSet;

/// The place of an access, once it has been checked.
pub struct Location {
    pub ty: Type,
    pub tag: Word,
    /// The cells that it may be in. There are none if the check must fail.
    pub cells: Vec<Target>,
    /// The number of the element in its cell.
    pub element: Word,
}

impl Lowerer<'_> {
    pub fn load_at(&mut self, pointer: Pointer, ty: &Type) -> Datum {
        let (pointer, cells) = self.typed(pointer, ty);
        let location = self.locate(pointer, cells, ty);
        self.load(&location)
    }

    pub fn store_at(&mut self, pointer: Pointer, ty: &Type, value: Datum) {
        let location = self.locate_for_store(pointer, ty);
        self.store(&location, value);
    }

    pub fn locate_for_store(&mut self, pointer: Pointer, ty: &Type) -> Location {
        let (pointer, mut cells) = self.typed(pointer, ty);
        let is_read_only = |cell: &mut Target| self.objects.all[self.owner(*cell)].is_read_only;
        let read_only: Vec<Target> = cells.extract_if(.., is_read_only).collect();
        if let ([], [cell, ..]) = (&cells[..], &read_only[..]) {
            let name = &self.objects.all[self.owner(*cell)].description;
            let name = format!("writing to the entry's `const` argument {name}");
            self.report(refusal(self.span(), &name, "remove the `const`"));
        }
        self.locate(pointer, cells, ty)
    }

    fn locate(&mut self, pointer: Pointer, cells: Vec<Target>, ty: &Type) -> Location {
        let (pointer, mut cells) = self.settle(pointer, cells);
        let tag = pointer.tag;
        let name = self.describe_pointee(tag);
        let mut limits = Vec::new();
        if !pointer.is_in_object {
            limits = cells
                .iter()
                .map(|&it| (it, self.limit(it, pointer)))
                .collect();
            limits.retain(|&(_, limit)| limit != Word::ZERO);
            cells = limits.iter().map(|&(cell, _)| cell).collect();
        }
        let mut element = pointer.index;
        if cells.is_empty() {
            self.check(Check::INDEX, pointer.index, Word::ZERO, &name);
        } else {
            // A member is found in two steps: its structure in the object, and its own element.
            let mut outer = self.choose_by(tag, &cells, |this, it| {
                if this.is_member(it) {
                    pointer.parent
                } else {
                    pointer.index
                }
            });
            if !pointer.is_in_object {
                outer = self.check_in_object(outer, tag, limits, &name);
            }
            element = self.element_number(pointer, &cells, outer);
        }
        Location {
            ty: ty.clone(),
            tag,
            cells,
            element,
        }
    }

    /// Returns the number of elements that a cell's object has, or for a member its parents.
    fn limit(&mut self, cell: Target, pointer: Pointer) -> Word {
        let length = self.length(self.owner(cell), pointer);
        self.multiply(length, self.parents_per_element(cell))
    }

    fn parents_per_element(&self, cell: Target) -> Word {
        Word::count(self.count_per_element(cell) / self.member_length(cell))
    }

    fn check_in_object(
        &mut self,
        position: Word,
        tag: Word,
        mut limits: Vec<(Target, Word)>,
        name: &str,
    ) -> Word {
        // The length of an allocation is a product of any numbers, which may have wrapped.
        let is_length = limits
            .iter()
            .all(|it| !self.objects.is_allocation(self.owner(it.0)));
        if limits.len() < self.targets(tag).len() {
            limits.push((Target::NULL, Word::ZERO));
        }
        let limit = self.choose(tag, &limits);
        self.builder().origin.limit_is_length = is_length;
        let checked = self.check(Check::INDEX, position, limit, name);
        self.builder().origin.limit_is_length = false;
        checked
    }

    fn element_number(&mut self, pointer: Pointer, cells: &[Target], outer: Word) -> Word {
        let tag = pointer.tag;
        let parents = self.choose_by(tag, cells, |this, it| this.parents_per_element(it));
        let earlier = self.multiply(pointer.start, parents);
        let outer = self.add(earlier, outer);

        let length = self.choose_by(tag, cells, |this, it| Word::count(this.member_length(it)));
        let mut inner = self.choose_by(tag, cells, |this, it| {
            if this.is_member(it) {
                pointer.index
            } else {
                Word::ZERO
            }
        });
        if !pointer.is_in_member {
            inner = self.check(
                Check::INDEX,
                inner,
                length,
                "the member that it points into",
            );
        }
        let first = self.multiply(outer, length);
        self.add(first, inner)
    }

    /// Names what a pointer points to, for the message of its check.
    fn describe_pointee(&self, tag: Word) -> String {
        let targets = self.targets(tag);
        let objects: BTreeSet<Object> = targets
            .iter()
            .filter_map(|&it| self.objects.object_of(it))
            .collect();
        let may_be_gone = objects.iter().any(|&it| self.objects.is_allocation(it));
        match (objects.first(), objects.len()) {
            (None, _) if targets == [Target::NULL] => "what `NULL` points to".to_owned(),
            (Some(&only), 1) if targets.len() == 1 && !may_be_gone => {
                self.objects.all[only].description.clone()
            }
            _ => "what the pointer points to (nothing, if it is `NULL` or freed)".to_owned(),
        }
    }
}
