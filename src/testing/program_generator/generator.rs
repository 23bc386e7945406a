//! The generator's state, and the helpers that all its grammar rules share.
//!
//! Each rule is a method that makes some choices and returns source text. The order of the choices
//! decides which program a seed gives, so reordering two calls changes every later choice.

use super::choices::Choices;
use super::scope::{ArrayVariable, ScalarVariable, Scope};
use crate::base::value::ScalarType::{self, *};

pub struct Generator {
    pub choices: Choices,
    pub scope: Scope,
    /// The text of the functions that have been defined so far.
    pub functions: String,
    /// About how many more constructs may be made. Without fuel, the rules stop recursing.
    pub fuel: usize,
    /// Whether this program may leave out a guard, and so raise an exception.
    may_raise: bool,
    /// Whether this program has calls of `print`, which keep many passes from changing it.
    pub prints: bool,
    names_used: usize,
}

impl Generator {
    pub fn new(mut choices: Choices) -> Generator {
        let fuel = 10 + choices.below(45);
        let may_raise = choices.one_in(6);
        let prints = choices.one_in(3);
        Generator {
            choices,
            prints,
            scope: Scope::default(),
            functions: String::new(),
            fuel,
            may_raise,
            names_used: 0,
        }
    }

    pub fn new_name(&mut self, prefix: &str) -> String {
        self.names_used += 1;
        format!("{prefix}{}", self.names_used)
    }

    /// Brings a new scalar into scope, and returns its name.
    pub fn declare_scalar(&mut self, ty: ScalarType) -> String {
        let name = self.new_name("v");
        self.scope.scalars.push(ScalarVariable::new(&name, ty));
        name
    }

    /// Runs `build`, and then takes the names that it declared out of scope again.
    pub fn scoped<T>(&mut self, build: impl FnOnce(&mut Generator) -> T) -> T {
        let outer = self.scope.clone();
        let built = build(self);
        self.scope = outer;
        built
    }

    /// Takes the fuel for one more construct. Returns false if there is none left.
    pub fn take_fuel(&mut self) -> bool {
        let has_fuel = self.fuel > 0;
        self.fuel = self.fuel.saturating_sub(1);
        has_fuel
    }

    /// Chooses whether to leave out the guard that would keep an operation from raising.
    pub fn omits_guard(&mut self) -> bool {
        self.may_raise && self.choices.one_in(5)
    }

    pub fn pick_scalar_type(&mut self) -> ScalarType {
        self.choices.pick(&[
            I64, I64, I64, I64, I64, I32, I32, F64, F64, Bool, U8, I8, I16, U16, U32, U64, F32,
        ])
    }

    pub fn pick_integer_type(&mut self) -> ScalarType {
        self.choices.pick(&[I64, I64, I32, U8, I8, U64, U32, I16])
    }

    /// Picks an array in scope that passes `test`, if there is one.
    ///
    /// Half of the time only the oldest and the newest are considered, so that many accesses go to
    /// the same array and depend on each other.
    pub fn pick_array(&mut self, test: impl Fn(&ArrayVariable) -> bool) -> Option<ArrayVariable> {
        let mut candidates: Vec<_> = self.scope.arrays.iter().filter(|it| test(it)).collect();
        let oldest = *candidates.first()?;
        let newest = *candidates.last()?;
        if self.fuel.is_multiple_of(2) {
            candidates = vec![oldest, newest];
        }
        Some(self.choices.pick(&candidates).clone())
    }

    pub fn pick_any_array(&mut self) -> Option<ArrayVariable> {
        self.pick_array(|_| true)
    }
}
