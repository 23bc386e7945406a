//! Infers whether a table's decimal mark is a point or a comma, and respells its numbers to match.
//!
//! `1.5` and `1,234.5` are numbers only with a decimal point, and `1,5` and `1.234,5` only with a
//! decimal comma. The first such cell decides for the table, and without one the mark is a point.
//! `1,234` is a number either way. It is read as a fraction if the mark is a comma, and as a
//! thousand only if a cell like `1,234.5` shows that the table groups its digits.

use std::borrow::Cow;

use crate::base::source::{Diagnostic, quote};
use crate::base::value::ScalarType;
use crate::base::value::parse::parse_scalar;

/// Characters that can only separate thousands: no-break and thin spaces, and apostrophes. A plain
/// space is not among them, since it could also separate two numbers.
const GROUP_SEPARATORS: [char; 5] = ['\u{a0}', '\u{2009}', '\u{202f}', '\'', '\u{2019}'];

const SIGNS: [char; 3] = ['-', '+', '\u{2212}'];

#[derive(Clone, Copy, PartialEq, Eq)]
enum DecimalMark {
    Point,
    Comma,
}

impl DecimalMark {
    fn character(self) -> char {
        match self {
            DecimalMark::Point => '.',
            DecimalMark::Comma => ',',
        }
    }

    /// Returns the other mark, which may separate thousands where this one is the decimal mark.
    fn other_character(self) -> char {
        match self {
            DecimalMark::Point => ',',
            DecimalMark::Comma => '.',
        }
    }

    /// Returns `cell` with a decimal point and no grouping, if it is a number with this mark.
    fn normalize(self, cell: &str) -> Option<String> {
        let separates_groups = |c| c == self.other_character() || GROUP_SEPARATORS.contains(&c);
        let (whole, fraction) = cell.split_at(cell.find(self.character()).unwrap_or(cell.len()));
        let groups = whole.trim_start_matches(SIGNS).split(separates_groups);
        let is_badly_grouped = whole.contains(separates_groups) && !are_thousands(groups);
        if is_badly_grouped || fraction.contains(separates_groups) {
            return None;
        }
        let mut number = whole.replace(separates_groups, "");
        number += &fraction.replacen(self.character(), ".", 1);
        parse_scalar(&number, ScalarType::F64)
            .is_ok()
            .then_some(number)
    }
}

/// Returns whether the groups are one to three digits with no leading zero, and then three each.
fn are_thousands<'a>(mut groups: impl Iterator<Item = &'a str>) -> bool {
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let first = groups.next().unwrap_or_default();
    (1..=3).contains(&first.len())
        && is_digits(first)
        && !first.starts_with('0')
        && groups.all(|group| group.len() == 3 && is_digits(group))
}

#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub line: usize,
    pub text: &'a str,
}

/// How the numbers of one table are written.
pub struct Notation<'a> {
    mark: DecimalMark,
    /// The first cell that is a number with only one of the marks, and so decided `mark`.
    evidence: Option<Cell<'a>>,
    /// Whether some cell proves that the other mark separates thousands.
    groups_thousands: bool,
}

impl<'a> Notation<'a> {
    pub fn infer(cells: impl Iterator<Item = Cell<'a>>) -> Notation<'a> {
        let mut notation = Notation {
            mark: DecimalMark::Point,
            evidence: None,
            groups_thousands: false,
        };
        for cell in cells.filter(|cell| cell.text.contains(['.', ','])) {
            // Once the mark is known, only a cell that has the other one can add anything.
            if notation.is_known() && !notation.has_other_mark(cell.text) {
                continue;
            }
            let Some(mark) = only_possible_mark(cell.text) else {
                continue;
            };
            if !notation.is_known() {
                notation.mark = mark;
                notation.evidence = Some(cell);
            }
            if mark == notation.mark && notation.has_other_mark(cell.text) {
                notation.groups_thousands = true;
                break;
            }
        }
        notation
    }

    /// Returns whether some cell has decided the decimal mark.
    pub fn is_known(&self) -> bool {
        self.evidence.is_some()
    }

    fn has_other_mark(&self, cell: &str) -> bool {
        cell.contains(self.mark.other_character())
    }

    /// Returns `cell` as [`parse_scalar`] expects it. A cell that is no number with either mark is
    /// returned unchanged, for the parser to report.
    pub fn normalize(&self, cell: &'a str) -> Result<Cow<'a, str>, Diagnostic> {
        let has_other_mark = self.has_other_mark(cell);
        if self.mark == DecimalMark::Point && !has_other_mark && !cell.contains(GROUP_SEPARATORS) {
            return Ok(cell.into());
        }
        let message = match (self.mark.normalize(cell), self.evidence) {
            (Some(number), _) if !has_other_mark || self.groups_thousands => {
                return Ok(number.into());
            }
            (None, _) if !has_other_mark || !is_numeral(cell) => return Ok(cell.into()),
            (None, Some(evidence)) => format!(
                "{} has another decimal mark than {} on line {}",
                quote(cell),
                quote(evidence.text),
                evidence.line
            ),
            _ => format!(
                "{} could have a decimal mark, or a mark between thousands",
                quote(cell)
            ),
        };
        let help = "save the numbers with decimal points, and with nothing between thousands";
        Err(Diagnostic::error("ambiguous-table", message).help(help))
    }
}

/// Returns whether the cell is a number with either decimal mark.
pub fn is_numeral(cell: &str) -> bool {
    cell.parse::<f64>().is_ok()
        || DecimalMark::Point.normalize(cell).is_some()
        || DecimalMark::Comma.normalize(cell).is_some()
}

/// Returns the decimal mark of a cell that is a number with one mark but not with the other.
fn only_possible_mark(cell: &str) -> Option<DecimalMark> {
    match (
        DecimalMark::Point.normalize(cell),
        DecimalMark::Comma.normalize(cell),
    ) {
        (Some(_), None) => Some(DecimalMark::Point),
        (None, Some(_)) => Some(DecimalMark::Comma),
        _ => None,
    }
}
