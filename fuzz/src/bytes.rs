//! libFuzzer's own mutation, which knows nothing of any format.

use libfuzzer_sys::fuzzer_mutate;

const MAX_GROWTH: usize = 32;

pub fn mutate(bytes: &[u8]) -> Vec<u8> {
    let mut buffer = [bytes, &[0; MAX_GROWTH]].concat();
    let length = fuzzer_mutate(&mut buffer, bytes.len(), bytes.len() + MAX_GROWTH);
    buffer.truncate(length);
    buffer
}
