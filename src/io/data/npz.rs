//! NumPy's `.npz` format: a zip archive of `.npy` files.
//!
//! A member is inflated straight into its array, and never past the size that its header and the archive agree on.

use std::io::{self, Read, Write};

use flate2::bufread::DeflateDecoder;
use flate2::write::DeflateEncoder;
use rawzip::{
    CompressionMethod, ZipArchive, ZipArchiveEntryWayfinder, ZipArchiveWriter, ZipSliceArchive,
};

use super::files::{malformed, no_such_part};
use super::{Wanted, npy, offer, quote, within};
use crate::base::source::Diagnostic;
use crate::base::value::Array;

/// Deflate cannot make more of one byte.
const GREATEST_SWELLING: u64 = 1032;

struct Member {
    name: String,
    method: CompressionMethod,
    place: ZipArchiveEntryWayfinder,
}

pub struct Archive {
    zip: ZipSliceArchive<Vec<u8>>,
    members: Vec<Member>,
}

fn unsound(why: rawzip::Error) -> Diagnostic {
    malformed(format!(
        "it is not a sound zip archive, as a `.npz` file is: {why}"
    ))
}

impl Archive {
    pub fn parse(bytes: Vec<u8>) -> Result<Archive, Diagnostic> {
        let zip = ZipArchive::from_slice(bytes).map_err(unsound)?;
        let mut members = Vec::new();
        for entry in zip.entries() {
            let entry = entry.map_err(unsound)?;
            let path = String::from_utf8_lossy(entry.file_path().as_ref()).into_owned();
            if let Some(name) = path
                .strip_suffix(".npy")
                .filter(|name| !name.starts_with("__MACOSX/"))
            {
                members.push(Member {
                    name: name.to_owned(),
                    method: entry.compression_method(),
                    place: entry.wayfinder(),
                });
            }
        }
        Ok(Archive { zip, members })
    }

    pub fn names(&self) -> Vec<&str> {
        self.members
            .iter()
            .map(|member| member.name.as_str())
            .collect()
    }

    /// An only member needs no name.
    pub fn read(
        &self,
        name: Option<&str>,
        wanted: Wanted,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Array, Diagnostic> {
        let member = match (name, &self.members[..]) {
            (None, [only]) => Ok(only),
            (None, members) => Err(Diagnostic::error(
                "unknown-member",
                format!("it holds {} arrays", members.len()),
            )
            .help("pick one with `:NAME` after the file, or give the file to `--args`")),
            (Some(name), members) => {
                let is_meant = |member: &&Member| {
                    member.name == name || Some(&*member.name) == name.strip_suffix(".npy")
                };
                members
                    .iter()
                    .rfind(is_meant)
                    .ok_or_else(|| no_such_part(name))
            }
        };
        let member = member.map_err(|problem| {
            offer(
                problem,
                name.unwrap_or_default(),
                "its members",
                &self.names(),
            )
        })?;
        self.inflate(member, wanted, warnings)
            .map_err(|problem| within(format!("member {}", quote(&member.name)), problem))
    }

    fn inflate(
        &self,
        member: &Member,
        wanted: Wanted,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Array, Diagnostic> {
        let entry = self.zip.get_entry(member.place).map_err(unsound)?;
        let (packed, length) = (entry.data(), member.place.uncompressed_size_hint());
        if length / GREATEST_SWELLING > packed.len() as u64 {
            return Err(malformed(format!(
                "its {} bytes cannot hold the {length} that it claims",
                packed.len()
            )));
        }
        let unpacked: Box<dyn Read> = match member.method {
            CompressionMethod::STORE => Box::new(packed),
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(packed)),
            method => {
                let problem = Diagnostic::error(
                    "unsupported-format",
                    format!("it is compressed by method {method}"),
                );
                return Err(problem.help("write it with `numpy.savez` or `numpy.savez_compressed`"));
            }
        };
        let mut input = entry.verifying_reader(unpacked);
        let array = npy::read(&mut input, length, wanted, warnings)?;
        // Reading the end checks the checksum.
        match input.read(&mut [0]).map_err(npy::damaged)? {
            0 => Ok(array),
            _ => Err(malformed(format!(
                "it swells past the {length} bytes that it claims"
            ))),
        }
    }
}

pub fn write<'a>(
    members: impl IntoIterator<Item = (&'a str, &'a Array)>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut archive = ZipArchiveWriter::new(out);
    for (name, array) in members {
        let path = format!("{name}.npy");
        let file = archive
            .new_file(path.as_str())
            .compression_method(CompressionMethod::DEFLATE);
        let (mut entry, counter) = file.start().map_err(io::Error::other)?;
        let mut writer = counter.wrap(DeflateEncoder::new(&mut entry, flate2::Compression::fast()));
        npy::write(array, &mut writer)?;
        let (encoder, descriptor) = writer.finish().map_err(io::Error::other)?;
        encoder.finish()?;
        entry.finish(descriptor).map_err(io::Error::other)?;
    }
    archive.finish().map(drop).map_err(io::Error::other)
}
