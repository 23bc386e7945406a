//! Declarations of types and variables. Every variable has a value before anything may read it.

use std::rc::Rc;

use crate::expressions::bare;
use crate::generator::{Feature, Generator};
use crate::types::{INT, Length, Structure, Type};

impl Generator {
    /// Defines a structure, which may hold arrays and the earlier structures.
    pub fn define_structure(&mut self) {
        let mut members = Vec::new();
        for _ in 0..self.random.between(2, 3) {
            let ty = match self.random.pick_if_any(&self.structures) {
                Some(inner) if self.random.percent(40) => inner,
                _ if self.random.percent(30) => self.scalar_type().array(self.random.between(2, 3)),
                _ => self.scalar_type(),
            };
            members.push((self.name("m"), ty));
        }
        let structure = self.structure_of("$S", members);
        self.structures.push(structure);
    }

    fn structure_of(&mut self, stem: &str, members: Vec<(String, Type)>) -> Type {
        let body: String = members
            .iter()
            .map(|(name, ty)| ty.declare(name) + "; ")
            .collect();
        let mut name = self.name(stem);
        if self.random.percent(30) {
            self.removable(|this| this.line(format!("typedef struct {{ {body}}} {name};")));
        } else {
            name = format!("struct {name}");
            self.removable(|this| this.line(format!("{name} {{ {body}}};")));
        }
        Type::Structure(Rc::new(Structure { name, members }))
    }

    /// A scalar or a structure.
    pub fn element_type(&mut self) -> Type {
        match self.random.pick_if_any(&self.structures) {
            Some(structure) if self.random.percent(40) => structure,
            _ => self.scalar_type(),
        }
    }

    /// A type with no pointers in it.
    fn data_type(&mut self) -> Type {
        let element = self.element_type();
        if !self.uses(Feature::Arrays, 55) {
            return element;
        }
        if !element.is_scalar() {
            return element.array(self.random.between(2, 3));
        }
        match self.random.below(8) {
            0 => element.array(self.random.between(2, 3)).array(2).array(2),
            1 | 2 => element
                .array(self.random.between(2, 4))
                .array(self.random.between(2, 4)),
            _ => element.array(self.random.between(3, 12)),
        }
    }

    /// Declares a global, or a `static` local.
    pub fn declare_static(&mut self) {
        let is_global = self.scope.depth == 0;
        let name = self.name(if is_global { "$g" } else { "s" });
        let storage = if is_global && self.random.percent(60) {
            ""
        } else {
            "static "
        };
        let ty = self.data_type();
        let mut text = format!("{storage}{}", ty.declare(&name));
        if self.random.percent(80) {
            text += &format!(" = {}", self.initialiser(&ty, true));
        }
        self.line(text + ";");
        self.add_variable(&name, &ty);
        if is_global && self.uses(Feature::StoredPointers, 50) {
            let (pointer, start) = match &ty {
                Type::Array(element, length) => (element.pointer(length.at_least() - 1), "1 + "),
                _ => (ty.pointer(1), "&"),
            };
            let pointer_name = self.name("$p");
            self.line(format!(
                "{} = {start}{name};",
                pointer.declare(&pointer_name)
            ));
            self.add_variable(&pointer_name, &pointer);
        }
    }

    pub fn declare_data(&mut self) {
        let ty = self.data_type();
        let value = match self.value(&ty, 1) {
            Some(value) if ty.is_scalar() || self.random.percent(30) => value,
            _ => self.initialiser(&ty, false),
        };
        let stem = if matches!(ty, Type::Array(..)) {
            "a"
        } else {
            "v"
        };
        self.declare(stem, &ty, &value);
    }

    pub fn declare(&mut self, stem: &str, ty: &Type, value: &str) -> String {
        let name = self.name(stem);
        self.line(format!("{} = {};", ty.declare(&name), bare(value)));
        self.add_variable(&name, ty);
        name
    }

