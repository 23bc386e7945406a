use csa::{Configuration, Snapshot, Stop};

use super::*;

/// `TALLY` on the cache of `tally`, at cycle 300. Every later `csa` must read it.
const VERSION_1: &[u8] = include_bytes!("version-1.csas");

fn resume(bytes: &[u8]) -> Result<Run, csa::Error> {
    Snapshot::from_bytes(bytes).resume()
}

/// Mends the length and the checksum.
pub fn reseal(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.truncate(bytes.len() - 4);
    let length = bytes.len() as u64 - 16;
    bytes[8..16].copy_from_slice(&length.to_le_bytes());
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

#[test]
fn version_1_is_read_and_written_as_it_always_was() {
    let mut run = resume(VERSION_1).unwrap();
    assert!(run.extract().as_bytes() == VERSION_1);
    assert_eq!(run.step(0), Stop::Paused);
    assert_eq!(finish_tally(&mut run), tally_answer());
    assert_eq!(run.cycles(), 959, "the unbroken run took so many");
}

#[test]
fn every_truncation_and_every_changed_byte_is_refused() {
    let configuration = Compiler::new().compile(CHAIN).unwrap().to_bytes();
    type Refusal = fn(&[u8]) -> Option<csa::Error>;
    let refusals: [(&[u8], &str, Refusal); 2] = [
        (VERSION_1, "bad-snapshot", |bytes| resume(bytes).err()),
        (&configuration, "bad-configuration", |bytes| {
            Configuration::from_bytes(bytes).err()
        }),
    ];
    for (whole, code, refusal) in refusals {
        assert_eq!(refusal(whole), None);
        for at in 0..whole.len() {
            let cut = refusal(&whole[..at]).unwrap();
            assert!(
                cut.code() == code && cut.to_string().contains("cut short"),
                "{cut}"
            );
            for change in [1, 0x80, 0xff] {
                let mut changed = whole.to_vec();
                changed[at] ^= change;
                assert_eq!(refusal(&changed).unwrap().code(), code, "byte {at}");
            }
        }
    }
}

#[test]
fn nonsense_under_a_right_checksum_is_refused_or_runs_safely() {
    let folder = Folder::with(
        "fn main(m: [i64; _, _]) -> i64 { loop sum = 0 for i in 0..9 { sum + m[i, 1] / i } }",
    );
    folder.csa(
        "run p.csa m=random:4x4 --unmapped --on-exception extract",
        "exception",
    );
    let files = [
        VERSION_1.to_vec(),
        std::fs::read(folder.path("p.csas")).unwrap(),
    ];
    check_nonsense(&files, &[1, 6, 0x40, 0x80], 60);
}

/// Flips each set of bits in each byte of each snapshot, and mends the checksum. Whatever is not
/// refused runs for `cycles`.
pub fn check_nonsense(files: &[Vec<u8>], changes: &[u8], cycles: u64) {
    let mut refused = 0;
    let mut ran = 0;
    for whole in files {
        for at in 16..whole.len() - 4 {
            for change in changes {
                let mut changed = whole.clone();
                changed[at] ^= change;
                match resume(&reseal(changed)) {
                    Ok(mut run) => {
                        let _ = run.supply(1);
                        run.step(cycles);
                        run.phases();
                        ran += 1;
                    }
                    Err(error) => {
                        assert_eq!(error.code(), "bad-snapshot", "{error}");
                        refused += 1;
                    }
                }
            }
        }
    }
    assert!(
        refused > 1000 && ran > 1000,
        "{refused} were refused and {ran} ran"
    );
}

#[test]
fn later_versions_may_add_sections() {
    let with_section = |tag: &[u8]| {
        let (body, checksum) = VERSION_1.split_at(VERSION_1.len() - 4);
        resume(&reseal(
            [body, tag, &2u64.to_le_bytes(), b"hi", checksum].concat(),
        ))
    };
    assert_eq!(
        finish_tally(&mut with_section(b"note").unwrap()),
        tally_answer()
    );
    assert!(
        with_section(b"NEWS")
            .unwrap_err()
            .to_string()
            .contains("needs a newer `csa`")
    );
}

#[test]
fn the_library_and_the_binary_read_each_other_s_files() {
    let folder = Folder::with(CHAIN);
    Compiler::new()
        .compile_file(folder.path("p.csa"))
        .unwrap()
        .save(folder.path("p.csab"))
        .unwrap();
    folder.csa("run p.csab n=50 --extract-at 100", "extracted");
    let mut run = Snapshot::load(folder.path("p.csas"))
        .unwrap()
        .resume()
        .unwrap();
    assert_eq!(run.finish().unwrap().scalar(), Some(chain_answer(50)));

    let configuration = Configuration::load(folder.path("p.csab")).unwrap();
    configuration
        .launch([9i64.into()])
        .unwrap()
        .extract()
        .save(folder.path("q.csas"))
        .unwrap();
    assert_eq!(folder.csa("resume q.csas", "ok")["result"], chain_answer(9));
    assert_eq!(
        configuration.launch([9i32.into()]).unwrap_err().code(),
        "wrong-type"
    );
    folder.refuses("resume p.csab", "bad-snapshot");
}
