//! NumPy's `.npy` format: a header that is a Python dictionary, and then the elements.
//!
//! The shape is held against the length of the data before anything is allocated.

use std::io::{self, Read, Write};

use super::files::malformed;
use super::{Wanted, allocate, describe_shape, quote, within};
use crate::base::source::Diagnostic;
use crate::base::value::parse::{from_float, from_integer};
use crate::base::value::{Array, ScalarType};

const MAGIC: &[u8; 6] = b"\x93NUMPY";
const LONGEST_HEADER: u64 = 1 << 20;

/// How one element is stored.
#[derive(Clone, Copy)]
struct Stored {
    /// `None` is a half-precision float.
    ty: Option<ScalarType>,
    big_endian: bool,
}

struct Header {
    stored: Stored,
    /// The first index varies fastest.
    fortran: bool,
    shape: Vec<u64>,
}

/// `input` holds `length` bytes, or claims to.
pub fn read(
    input: &mut dyn Read,
    length: u64,
    wanted: Wanted,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Array, Diagnostic> {
    let mut input = input.take(length);
    let header = Header::parse(&header_text(&mut input)?)?;
    let shape = &header.shape;
    let found = match shape.len() {
        0 => "one number".to_owned(),
        rank => format!("an array of rank {rank} ({})", describe_shape(shape)),
    };
    let promised = shape
        .iter()
        .fold(header.stored.bytes() as u64, |size, &length| {
            size.saturating_mul(length)
        });
    if promised != input.limit() {
        let help = if promised > input.limit() {
            "it may be cut short"
        } else {
            "save one array to a file"
        };
        let message = format!(
            "its header promises {found}, which is not the {} bytes that follow",
            input.limit()
        );
        return Err(malformed(message).help(help));
    }
    // Like `[]`, an empty vector suits any rank.
    if shape.len() != wanted.rank && (shape[..] != [0] || wanted.rank == 0) {
        return Err(wanted.refuse(&found));
    }
    let mut array = allocate::zeros(wanted.element, shape.clone())?;
    let Stored { ty, big_endian } = header.stored;
    if ty == Some(wanted.element) && ty != Some(ScalarType::Bool) && !big_endian && !header.fortran
    {
        input.read_exact(&mut array.bytes).map_err(damaged)?;
    } else {
        header.convert(&mut io::BufReader::new(input), &mut array, warnings)?;
    }
    Ok(array)
}

pub fn damaged(why: io::Error) -> Diagnostic {
    match why.kind() {
        io::ErrorKind::UnexpectedEof => malformed("it is cut short"),
        _ => malformed(format!("it is damaged: {why}")),
    }
}

fn header_text(input: &mut impl Read) -> Result<String, Diagnostic> {
    let mut start = [0; 8];
    if input.read_exact(&mut start).is_err() || !start.starts_with(MAGIC) {
        let help = if start.starts_with(b"PK") {
            "it is an archive: name it `.npz`"
        } else {
            "write it with `numpy.save`"
        };
        return Err(malformed("it does not start as a `.npy` file does").help(help));
    }
    let mut length = [0; 8];
    let width = match start[6] {
        1 => 2,
        2 | 3 => 4,
        version => return Err(malformed(format!("it has the unknown version {version}"))),
    };
    input.read_exact(&mut length[..width]).map_err(damaged)?;
    let length = u64::from_le_bytes(length);
    if length > LONGEST_HEADER {
        return Err(malformed(format!(
            "its header claims to be {length} bytes long"
        )));
    }
    let mut text = vec![0; length as usize];
    input.read_exact(&mut text).map_err(damaged)?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

impl Header {
    fn parse(text: &str) -> Result<Header, Diagnostic> {
        let text: String = text.replace('"', "'").split_whitespace().collect();
        let after = |key: &str| {
            text.split_once(&format!("'{key}':"))
                .map_or("", |(_, rest)| rest)
        };
        let enclosed = |key, open, close| Some(after(key).strip_prefix(open)?.split_once(close)?.0);
        let lacks = |key: &str| malformed(format!("its header has no sound `{key}`"));
        if after("descr").starts_with('[') {
            let problem = Diagnostic::error("unsupported-format", "it holds records");
            return Err(problem.help("save each field as an array of its own"));
        }
        let stored = Stored::parse(enclosed("descr", '\'', '\'').ok_or_else(|| lacks("descr"))?)?;
        let fortran = match after("fortran_order") {
            order if order.starts_with("True") => true,
            order if order.starts_with("False") => false,
            _ => return Err(lacks("fortran_order")),
        };
        // Python 2 wrote `3L`.
        let length = |text: &str| text.trim_end_matches('L').parse().ok();
        let shape = enclosed("shape", '(', ')')
            .and_then(|list| list.split_terminator(',').map(length).collect());
        Ok(Header {
            stored,
            fortran,
            shape: shape.ok_or_else(|| lacks("shape"))?,
        })
    }

    fn convert(
        &self,
        input: &mut impl Read,
        array: &mut Array,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let (element, rank) = (array.element, self.shape.len());
        let fastest_first: Vec<usize> = if self.fortran {
            (0..rank).collect()
        } else {
            (0..rank).rev().collect()
        };
        let (mut index, mut rounded) = (vec![0; rank], 0u64);
        for _ in 0..array.count() {
            let bits = self.stored.read(input).map_err(damaged)?;
            let locate = |problem| {
                if rank == 0 {
                    problem
                } else {
                    within(format!("at {index:?}"), problem)
                }
            };
            let (word, exact) = self.stored.convert(bits, element).map_err(locate)?;
            rounded += u64::from(!exact);
            let position = index
                .iter()
                .zip(&self.shape)
                .fold(0, |position, (index, length)| position * length + index);
            element.write(
                &mut array.bytes[position as usize * element.bytes()..],
                word,
            );
            for &axis in &fastest_first {
                index[axis] += 1;
                if index[axis] < self.shape[axis] {
                    break;
                }
                index[axis] = 0;
            }
        }
        if rounded > 0 {
            let message = format!("`{element}` holds {rounded} of its numbers only after rounding");
            let help = format!(
                "save it with `.astype(\"float{}\")`, or give the parameter the file's type",
                element.bits()
            );
            warnings.push(Diagnostic::warning("numbers-rounded", message).help(help));
        }
        Ok(())
    }
}

/// NumPy's name for a type, without its byte order.
fn type_code(ty: ScalarType) -> String {
    let kind = if ty == ScalarType::Bool {
        "b"
    } else {
        &ty.name()[..1]
    };
    format!("{kind}{}", ty.bytes())
}

impl Stored {
    fn parse(descr: &str) -> Result<Stored, Diagnostic> {
        let code = descr.trim_start_matches(['<', '>', '|', '=']);
        let ty = ScalarType::ALL
            .into_iter()
            .find(|&ty| type_code(ty) == code);
        if ty.is_some() || code == "f2" {
            return Ok(Stored {
                ty,
                big_endian: descr.starts_with('>'),
            });
        }
        let (what, help) = match code.chars().next() {
            Some('c') => ("complex numbers", "save `.real` and `.imag` as two arrays"),
            Some('O') => ("Python objects", "save a rectangular array of numbers"),
            Some('S' | 'U') => (
                "strings",
                "save text with `numpy.frombuffer(text, \"uint8\")`",
            ),
            _ => (
                "elements of another type",
                "convert it with `.astype(\"float64\")` or `.astype(\"int64\")`",
            ),
        };
        Err(Diagnostic::error(
            "unsupported-format",
            format!("it holds {what} ({})", quote(descr)),
        )
        .help(help))
    }

    fn bytes(self) -> usize {
        self.ty.map_or(2, ScalarType::bytes)
    }

    fn read(self, input: &mut impl Read) -> io::Result<u64> {
        let mut bytes = [0; 8];
        input.read_exact(&mut bytes[..self.bytes()])?;
        if self.big_endian {
            bytes[..self.bytes()].reverse();
        }
        Ok(u64::from_le_bytes(bytes))
    }

    /// The word, and whether it is the very same number.
    fn convert(self, bits: u64, to: ScalarType) -> Result<(u64, bool), Diagnostic> {
        let float = |number: f64| {
            from_float(number, to).map(|word| {
                (
                    word,
                    !to.is_float() || number.is_nan() || to.float(word) == number,
                )
            })
        };
        let integer = |number: i128| {
            from_integer(number, to)
                .map(|word| (word, !to.is_float() || to.float(word) as i128 == number))
        };
        match self.ty {
            None => float(half(bits)),
            Some(ScalarType::Bool) => integer((bits != 0).into()),
            Some(ty) if ty.is_float() => float(ty.float(bits)),
            Some(ty) => integer(ty.integer(ty.wrap(bits))),
        }
    }
}

fn half(bits: u64) -> f64 {
    const LEAST: f64 = 1.0 / (1 << 24) as f64;
    let magnitude = match (bits >> 10 & 31, bits & 1023) {
        (31, 0) => f64::INFINITY,
        (31, _) => f64::NAN,
        (0, fraction) => fraction as f64 * LEAST,
        (exponent, fraction) => ((1024 + fraction) << (exponent - 1)) as f64 * LEAST,
    };
    if bits >> 15 == 0 {
        magnitude
    } else {
        -magnitude
    }
}

pub fn write(array: &Array, out: &mut dyn Write) -> io::Result<()> {
    let order = if array.element.bytes() == 1 { '|' } else { '<' };
    let lengths: Vec<String> = array.shape.iter().map(u64::to_string).collect();
    let shape = lengths.join(", ") + if lengths.len() == 1 { "," } else { "" };
    let header = format!(
        "{{'descr': '{order}{}', 'fortran_order': False, 'shape': ({shape}), }}",
        type_code(array.element)
    );
    // The elements start at a multiple of 64 bytes, and 10 come before the header.
    let length = (10 + header.len() + 1).next_multiple_of(64) - 10;
    out.write_all(&[&MAGIC[..], &[1, 0], &(length as u16).to_le_bytes()].concat())?;
    writeln!(out, "{header:0$}", length - 1)?;
    out.write_all(&array.bytes)
}
