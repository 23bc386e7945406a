//! Shrinks a failing program by delta debugging on the recording of its choices.
//!
//! Every recording gives a well-typed program, so the shrinker needs to know nothing of the
//! language. It deletes or zeroes chunks of the recording, from half of it down to single choices,
//! and keeps each edit after which the test still fails.

/// Chunks are halved down to this length, and from there on every length is tried.
const SHORT_CHUNK: usize = 8;

/// Returns a recording that still `fails`. At most `budget` chunks are tried.
pub fn shrink(
    mut recording: Vec<u32>,
    mut budget: usize,
    fails: impl Fn(&[u32]) -> bool,
) -> Vec<u32> {
    loop {
        let before = recording.clone();
        let mut chunk = recording.len().next_power_of_two() / 2;
        while chunk > 0 {
            shrink_chunks(&mut recording, chunk, &mut budget, &fails);
            chunk = if chunk > SHORT_CHUNK {
                chunk / 2
            } else {
                chunk - 1
            };
        }
        if recording == before {
            return recording;
        }
    }
}

/// Makes one pass over the recording, with chunks of one length that overlap by half.
fn shrink_chunks(
    recording: &mut Vec<u32>,
    chunk: usize,
    budget: &mut usize,
    fails: &impl Fn(&[u32]) -> bool,
) {
    let mut start = 0;
    while start < recording.len() && *budget > 0 {
        *budget -= 1;
        let end = (start + chunk).min(recording.len());
        let mut deleted = recording.clone();
        deleted.drain(start..end);
        let mut zeroed = recording.clone();
        zeroed[start..end].fill(0);

        let is_progress = |edited: &Vec<u32>| edited != recording && fails(edited);
        match [deleted, zeroed].into_iter().find(is_progress) {
            Some(edited) => *recording = edited,
            None => start += chunk.div_ceil(2),
        }
    }
}
