//! Arithmetic on words. What is constant is worked out at once, so that a plain variable or an
//! access through a known pointer leaves no trace of tags and indices in the IR.

use super::lowerer::Lowerer;
use super::words::Word;
use crate::base::value::Operation::{self, *};
use crate::base::value::{Check, Scalar, ScalarType};
use crate::front::c::tree::fold;
use crate::ir::{self, Op};

impl Lowerer<'_> {
    pub fn compute(&mut self, operation: Operation, operands: &[Word]) -> Word {
        let as_constant = |&word: &Word| {
            let ty = self.scalar_type(word);
            word.bits().map(|word| Scalar { ty, word })
        };
        let constants: Option<Vec<Scalar>> = operands.iter().map(as_constant).collect();
        if let Some(result) = constants.and_then(|it| fold(operation, &it)) {
            return Word::Constant(result);
        }
        if let Some(simpler) = self.simplify(operation, operands) {
            return simpler;
        }
        let values = self.values(operands);
        let frame = self.frame();
        let result = frame.builder.compute(operation, &values);
        frame
            .definitions
            .insert(result, (operation, operands.to_vec()));
        Word::Computed(result)
    }

    /// Returns the operation that has made a word, and its operands.
    pub fn definition(&self, word: Word) -> Option<(Operation, &[Word])> {
        let (operation, operands) = self.current().definitions.get(&word.computed()?)?;
        Some((*operation, operands))
    }

    fn simplify(&mut self, operation: Operation, operands: &[Word]) -> Option<Word> {
        let ty = self.scalar_type(operands[0]);
        if ty.is_float() {
            return None;
        }
        let number = |position: usize| operands.get(position).and_then(|it| it.as_integer());
        let is_bool = ty == ScalarType::Bool;
        match (operation, number(0), number(1)) {
            (Add | Sub | Or, _, Some(0)) | (Mul | Div, _, Some(1)) => Some(operands[0]),
            (Add | Or, Some(0), _) | (Mul, Some(1), _) => Some(operands[1]),
            (Mul | And, Some(0), _) | (Mul | And, _, Some(0)) | (Rem, _, Some(1)) => {
                Some(Word::constant(ty, 0))
            }
            (And, Some(1), _) if is_bool => Some(operands[1]),
            (And, _, Some(1)) | (Ne, _, Some(0)) if is_bool => Some(operands[0]),
            (Or, Some(1), _) | (Or, _, Some(1)) if is_bool => Some(Word::TRUE),
            (Eq, ..) if operands[0] == operands[1] => Some(Word::TRUE),
            // C's comparisons give an `int`, which a condition then compares with 0.
            (Ne, _, Some(0)) => match self.definition(operands[0])? {
                (Convert(_), &[truth]) if self.scalar_type(truth) == ScalarType::Bool => {
                    Some(truth)
                }
                _ => None,
            },
            (Not, ..) => match self.definition(operands[0])? {
                (Not, &[original]) => Some(original),
                (comparison, &[a, b]) if is_bool && !self.scalar_type(a).is_float() => {
                    Some(self.compute(opposite(comparison)?, &[a, b]))
                }
                _ => None,
            },
            (Convert(to), ..) if to == ty => Some(operands[0]),
            // A 64-bit integer has the word of any integer that it is converted from.
            (Convert(to), ..) if to.is_integer() && ty.bits() == 64 => {
                match self.definition(operands[0])? {
                    (Convert(_), &[original]) if !self.scalar_type(original).is_float() => {
                        Some(self.convert(original, to))
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// Converts as C does, so any value but zero is a true `bool`.
    pub fn convert(&mut self, word: Word, to: ScalarType) -> Word {
        let from = self.scalar_type(word);
        if from == to {
            word
        } else if to == ScalarType::Bool {
            self.compute(Ne, &[word, Word::constant(from, 0)])
        } else {
            self.compute(Convert(to), &[word])
        }
    }

    pub fn add(&mut self, a: Word, b: Word) -> Word {
        self.compute(Add, &[a, b])
    }

    pub fn subtract(&mut self, a: Word, b: Word) -> Word {
        self.compute(Sub, &[a, b])
    }

    pub fn multiply(&mut self, a: Word, b: Word) -> Word {
        self.compute(Mul, &[a, b])
    }

    pub fn both(&mut self, a: Word, b: Word) -> Word {
        self.compute(And, &[a, b])
    }

    pub fn either(&mut self, a: Word, b: Word) -> Word {
        self.compute(Or, &[a, b])
    }

    pub fn not(&mut self, truth: Word) -> Word {
        self.compute(Not, &[truth])
    }

    /// Returns whether `0 <= index < length`.
    pub fn is_below(&mut self, index: Word, length: Word) -> Word {
        let is_natural = self.compute(Ge, &[index, Word::ZERO]);
        let is_less = self.compute(Lt, &[index, length]);
        self.both(is_natural, is_less)
    }

    pub fn select(&mut self, condition: Word, if_true: Word, if_false: Word) -> Word {
        if let Some(simple) = self.select_simply(condition, if_true, if_false) {
            return simple;
        }
        let shapes = [self.shape(if_true), self.shape(if_false)];
        let shape = self.join(shapes[0], shapes[1]);
        let values = self.values(&[condition, if_true, if_false]);
        let result = self.builder().select(values[0], values[1], values[2]);
        self.word_of(result, shape)
    }

    /// Returns a selection that needs no `select`.
    pub fn select_simply(
        &mut self,
        condition: Word,
        if_true: Word,
        if_false: Word,
    ) -> Option<Word> {
        match (condition, if_true, if_false) {
            (Word::TRUE, ..) => Some(if_true),
            (Word::FALSE, ..) => Some(if_false),
            _ if if_true == if_false => Some(if_true),
            (_, _, Word::FALSE) if if_true == Word::TRUE || if_true == condition => Some(condition),
            (_, Word::FALSE, Word::TRUE) => Some(self.not(condition)),
            _ => None,
        }
    }

    /// Adds a check, unless it must pass, and returns its result. The `note` goes into its message.
    pub fn check(&mut self, check: Check, value: Word, limit: Word, note: &str) -> Word {
        if let (Some(word), Some(limit)) = (value.bits(), limit.bits())
            && check.test.holds(word, limit)
        {
            return value;
        }
        let ty = ir::Type::Scalar(self.scalar_type(value));
        let args = self.values(&[value, limit]);
        let note = Some(note)
            .filter(|it| !it.is_empty())
            .map(|it| self.note(it));
        let builder = self.builder();
        builder.origin.note = note;
        let result = builder.simple(Op::Check(check), &args, ty);
        builder.origin.note = None;
        Word::Computed(result)
    }

    /// Returns `bytes / size` as an `i64`, if the form of `bytes` shows that `size` divides it. So
    /// the length of `malloc(n * sizeof *p)` is `n`, which the optimiser can relate to a loop.
    pub fn exact_quotient(&mut self, bytes: Word, size: u64) -> Option<Word> {
        const MOST_LEVELS: u32 = 6;
        self.quotient_within(bytes, size as i64, MOST_LEVELS)
    }

    /// It looks through this many `levels` of operations.
    fn quotient_within(&mut self, bytes: Word, size: i64, levels: u32) -> Option<Word> {
        // A term of a sum may be negative, though its type is unsigned.
        if let Some(constant) = bytes.bits().map(|it| it as i64) {
            return (constant % size == 0).then(|| Word::index(constant / size));
        }
        let definition = self.definition(bytes).filter(|_| levels > 0);
        let definition = definition.map(|(operation, operands)| (operation, operands.to_vec()));
        let mut divide = |word: Word, size: i64| self.quotient_within(word, size, levels - 1);
        match definition
            .as_ref()
            .map(|(operation, operands)| (*operation, &operands[..]))
        {
            Some((Mul, &[a, b])) => {
                let factors = match divide(b, size) {
                    Some(quotient) => [divide(a, 1)?, quotient],
                    None => [divide(b, 1)?, divide(a, size)?],
                };
                Some(self.compute(Mul, &factors))
            }
            Some((operation @ (Add | Sub), &[a, b])) => {
                let quotients = [divide(a, size)?, divide(b, size)?];
                Some(self.compute(operation, &quotients))
            }
            _ => (size == 1).then(|| self.convert(bytes, ScalarType::I64)),
        }
    }
}

/// Returns the comparison of integers that holds just when this one does not.
fn opposite(comparison: Operation) -> Option<Operation> {
    let pairs = [(Eq, Ne), (Lt, Ge), (Gt, Le)];
    let mut both_ways = pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
    both_ways.find_map(|(own, other)| (own == comparison).then_some(other))
}