    pub fn declaration(&mut self) {
        if self.uses(Feature::VariableLengths, 40) {
            self.declare_variable_length_array();
        } else if self.uses(Feature::Heap, 40) {
            self.declare_allocation();
        } else if self.uses(Feature::StoredPointers, 50) {
            self.declare_stored_pointers();
        } else if self.uses(Feature::Pointers, 65) {
            self.declare_pointers();
        } else if !self.is_pure() && self.uses(Feature::Globals, 30) {
            self.declare_static();
        } else {
            self.declare_data();
        }
    }

    /// Declares one pointer, or two that can be swapped.
    fn declare_pointers(&mut self) {
        let Some(ty) = self.pointer_type() else {
            return;
        };
        for _ in 0..self.random.between(1, 2) {
            let value = self.initialiser(&ty, false);
            self.declare("p", &ty, &value);
        }
    }

    fn declare_stored_pointers(&mut self) {
        let Some(pointer) = self.pointer_type() else {
            return;
        };
        // A member may not have a variable length, which that of a row could be.
        let is_row = matches!(&pointer, Type::Pointer(to, _) if matches!(**to, Type::Array(..)));
        let ty = if is_row || self.random.percent(50) {
            pointer.array(self.random.between(2, 3))
        } else {
            let members = vec![(self.name("m"), INT), (self.name("at"), pointer)];
            self.structure_of("View", members)
        };
        let value = self.initialiser(&ty, false);
        self.declare("t", &ty, &value);
    }

    fn variable_length(&mut self) -> Length {
        let name = self.name("n");
        let value = self.integer(0);
        self.line(format!("int {name} = 2 + ({value} & 3);"));
        self.add_reserved(&name, &INT);
        Length::Variable(name)
    }

    fn declare_variable_length_array(&mut self) {
        let mut ty = Type::Array(Rc::new(self.scalar_type()), self.variable_length());
        match self.random.below(4) {
            0 => ty = Type::Array(Rc::new(ty), self.variable_length()),
            1 => ty = ty.array(2),
            _ => {}
        }
        let name = self.name("a");
        self.line(ty.declare(&name) + ";");
        self.fill(&name, &ty);
        self.add_variable(&name, &ty);
    }

    /// Stores a value in every element.
    fn fill(&mut self, place: &str, ty: &Type) {
        let Type::Array(element, length) = ty else {
            let value = self.value(ty, 1).unwrap();
            return self.line(format!("{place} = {};", bare(&value)));
        };
        self.for_each_index(length, |this, index| {
            this.fill(&format!("{place}[{index}]"), element)
        });
    }

    fn for_each_index(&mut self, length: &Length, body: impl FnOnce(&mut Generator, &str)) {
        let index = self.name("i");
        self.line(format!(
            "for (int {index} = 0; {index} < {}; {index}++) {{",
            length.text()
        ));
        self.nested(|this| {
            this.scope.repeats *= length.at_least();
            this.add_reserved(&index, &INT);
            body(this, &index);
        });
        self.line("}");
    }

    /// Assigns new storage to `pointer`, in a statement that starts with `left`.
    fn allocate(&mut self, left: &str, pointer: &str, element: &Type, count: usize) {
        let size = format!("sizeof({})", element.declare(""));
        if self.random.percent(40) {
            self.line(format!("{left} = calloc({count}, {size});"));
        } else {
            self.line(format!("{left} = malloc({count} * {size});"));
            self.fill(pointer, &element.array(count));
        }
    }

    fn declare_allocation(&mut self) {
        let name = self.name("h");
        let mut element = self.element_type();
        let count = self.random.between(1, 6);
        if self.random.percent(20) {
            element = self.scalar_type().array(2);
        }
        let mut ty = element.pointer(count);
        if self.random.percent(35) {
            ty = ty.pointer(3);
            self.line(format!(
                "{} = malloc(3 * sizeof *{name});",
                ty.declare(&name)
            ));
            self.for_each_index(&Length::Fixed(3), |this, index| {
                let row = format!("{name}[{index}]");
                this.allocate(&row, &row, &element, count);
            });
            let free_rows = format!("for (int i = 0; i < 3; i++) free({name}[i]);");
            self.scope.frees.push(free_rows);
        } else {
            self.allocate(&ty.declare(&name), &name, &element, count);
        }
        self.add_reserved(&name, &ty);
        self.scope.frees.push(format!("free({name});"));
    }
}
