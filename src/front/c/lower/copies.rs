//! Copies and fills whole elements: assigning a structure, `memcpy`, `memmove` and `memset`.
//! Each becomes ordinary loads and stores, with their checks.

use super::lowerer::Lowerer;
use super::objects::Target;
use super::words::{Datum, Pointer, Word};
use crate::base::value::{Check, Operation, ScalarType};
use crate::front::c::errors::refusal;
use crate::front::c::types::Type;

/// So few elements are copied one by one, which lets scalars stay in their slots.
const MOST_WITHOUT_LOOP: i128 = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Overlap {
    Forbidden,
    Allowed,
}

impl Lowerer<'_> {
    /// Copies one value of any type.
    pub fn copy(&mut self, to: Pointer, from: Pointer, ty: &Type) {
        self.for_each_leaf(&[to, from], ty, &|this, pointers, leaf| {
            let value = this.load_at(pointers[1], leaf);
            this.store_at(pointers[0], leaf, value);
        });
    }

    /// Goes through the scalars and pointers in several values of one type, side by side.
    fn for_each_leaf(
        &mut self,
        pointers: &[Pointer],
        ty: &Type,
        visit: &dyn Fn(&mut Self, &[Pointer], &Type),
    ) {
        match ty {
            Type::Array(..) => {
                let lengths: Vec<Word> = ty
                    .dimensions()
                    .into_iter()
                    .map(|it| self.dimension(it))
                    .collect();
                let count = self.product(&lengths);
                self.for_each_element(count, |this, index| {
                    let element = |&it: &Pointer| this.element_of(it, index, ty.element());
                    let elements: Vec<Pointer> = pointers.iter().map(element).collect();
                    this.for_each_leaf(&elements, ty.element(), visit);
                });
            }
            Type::Struct(_) => {
                for (position, member) in self.program.structs.members(ty).iter().enumerate() {
                    let members: Vec<Pointer> = pointers
                        .iter()
                        .map(|&it| self.member(it, ty, position))
                        .collect();
                    self.for_each_leaf(&members, &member.ty, visit);
                }
            }
            _ => visit(self, pointers, ty),
        }
    }

    fn for_each_element(&mut self, count: Word, body: impl Fn(&mut Self, Word)) {
        match count.as_integer() {
            Some(count @ ..=MOST_WITHOUT_LOOP) => {
                (0..count).for_each(|it| body(self, Word::index(it as i64)))
            }
            _ => self.for_each_index(count, body),
        }
    }

    pub fn copy_bytes(&mut self, to: Pointer, from: Pointer, bytes: Word, overlap: Overlap) {
        // A new allocation takes the type of what is copied into it.
        for [pointer, other] in [[to, from], [from, to]] {
            if let Some(ty) = self.element_type(other, bytes) {
                self.give_type(pointer, &ty);
            }
        }
        let (to_type, from_type) =
            match (self.element_type(to, bytes), self.element_type(from, bytes)) {
                (Some(to_type), Some(from_type)) => self.common_types(to_type, from_type, bytes),
                (Some(ty), None) | (None, Some(ty)) => (ty.clone(), ty),
                (None, None) => return,
            };
        let count = self.whole_elements(bytes, &to_type);
        let copy_element = |this: &mut Self, index: Word| {
            let to = this.offset(to, index, &to_type);
            let from = this.offset(from, index, &from_type);
            match (&to_type, &from_type) {
                (&Type::Scalar(new), Type::Scalar(_)) => {
                    let word = this.load_at(from, &from_type).scalar();
                    let word = this.reinterpret(word, new);
                    this.store_at(to, &to_type, Datum::Scalar(word));
                }
                _ => this.copy(to, from, &to_type),
            }
        };
        let mut goes_backwards = Word::FALSE;
        if overlap == Overlap::Allowed && !self.objects_of(to).is_disjoint(&self.objects_of(from)) {
            goes_backwards = self.compare(Operation::Gt, to, from);
        }
        let backwards = |this: &mut Self| {
            let last = this.subtract(count, Word::ONE);
            this.for_each_element(count, |this, step| {
                let index = this.subtract(last, step);
                copy_element(this, index);
            });
        };
        self.branch_statements(goes_backwards, backwards, |it| {
            it.for_each_element(count, copy_element)
        });
    }

    /// Returns the types as which two sides of a copy are taken. They are the same, unless both are
    /// scalars of one size.
    fn common_types(&self, to: Type, from: Type, bytes: Word) -> (Type, Type) {
        let structs = &self.program.structs;
        let is_number = |ty: &Type| ty.as_scalar().is_some_and(|it| it != ScalarType::Bool);
        if is_number(&to) && is_number(&from) && structs.bytes(&to) == structs.bytes(&from) {
            return (to, from);
        }
        // One may be the first member of the other.
        let smaller = std::cmp::min_by_key(to, from, |it| (structs.bytes(it), !is_number(it)));
        let ty = self.unit_of(smaller, bytes);
        (ty.clone(), ty)
    }

    /// A part of a structure is taken as elements of its first member's type.
    fn unit_of(&self, ty: Type, bytes: Word) -> Type {
        let structs = &self.program.structs;
        let is_part = bytes.bits().is_some_and(|it| it % structs.bytes(&ty) != 0);
        match structs.members(&ty).first() {
            Some(first) if is_part => self.unit_of(first.ty.element().clone(), bytes),
            _ => ty,
        }
    }

    /// `byte` is a `u8`.
    pub fn fill_bytes(&mut self, to: Pointer, byte: Word, bytes: Word) {
        let Some(ty) = self
            .element_type(to, bytes)
            .map(|it| self.unit_of(it, bytes))
        else {
            return;
        };
        let count = self.whole_elements(bytes, &ty);
        let wide = self.convert(byte, ScalarType::U64);
        let pattern = self.multiply(wide, Word::constant(ScalarType::U64, u64::MAX / 255));
        self.for_each_element(count, |this, index| {
            let element = this.offset(to, index, &ty);
            this.for_each_leaf(&[element], &ty, &|this, pointers, leaf| {
                let value = this.filled(pattern, leaf);
                this.store_at(pointers[0], leaf, value);
            });
        });
    }

    /// Returns one byte of an array of scalars, as a `u8`. Its `number` is a `u64`.
    pub fn byte(&mut self, pointer: Pointer, number: Word) -> Word {
        let ty = self.element_type(pointer, Word::ZERO).unwrap_or(Type::CHAR);
        if ty.as_scalar().is_none() {
            let name = "comparing the bytes of structures or pointers";
            self.report(refusal(self.span(), name, "compare them member by member"));
            return Word::constant(ScalarType::U8, 0);
        }
        let operands = [
            number,
            Word::constant(ScalarType::U64, self.program.structs.bytes(&ty)),
        ];
        let [index, within] =
            [Operation::Div, Operation::Rem].map(|it| self.compute(it, &operands));
        let index = self.convert(index, ScalarType::I64);
        let element = self.offset(pointer, index, &ty);
        let word = self.load_at(element, &ty).scalar();
        let is_single = self.scalar_type(word) == ScalarType::F32;
        let bits = self.reinterpret(
            word,
            if is_single {
                ScalarType::U32
            } else {
                ScalarType::U64
            },
        );
        let shift = self.multiply(within, Word::constant(ScalarType::U64, 8));
        let shifted = self.compute(Operation::Shr, &[bits, shift]);
        self.convert(shifted, ScalarType::U8)
    }

    /// Moves a `void *` by some `bytes`, which must be whole elements.
    pub fn advance(&mut self, pointer: Pointer, bytes: Word) -> Pointer {
        let Some(ty) = self.element_type(pointer, bytes) else {
            return pointer;
        };
        let count = self.whole_elements(bytes, &ty);
        self.offset(pointer, count, &ty)
    }

    fn filled(&mut self, pattern: Word, leaf: &Type) -> Datum {
        if let Type::Scalar(ty) = *leaf {
            return Datum::Scalar(self.reinterpret(pattern, ty));
        }
        if pattern.bits() != Some(0) {
            let name = "filling a pointer with bytes that are not zero";
            self.report(refusal(self.span(), name, "set the pointers to `NULL`"));
        }
        Datum::zero(leaf)
    }

    /// Returns the scalar of the type `to` that has the low bits of `word`.
    fn reinterpret(&mut self, mut word: Word, to: ScalarType) -> Word {
        if self.scalar_type(word) == to {
            return word;
        }
        if self.scalar_type(word).is_float() {
            word = self.compute(Operation::Bitcast, &[word]);
        }
        let bits = match to {
            ScalarType::F32 => self.convert(word, ScalarType::U32),
            ScalarType::F64 => self.convert(word, ScalarType::U64),
            _ => return self.convert(word, to),
        };
        self.compute(Operation::Bitcast, &[bits])
    }

    /// Returns the type of the things that a `void *` points to. It must have only one.
    fn element_type(&mut self, pointer: Pointer, bytes: Word) -> Option<Type> {
        let mut targets = self.targets(pointer.tag);
        if let (Word::ZERO, Some(bytes)) = (pointer.index, bytes.bits()) {
            targets = targets
                .into_iter()
                .map(|it| self.covered_target(it, bytes))
                .collect();
        }
        targets.retain(|&it| *self.type_of(it) != Type::Void);
        let ty = self.type_of(*targets.first()?).clone();
        if !targets.iter().all(|&it| self.is_like(it, &ty)) {
            let name = "copying or filling through a pointer that may have several types";
            self.report(refusal(
                self.span(),
                name,
                "call the function once for each type",
            ));
        }
        Some(ty)
    }

    /// A pointer to a first member stands for its structure, if the bytes are whole structures.
    fn covered_target(&mut self, target: Target, bytes: u64) -> Target {
        let is_first = self.objects.path(target).last() == Some(&0);
        let Some(outer) = self.outer_target(target).filter(|_| is_first) else {
            return target;
        };
        if bytes > 0 && bytes.is_multiple_of(self.program.structs.bytes(self.type_of(outer))) {
            self.covered_target(outer, bytes)
        } else {
            target
        }
    }

    /// Returns how many elements there are in some bytes. There must be none left over.
    fn whole_elements(&mut self, bytes: Word, ty: &Type) -> Word {
        let size = self.program.structs.bytes(ty);
        if let Some(count) = self.exact_quotient(bytes, size) {
            self.check(Check::SIZE, count, Word::index(i64::MAX), "");
            return count;
        }
        let name = format!(
            "copying or filling a part of a `{}`",
            self.program.structs.describe(ty)
        );
        if bytes.bits().is_some() {
            self.report(refusal(
                self.span(),
                &name,
                "give the size of a whole number of elements",
            ));
        }
        let operands = [bytes, Word::constant(ScalarType::U64, size)];
        let rest = self.compute(Operation::Rem, &operands);
        let is_whole = self.compute(Operation::Eq, &[rest, Word::constant(ScalarType::U64, 0)]);
        self.check(
            Check::ASSERT,
            is_whole,
            Word::FALSE,
            &format!("{name} is not supported"),
        );
        let count = self.compute(Operation::Div, &operands);
        self.convert(count, ScalarType::I64)
    }
}
