//! Reads and writes NumPy's `.npz` format: a zip archive of `.npy` files.
//!
//! A member is inflated straight into its array. Its `.npy` header must agree with the size in the
//! archive's directory, and reading stops at that size, so a zip bomb cannot exhaust memory.

use std::borrow::Cow;
use std::io::{self, Read, Write};

use flate2::bufread::DeflateDecoder;
use flate2::write::DeflateEncoder;
use rawzip::{
    CompressionMethod, ZipArchive, ZipArchiveEntryWayfinder, ZipArchiveWriter, ZipSliceArchive,
};

use super::allocate::MAX_DEFLATE_RATIO;
use super::expected::Expected;
use super::message::{malformed, no_such_part, suggest_names, unsupported, within};
use super::npy;
use crate::base::source::{Diagnostic, quote};
use crate::base::value::Array;

/// An archive whose directory has been read. Its members are inflated on demand.
pub struct Archive {
    zip: ZipSliceArchive<Vec<u8>>,
    members: Vec<Member>,
}

struct Member {
    /// The file's name in the archive, without `.npy`.
    name: String,
    method: CompressionMethod,
    location: ZipArchiveEntryWayfinder,
}

impl Archive {
    pub fn parse(bytes: Vec<u8>) -> Result<Archive, Diagnostic> {
        let zip = ZipArchive::from_slice(bytes).map_err(bad_zip)?;
        let mut members = Vec::new();
        for entry in zip.entries() {
            let entry = entry.map_err(bad_zip)?;
            let path = String::from_utf8_lossy(entry.file_path().as_ref()).into_owned();
            // The archiver of macOS stores a file's metadata in `__MACOSX/`, under a similar name.
            if let Some(name) = path.strip_suffix(".npy")
                && !name.starts_with("__MACOSX/")
            {
                members.push(Member {
                    name: name.to_owned(),
                    method: entry.compression_method(),
                    location: entry.wayfinder(),
                });
            }
        }
        Ok(Archive { zip, members })
    }

    pub fn names(&self) -> Vec<&str> {
        self.members.iter().map(|member| &*member.name).collect()
    }

    /// Reads the member called `name`, or the only member if no name is given.
    pub fn read(
        &self,
        name: Option<&str>,
        expected: Expected,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Array, Diagnostic> {
        let member = self.find(name).map_err(|problem| {
            suggest_names(
                problem,
                name.unwrap_or_default(),
                "its members",
                &self.names(),
            )
        })?;
        self.inflate(member, expected, warnings)
            .map_err(|problem| within(format!("member {}", quote(&member.name)), problem))
    }

    /// Returns the member called `name`, if it is one short string.
    pub fn string(&self, name: &str) -> Option<String> {
        let member = self.find(Some(name)).ok()?;
        npy::read_string(&mut self.open(member).ok()?)
    }

    fn find(&self, name: Option<&str>) -> Result<&Member, Diagnostic> {
        match (name, &self.members[..]) {
            (None, [only]) => Ok(only),
            (None, members) => {
                let message = format!("it holds {} arrays", members.len());
                let help = "pick one with `:NAME` after the file, or give the file to `--args`";
                Err(Diagnostic::error("unknown-member", message).help(help))
            }
            // A name may be given with its `.npy`. If it is repeated, the last member wins.
            (Some(name), members) => {
                let stem = name.strip_suffix(".npy").unwrap_or(name);
                members
                    .iter()
                    .rfind(|member| member.name == name || member.name == stem)
                    .ok_or_else(|| no_such_part(name))
            }
        }
    }

    /// Returns a reader of the member's `.npy` file.
    fn open(&self, member: &Member) -> Result<impl Read, Diagnostic> {
        let entry = self.zip.get_entry(member.location).map_err(bad_zip)?;
        let compressed = entry.data();
        let length = member.location.uncompressed_size_hint();
        if length / MAX_DEFLATE_RATIO > compressed.len() as u64 {
            let size = compressed.len();
            let message = format!("its {size} bytes cannot hold the {length} that it claims");
            return Err(malformed(message));
        }
        let inflated: Box<dyn Read> = match member.method {
            CompressionMethod::STORE => Box::new(compressed),
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(compressed)),
            method => {
                let problem = unsupported(format!("it is compressed by method {method}"));
                return Err(problem.help("write it with `numpy.savez` or `numpy.savez_compressed`"));
            }
        };
        Ok(entry.verifying_reader(inflated))
    }

    fn inflate(
        &self,
        member: &Member,
        expected: Expected,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Array, Diagnostic> {
        let mut input = self.open(member)?;
        let length = member.location.uncompressed_size_hint();
        let array = npy::read(&mut input, length, expected, warnings)?;

        // Reading on to the end makes the reader verify the checksum.
        let extra_bytes = input.read(&mut [0]).map_err(npy::damaged)?;
        if extra_bytes > 0 {
            return Err(malformed(format!(
                "it swells past the {length} bytes that it claims"
            )));
        }
        Ok(array)
    }
}

fn bad_zip(why: rawzip::Error) -> Diagnostic {
    malformed(format!(
        "it is not a sound zip archive, as a `.npz` file is: {why}"
    ))
}

/// A member to write.
pub struct NamedArray<'a> {
    pub name: String,
    pub array: Cow<'a, Array>,
}

pub fn write(members: &[NamedArray], out: &mut dyn Write) -> io::Result<()> {
    let mut archive = ZipArchiveWriter::new(out);
    for NamedArray { name, array } in members {
        let path = format!("{name}.npy");
        let file = archive
            .new_file(path.as_str())
            .compression_method(CompressionMethod::DEFLATE);
        let (mut entry, config) = file.start().map_err(io::Error::other)?;
        // The outer writer takes the size and the checksum of the bytes before compression.
        let mut writer = config.wrap(DeflateEncoder::new(&mut entry, flate2::Compression::fast()));
        npy::write(array, &mut writer)?;
        let (encoder, descriptor) = writer.finish().map_err(io::Error::other)?;
        encoder.finish()?;
        entry.finish(descriptor).map_err(io::Error::other)?;
    }
    archive.finish().map(drop).map_err(io::Error::other)
}
