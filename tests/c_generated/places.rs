//! Lvalues and addresses. Every subscript is in bounds, and every pointer is valid.

use crate::generator::{Feature, Generator, Variable};
use crate::types::{Length, Type};

#[derive(Clone)]
enum Step {
    Element(Length),
    Member(String),
    /// Goes through a pointer with that extent.
    Target(usize),
}

/// A part of a variable, or of what it points to, with the subscripts still to be chosen.
#[derive(Clone)]
pub struct Place {
    pub root: Variable,
    pub ty: Type,
    steps: Vec<Step>,
}

impl Place {
    pub fn is_indirect(&self) -> bool {
        self.steps.iter().any(|it| matches!(it, Step::Target(_)))
    }

    pub fn is_reserved(&self) -> bool {
        self.root.is_reserved && !self.is_indirect()
    }

    /// How many elements there are, if this is an array or a pointer, and of what type.
    pub fn elements(&self) -> Option<(&Type, usize)> {
        match &self.ty {
            Type::Array(element, length) => Some((element, length.at_least())),
            Type::Pointer(target, extent) => Some((target, *extent)),
            _ => None,
        }
    }

    fn collect(self, places: &mut Vec<Place>) {
        let mut descend = |step: Step, ty: &Type| {
            let mut part = self.clone();
            part.steps.push(step);
            part.ty = ty.clone();
            part.collect(places);
        };
        match &self.ty {
            Type::Integer(_) | Type::Real(_) => {}
            Type::Array(element, length) => descend(Step::Element(length.clone()), element),
            Type::Pointer(target, extent) => descend(Step::Target(*extent), target),
            Type::Structure(structure) => {
                for (name, ty) in &structure.members {
                    descend(Step::Member(name.clone()), ty);
                }
            }
        }
        places.push(self);
    }
}

impl Generator {
    /// Picks a place that passes the test. The latest variables are the likeliest.
    pub fn place(&mut self, test: impl Fn(&Place) -> bool) -> Option<Place> {
        let mut places = Vec::new();
        for variable in &self.scope.variables {
            let whole = Place {
                root: variable.clone(),
                ty: variable.ty.clone(),
                steps: Vec::new(),
            };
            whole.collect(&mut places);
        }
        places.retain(test);
        let skipped = if self.random.percent(30) {
            places.len() / 2
        } else {
            0
        };
        self.random.pick_if_any(&places[skipped..])
    }

    pub fn writable_place(&mut self, test: impl Fn(&Place) -> bool) -> Option<Place> {
        let is_pure = self.is_pure();
        self.place(|place| {
            let is_own = place.root.depth > 0 && !place.is_indirect();
            test(place) && !place.is_reserved() && (is_own || !is_pure)
        })
    }

    /// Writes the place as a postfix expression.
    pub fn spell(&mut self, place: &Place) -> String {
        let mut text = place.root.name.clone();
        let mut steps = place.steps.iter().peekable();
        while let Some(step) = steps.next() {
            text = match (step, steps.peek()) {
                (Step::Member(name), _) => format!("{text}.{name}"),
                (Step::Target(1), Some(Step::Member(name))) => {
                    steps.next();
                    format!("{text}->{name}")
                }
                (Step::Target(1), _) => format!("(*{text})"),
                (Step::Target(extent), _) if self.random.percent(20) => {
                    format!("(*({text} + ({})))", self.index(*extent))
                }
                (Step::Target(extent), _) | (Step::Element(Length::Fixed(extent)), _) => {
                    format!("{text}[{}]", self.index(*extent))
                }
                (Step::Element(Length::Variable(length)), _) => match self.random.below(3) {
                    0 => format!("{text}[{length} - 1]"),
                    _ => format!("{text}[({}) % {length}]", self.index(8)),
                },
            };
        }
        text
    }

    /// An expression from 0 to `length - 1`.
    pub fn index(&mut self, length: usize) -> String {
        let mut counters = self.scope.variables.clone();
        counters.retain(|it| it.limit.is_some());
        if let Some(counter) = self.random.pick_if_any(&counters)
            && self.random.percent(80)
        {
            let name = counter.name;
            let Some(spare) = length.checked_sub(counter.limit.unwrap()) else {
                return format!("{name} % {length}");
            };
            return match self.random.below(5) {
                0 => format!("{} - {name}", length - 1),
                1 | 2 if spare > 0 => format!("{name} + {}", self.random.between(1, spare)),
                _ => name,
            };
        }
        if self.random.percent(60) {
            return self.random.below(length).to_string();
        }
        let value = self.integer(0);
        if length.is_power_of_two() {
            format!("{value} & {}", length - 1)
        } else {
            format!("(unsigned){value} % {length}")
        }
    }

    /// A pointer to `extent` elements of type `target`, in a variable no deeper than `depth`.
    pub fn address(&mut self, target: &Type, extent: usize, depth: usize) -> Option<String> {
        let first = self.plain_address(target, extent, depth)?;
        Some(match self.random.below(10) {
            0 | 1 => {
                let second = self.plain_address(target, extent, depth)?;
                format!("({} ? {first} : {second})", self.condition())
            }
            2 if self.has(Feature::StoredPointers) => {
                format!("({})(void *)({first})", target.pointer(1).declare(""))
            }
            _ => first,
        })
    }

    fn plain_address(&mut self, target: &Type, extent: usize, depth: usize) -> Option<String> {
        let is_single = |it: &Place| extent == 1 && it.ty == *target && !it.is_reserved();
        let is_sequence = |it: &Place| {
            it.elements()
                .is_some_and(|(ty, count)| ty == target && count >= extent)
        };
        let place =
            self.place(|it| it.root.depth <= depth && (is_single(it) || is_sequence(it)))?;
        let text = self.spell(&place);
        if is_single(&place) {
            return Some(format!("&{text}"));
        }
        let spare = place.elements()?.1 - extent;
        Some(match self.random.below(3) {
            0 if spare > 0 => format!("&{text}[{}]", self.index(spare + 1)),
            1 if spare > 0 => format!("{text} + ({})", self.index(spare + 1)),
            _ => text,
        })
    }

    /// A type of pointer for which `address` finds a target here.
    pub fn pointer_type(&mut self) -> Option<Type> {
        let place = self.place(|it| match it.elements() {
            Some((element, _)) => !element.holds_pointer(),
            None => !it.ty.holds_pointer() && !it.is_reserved(),
        })?;
        Some(match place.elements() {
            Some((element, count)) => {
                element.pointer(self.random.between(count.div_ceil(2), count))
            }
            None => place.ty.pointer(1),
        })
    }
}
