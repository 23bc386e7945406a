//! Reads and writes the trace of a packet network: a CSV file with a row for each packet.
//!
//! ```text
//! cycle,source,destination,flits
//! 120,0,5,2
//! ```

use std::io::{self, Write};
use std::path::Path;

use super::compression::read_unpacked;
use super::message::in_file;
use super::read_file::parse_text;
use super::table::{Field, read_records};
use super::write_text::into_io_error;
use crate::base::source::Diagnostic;
use crate::base::value::ScalarType::{U32, U64};
use crate::machine::network::TracedPacket;

const FIELDS: [Field; 4] = [
    Field::new("cycle", U64),
    Field::new("source", U32),
    Field::new("destination", U32),
    Field::new("flits", U32),
];

/// Calls `accept` with the packet of each row. Every error names the file, and the line if it is
/// about one. That holds for the errors of `accept` too.
pub fn read_trace(
    path: &Path,
    mut accept: impl FnMut(TracedPacket) -> Result<(), Diagnostic>,
) -> Result<(), Diagnostic> {
    let accept_row = |[cycle, source, destination, flits]: [u64; 4]| {
        accept(TracedPacket {
            cycle,
            source: source as u32,
            destination: destination as u32,
            flits: flits as u32,
        })
    };
    read_unpacked(path)
        .and_then(|bytes| parse_text(bytes, |text| read_records(&text, FIELDS, accept_row)))
        .map_err(|problem| in_file(path, problem))
}

/// Writes a trace piece by piece.
pub struct TraceWriter<W: Write> {
    csv: csv::Writer<W>,
}

impl<W: Write> TraceWriter<W> {
    /// Writes the heading.
    pub fn begin(out: W) -> io::Result<TraceWriter<W>> {
        let mut csv = csv::Writer::from_writer(out);
        let names = FIELDS.map(|field| field.name);
        csv.write_record(names).map_err(into_io_error)?;
        Ok(TraceWriter { csv })
    }

    pub fn write(&mut self, packets: &[TracedPacket]) -> io::Result<()> {
        for packet in packets {
            let row = (
                packet.cycle,
                packet.source,
                packet.destination,
                packet.flits,
            );
            self.csv.serialize(row).map_err(into_io_error)?;
        }
        Ok(())
    }

    pub fn end(mut self) -> io::Result<()> {
        self.csv.flush()
    }
}
