//! Encodes and decodes the example, whole and damaged.

use pretty_assertions::assert_eq;

use super::example::example;
use crate::machine::config::file::{ENVELOPE, decode_phases, encode_phases};
use crate::machine::config::{Envelope, Executable};
use crate::machine::graph::verify;

#[test]
fn a_file_of_version_1_still_reads() {
    let stored = include_bytes!("../version-1.csab");
    assert_eq!(decode_phases(stored), Ok(vec![example()]));
    assert_eq!(decode_phases(&example().encode()), Ok(vec![example()]));
}

#[test]
fn a_small_file_cannot_ask_for_many_copies_of_a_large_signature() {
    let mut phase = example();
    phase.signature.name = "f".repeat(100_000);
    assert!(decode_phases(&encode_phases(&[&phase; 10])).is_ok());
    let error = decode_phases(&encode_phases(&[&phase; 1000])).unwrap_err();
    assert!(error.message.contains("too large for so many phases"));
}

#[test]
fn every_truncation_and_changed_byte_is_refused() {
    let bytes = example().encode();
    for at in 0..bytes.len() {
        assert!(
            decode_phases(&bytes[..at])
                .unwrap_err()
                .message
                .contains("cut short")
        );
        let mut changed = bytes.clone();
        changed[at] ^= 1 << (at % 8);
        assert_eq!(
            decode_phases(&changed).unwrap_err().code,
            "bad-configuration"
        );
    }
    let version_5 = Envelope {
        version: 5,
        ..ENVELOPE
    };
    let newer = version_5.seal(|body| body.extend(ENVELOPE.unseal(&bytes).unwrap()));
    assert!(
        decode_phases(&newer)
            .unwrap_err()
            .message
            .contains("has version 5")
    );
}

#[test]
fn a_changed_byte_under_a_right_checksum_is_refused_or_makes_a_sound_circuit() {
    check_changed_bytes(&example().encode());
    check_changed_bytes(&encode_phases(&[&example(), &example()]));
}

fn check_changed_bytes(file: &[u8]) {
    let envelope = Envelope {
        version: Envelope::version_of(file),
        ..ENVELOPE
    };
    let body = envelope.unseal(file).unwrap().to_vec();
    for at in 0..body.len() {
        for value in [0, 1, 2, b'9', 0x7f, 0xff] {
            let mut changed = body.clone();
            changed[at] = value;
            let file = envelope.seal(|body| body.extend(&changed));
            if let Ok(executable) = Executable::decode(&file) {
                let circuit = executable.first();
                assert_eq!(verify(&circuit.graph), Ok(()));
                assert_eq!(circuit.fabric.validate(), Ok(()));
            }
        }
    }
}
