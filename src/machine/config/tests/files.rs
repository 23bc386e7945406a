//! Encodes and decodes the example, whole and damaged.

use pretty_assertions::assert_eq;

use super::example::example;
use crate::machine::config::file::ENVELOPE;
use crate::machine::config::{Configuration, Envelope, trace};
use crate::machine::graph::verify;

#[test]
fn a_file_of_version_1_still_reads() {
    let stored = include_bytes!("../version-1.csab");
    assert_eq!(Configuration::decode(stored), Ok(example()));
    assert_eq!(Configuration::decode(&example().encode()), Ok(example()));
}

#[test]
fn every_truncation_and_changed_byte_is_refused() {
    let bytes = example().encode();
    for at in 0..bytes.len() {
        assert!(
            Configuration::decode(&bytes[..at])
                .unwrap_err()
                .message
                .contains("cut short")
        );
        let mut changed = bytes.clone();
        changed[at] ^= 1 << (at % 8);
        assert_eq!(
            Configuration::decode(&changed).unwrap_err().code,
            "bad-configuration"
        );
    }
    let version_3 = Envelope {
        version: 3,
        ..ENVELOPE
    };
    let newer = version_3.seal(|body| body.extend(ENVELOPE.unseal(&bytes).unwrap()));
    assert!(
        Configuration::decode(&newer)
            .unwrap_err()
            .message
            .contains("has version 3")
    );
}

#[test]
fn a_changed_byte_under_a_right_checksum_is_refused_or_makes_a_sound_circuit() {
    let body = ENVELOPE.unseal(&example().encode()).unwrap().to_vec();
    for at in 0..body.len() {
        for value in [0, 1, 2, b'9', 0x7f, 0xff] {
            let mut changed = body.clone();
            changed[at] = value;
            let file = ENVELOPE.seal(|body| body.extend(&changed));
            if let Ok(circuit) = Configuration::decode(&file).and_then(|it| trace(&it)) {
                assert_eq!(verify(&circuit.graph), Ok(()));
                assert_eq!(circuit.fabric.validate(), Ok(()));
            }
        }
    }
}
