//! Checks the lengths of arrays against the dimensions in a signature.
//!
//! The caller checks the arguments, and the callee checks its result. The result of each check then
//! replaces the array's length. Every access depends on that length, so none can overtake the
//! check.

use rustc_hash::FxHashMap;

use super::body::BodyBuilder;
use super::bundle::Bundle;
use super::elaborator::Built;
use super::mono_types::{FIRST_LENGTH, MonoType};
use crate::base::value::Check;
use crate::front::check::{Def, DefKind, Dimension, Target};
use crate::front::syntax::ast::{Expr, ExprKind, Local, Pattern};
use crate::ir::Value;

/// The values of the names that a dimension may use: sizes and scalar parameters.
type Environment = FxHashMap<Local, Value>;

/// The length that a dimension describes.
pub struct Length {
    /// Its position among the IR values of the arguments, or of the result.
    pub position: usize,
    /// The rank of its array.
    rank: usize,
}

impl BodyBuilder<'_, '_> {
    /// `whole` is the type at which the dimension's path starts.
    pub fn find_length(&self, whole: MonoType, dimension: &Dimension) -> Length {
        let array = self.shared.types.value_range(whole, &dimension.path);
        Length {
            position: array.start + FIRST_LENGTH + dimension.axis,
            rank: array.len() - FIRST_LENGTH,
        }
    }

    /// Checks the arguments of a `fn` item, and updates them with the results of the checks.
    /// Returns the values of its sizes.
    pub fn check_arguments(
        &mut self,
        callee: Def,
        arguments: &mut Vec<Bundle>,
    ) -> Built<Vec<Value>> {
        let signature = &self.checked.definitions[callee].signature;
        if signature.dimensions.is_empty() {
            return Ok(Vec::new());
        }
        let mut environment = Environment::default();
        for (position, argument) in arguments.iter().enumerate() {
            if let Some(parameter) = self.parameter_local(callee, position)
                && let Some(value) = argument.single_value()
            {
                environment.insert(parameter, value);
            }
        }

        let mut all = self.tuple_bundle(arguments)?;
        self.check_argument_lengths(callee, &mut all, &mut environment);
        *arguments = all.split(&self.shared.types);

        // The callee takes a length that is a lone name from the scalar parameter of that name. So
        // that parameter must be the result of the check too.
        for (position, argument) in arguments.iter_mut().enumerate() {
            if let Some(parameter) = self.parameter_local(callee, position)
                && let Some(&value) = environment.get(&parameter)
            {
                argument.values[0] = value;
            }
        }
        let sizes = signature.sizes.iter();
        Ok(sizes.map(|size| environment[size]).collect())
    }

    /// Checks each length in the tuple `arguments`. A size takes the first length that it names.
    fn check_argument_lengths(
        &mut self,
        callee: Def,
        arguments: &mut Bundle,
        environment: &mut Environment,
    ) {
        let dimensions = &self.checked.definitions[callee].signature.dimensions;
        // Lone names go first, since a computed dimension may use a size that is bound after it.
        let (lone, computed): (Vec<_>, Vec<_>) = dimensions
            .iter()
            .partition(|dimension| self.checked.lone_name(dimension).is_some());

        // Each check gives its name a new value. A length that is the name's original value is
        // equal to all of those, and needs no check.
        let mut original_values = Environment::default();
        for dimension in lone.into_iter().chain(computed) {
            let found = arguments.values[self.find_length(arguments.ty, dimension).position];
            let name = self.checked.lone_name(dimension);
            if let Some(name) = name {
                let current = *environment.entry(name).or_insert(found);
                let original = *original_values.entry(name).or_insert(current);
                if found == original {
                    continue;
                }
            }
            let array = self.describe_argument(callee, dimension.path[0]);
            let checked = self.check_length(arguments, dimension, environment, &array);
            if let Some(name) = name {
                environment.insert(name, checked);
            }
        }
    }

    /// Returns the local that a parameter binds, or `None` for `_`.
    fn parameter_local(&self, callee: Def, position: usize) -> Option<Local> {
        let DefKind::Function(function) = self.checked.definitions[callee].kind else {
            unreachable!("only functions are called")
        };
        match function.parameters[position].pattern {
            Pattern::Bind(local) => Some(local),
            _ => None,
        }
    }

    fn describe_argument(&self, callee: Def, position: usize) -> String {
        let function = &self.checked.definitions[callee].name;
        match self.parameter_local(callee, position) {
            Some(local) => format!("`{}` in `{function}`", self.checked.locals[local]),
            None => format!("argument {} of `{function}`", position + 1),
        }
    }

    /// Checks the value of the current function or constant, and returns it with checked lengths.
    pub fn check_result(&mut self, mut result: Bundle) -> Bundle {
        let definition = &self.checked.definitions[self.def];
        let dimensions = &definition.signature.result_dimensions;
        if dimensions.is_empty() {
            return result;
        }
        let environment: Environment = self
            .locals
            .iter()
            .filter_map(|(&local, bundle)| Some((local, bundle.single_value()?)))
            .collect();
        let array = match definition.kind {
            DefKind::Function(_) => format!("the result of `{}`", definition.name),
            _ => format!("`{}`", definition.name),
        };
        for dimension in dimensions {
            self.set_origin(self.ast[dimension.size].span);
            self.check_length(&mut result, dimension, &environment, &array);
        }
        result
    }

    /// Checks one length in `whole`, replaces it with the check's result, and returns that. `array`
    /// names the array in the exception's message.
    fn check_length(
        &mut self,
        whole: &mut Bundle,
        dimension: &Dimension,
        environment: &Environment,
        array: &str,
    ) -> Value {
        let length = self.find_length(whole.ty, dimension);
        let found = whole.values[length.position];
        let expected = self.compute_dimension(dimension.size, environment);
        if expected == found {
            return found;
        }
        let note = match length.rank {
            1 => format!("the length of {array}"),
            _ => format!("dimension {} of {array}", dimension.axis),
        };
        let checked = self.check(Check::SHAPE, expected, found, Some(note));
        whole.values[length.position] = checked;
        checked
    }

    fn compute_dimension(&mut self, size: Expr, environment: &Environment) -> Value {
        if let ExprKind::Binary(operation, left, right) = self.ast[size].kind {
            let left = self.compute_dimension(left, environment);
            let right = self.compute_dimension(right, environment);
            return self.builder.compute(operation, &[left, right]);
        }
        match self.checked.targets.get(&size) {
            Some(Target::Local(local)) => environment[local],
            _ => self.builder.index(self.known_size(size)),
        }
    }
}
