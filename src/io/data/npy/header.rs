//! The header of a `.npy` file.
//!
//! It consists of a magic string, two bytes of version, the length of a text, and that text. The
//! text is a Python dictionary such as `{'descr': '<f8', 'fortran_order': False, 'shape': (3,), }`.
//! NumPy always writes the same three keys, so each is found by searching and nothing is evaluated.

use std::io::{self, Read, Write};

use super::dtype::{self, Dtype};
use crate::base::source::Diagnostic;
use crate::base::value::ScalarType;
use crate::io::data::message::{malformed, unsupported};

const MAGIC: &[u8; 6] = b"\x93NUMPY";
const ZIP_MAGIC: &[u8] = b"PK";
const MAX_TEXT_BYTES: u64 = 1 << 20;

/// NumPy pads the text, so that the elements start at a multiple of this many bytes.
const ALIGNMENT: usize = 64;

pub struct Header {
    pub dtype: Dtype,
    pub order: Order,
    pub shape: Vec<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// C order: the last index varies fastest.
    RowMajor,
    /// Fortran order: the first index varies fastest.
    ColumnMajor,
}

impl Header {
    /// Reads the header, and leaves `input` at the first element.
    pub fn read(input: &mut impl Read) -> Result<Header, Diagnostic> {
        Header::parse(&read_text(input)?)
    }

    fn parse(text: &str) -> Result<Header, Diagnostic> {
        // One kind of quote and no spaces, so that a key has only one spelling.
        let text: String = text.replace('"', "'").split_whitespace().collect();
        let after_key = |key: &str| {
            text.split_once(&format!("'{key}':"))
                .map_or("", |(_, rest)| rest)
        };
        let bad_key = |key: &str| malformed(format!("its header has no sound `{key}`"));

        let descr = after_key("descr");
        if descr.starts_with('[') {
            let problem = unsupported("it holds records");
            return Err(problem.help("save each field as an array of its own"));
        }
        let descr = enclosed(descr, '\'', '\'').ok_or_else(|| bad_key("descr"))?;
        let dtype = Dtype::parse(descr)?;
        let order = match after_key("fortran_order") {
            value if value.starts_with("True") => Order::ColumnMajor,
            value if value.starts_with("False") => Order::RowMajor,
            _ => return Err(bad_key("fortran_order")),
        };
        let shape = parse_shape(after_key("shape")).ok_or_else(|| bad_key("shape"))?;
        Ok(Header {
            dtype,
            order,
            shape,
        })
    }
}

/// Reads a whole `.npy` file that holds one short ASCII string, as bytes or as UTF-32.
pub fn read_string(input: &mut impl Read) -> Option<String> {
    const MAX_STRING_BYTES: u64 = 64;
    let header = read_text(input).ok()?;
    if !["'|S", "'<U", "'>U"].iter().any(|it| header.contains(it)) {
        return None;
    }
    let mut text = String::new();
    input
        .take(MAX_STRING_BYTES)
        .read_to_string(&mut text)
        .ok()?;
    Some(text.replace('\0', ""))
}

fn read_text(input: &mut impl Read) -> Result<String, Diagnostic> {
    let mut magic_and_version = [0; MAGIC.len() + 2];
    if input.read_exact(&mut magic_and_version).is_err() || !magic_and_version.starts_with(MAGIC) {
        let help = if magic_and_version.starts_with(ZIP_MAGIC) {
            "it is an archive: name it `.npz`"
        } else {
            "write it with `numpy.save`"
        };
        return Err(malformed("it does not start as a `.npy` file does").help(help));
    }

    let [.., major_version, _minor_version] = magic_and_version;
    let length_bytes = match major_version {
        1 => 2,
        2 | 3 => 4,
        other => return Err(malformed(format!("it has the unknown version {other}"))),
    };
    let mut length = [0; 8];
    input
        .read_exact(&mut length[..length_bytes])
        .map_err(damaged)?;
    let length = u64::from_le_bytes(length);
    if length > MAX_TEXT_BYTES {
        return Err(malformed(format!(
            "its header claims to be {length} bytes long"
        )));
    }

    let mut text = vec![0; length as usize];
    input.read_exact(&mut text).map_err(damaged)?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

/// Returns what stands between `open`, at the start of `text`, and the next `close`.
fn enclosed(text: &str, open: char, close: char) -> Option<&str> {
    let (inside, _) = text.strip_prefix(open)?.split_once(close)?;
    Some(inside)
}

/// Parses the tuple at the start of `text`. Python 2 wrote its lengths as in `3L`.
fn parse_shape(text: &str) -> Option<Vec<u64>> {
    enclosed(text, '(', ')')?
        .split_terminator(',')
        .map(|length| length.trim_end_matches('L').parse().ok())
        .collect()
}

/// Returns the error for a failure to read from a `.npy` file, or from an archive's member.
pub fn damaged(why: io::Error) -> Diagnostic {
    match why.kind() {
        io::ErrorKind::UnexpectedEof => malformed("it is cut short"),
        _ => malformed(format!("it is damaged: {why}")),
    }
}

/// Writes a header of version 1.0, for little-endian elements in C order.
pub fn write(element: ScalarType, shape: &[u64], out: &mut dyn Write) -> io::Result<()> {
    const VERSION: [u8; 2] = [1, 0];
    const BYTES_BEFORE_TEXT: usize = MAGIC.len() + VERSION.len() + size_of::<u16>();

    let lengths: Vec<String> = shape.iter().map(u64::to_string).collect();
    let shape = match &lengths[..] {
        [only] => format!("({only},)"),
        lengths => format!("({})", lengths.join(", ")),
    };
    let descr = dtype::descr(element);
    let text = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}");

    // The text is padded with spaces, and ends with a newline.
    let header_bytes = (BYTES_BEFORE_TEXT + text.len() + 1).next_multiple_of(ALIGNMENT);
    let text_bytes = header_bytes - BYTES_BEFORE_TEXT;
    out.write_all(&[&MAGIC[..], &VERSION, &(text_bytes as u16).to_le_bytes()].concat())?;
    writeln!(out, "{text:width$}", width = text_bytes - 1)
}
