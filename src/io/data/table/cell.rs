//! What a cell holds, and whether a point or a comma is the decimal mark.
//!
//! `1,234` is read only if another number of the table shows what its comma means.

use std::borrow::Cow;

use crate::base::source::Diagnostic;
use crate::base::value::ScalarType;
use crate::base::value::parse::parse_scalar;
use crate::io::data::quote;

/// These can only stand between thousands. A plain space could also stand between two numbers.
const GAPS: [char; 5] = ['\u{a0}', '\u{2009}', '\u{202f}', '\'', '\u{2019}'];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Point,
    Comma,
}

impl Mark {
    /// The decimal mark, and the one that then stands between thousands.
    fn characters(self) -> (char, char) {
        if self == Mark::Point {
            ('.', ',')
        } else {
            (',', '.')
        }
    }

    /// `cell` with a decimal point and no groups, if it is a number under this mark.
    fn respell(self, cell: &str) -> Option<String> {
        let (decimal, thousands) = self.characters();
        let is_between = |c| c == thousands || GAPS.contains(&c);
        let (whole, fraction) = cell.split_at(cell.find(decimal).unwrap_or(cell.len()));
        let mut groups = whole
            .trim_start_matches(['-', '+', '\u{2212}'])
            .split(is_between);
        let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
        let leads = |group: &str| {
            (1..=3).contains(&group.len()) && is_digits(group) && !group.starts_with('0')
        };
        let is_grouped = groups.next().is_some_and(leads)
            && groups.all(|group| group.len() == 3 && is_digits(group));
        if (whole.contains(is_between) && !is_grouped) || fraction.contains(is_between) {
            return None;
        }
        let plain = whole.replace(is_between, "") + &fraction.replacen(decimal, ".", 1);
        parse_scalar(&plain, ScalarType::F64)
            .is_ok()
            .then_some(plain)
    }
}

pub fn is_number(cell: &str) -> bool {
    cell.parse::<f64>().is_ok()
        || ["true", "false"]
            .iter()
            .any(|word| cell.eq_ignore_ascii_case(word))
        || [Mark::Point, Mark::Comma]
            .iter()
            .any(|mark| mark.respell(cell).is_some())
}

/// `#N/A`, `#DIV/0!` and their kin in other languages.
pub fn is_spreadsheet_error(cell: &str) -> bool {
    let is_shouted =
        cell.starts_with('#') && !cell.contains(|c: char| c.is_lowercase() || c == ' ');
    is_shouted
        && (cell.ends_with(['!', '?']) || ["#N/A", "#N/D", "#N/B", "#NV", "#NA"].contains(&cell))
}

pub fn is_missing(cell: &str) -> bool {
    is_spreadsheet_error(cell)
        || ["na", "n/a", "null", "none", "missing", "?"]
            .iter()
            .any(|word| cell.eq_ignore_ascii_case(word))
}

/// `2o`, `$5`, `3 kg` and `-` stand for numbers, and are no headings.
pub fn resembles_number(cell: &str) -> bool {
    let is_filler = cell.chars().all(|c| "-\u{2013}\u{2014}.#".contains(c));
    is_number(cell)
        || is_filler
        || cell
            .chars()
            .find(|c| c.is_alphanumeric())
            .is_some_and(char::is_numeric)
}

/// What the numbers of a table show about their marks.
#[derive(Default)]
pub struct Notation<'a> {
    /// The first cell that only one mark explains, with its line.
    witness: Option<(Mark, usize, &'a str)>,
    /// Such a cell also has the other mark between thousands.
    groups_thousands: bool,
}

impl<'a> Notation<'a> {
    pub fn survey(cells: impl Iterator<Item = (usize, &'a str)>) -> Notation<'a> {
        let mut notation = Notation::default();
        for (line, cell) in cells.filter(|(_, cell)| cell.contains(['.', ','])) {
            // Once the mark is known, only a cell with the other one has more to tell.
            if notation
                .witness
                .is_some_and(|(mark, ..)| !cell.contains(mark.characters().1))
            {
                continue;
            }
            let mark = match (Mark::Point.respell(cell), Mark::Comma.respell(cell)) {
                (Some(_), None) => Mark::Point,
                (None, Some(_)) => Mark::Comma,
                _ => continue,
            };
            if notation.witness.get_or_insert((mark, line, cell)).0 == mark
                && cell.contains(mark.characters().1)
            {
                notation.groups_thousands = true;
                break;
            }
        }
        notation
    }

    pub fn is_known(&self) -> bool {
        self.witness.is_some()
    }

    /// `cell` as the command line would spell it. What is no number comes back as it is.
    pub fn plain(&self, cell: &'a str) -> Result<Cow<'a, str>, Diagnostic> {
        let mark = self.witness.map_or(Mark::Point, |(mark, ..)| mark);
        let has_other_mark = cell.contains(mark.characters().1);
        if mark == Mark::Point && !has_other_mark && !cell.contains(GAPS) {
            return Ok(cell.into());
        }
        let shown = || quote(cell);
        let message = match (mark.respell(cell), self.witness) {
            (Some(plain), _) if !has_other_mark || self.groups_thousands => return Ok(plain.into()),
            (None, _) if !has_other_mark || !is_number(cell) => return Ok(cell.into()),
            (None, Some((_, line, other))) => {
                format!(
                    "{} has another decimal mark than {} on line {line}",
                    shown(),
                    quote(other)
                )
            }
            _ => format!(
                "{} could have a decimal mark, or a mark between thousands",
                shown()
            ),
        };
        let help = "save the numbers with decimal points, and with nothing between thousands";
        Err(Diagnostic::error("ambiguous-table", message).help(help))
    }
}
