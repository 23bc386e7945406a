//! Embeds the emulator: `cargo run --example embed`

use csa::{Action, Compiler, Snapshot, Stop};

const SOURCE: &str = "
fn main(totals: [i64; n], counts: [i64; n], means: mut [i64; n]) {
    for i in 0..n { means[i] = totals[i] / counts[i]; }
}";

fn main() -> Result<(), csa::Error> {
    let configuration = Compiler::new().fabric("small").compile(SOURCE)?;
    let totals = vec![90i64, 0, 35, 64];
    let counts = vec![9i64, 0, 5, 8];
    let mut run = configuration.launch([totals.into(), counts.into(), vec![0i64; 4].into()])?;

    // These bytes are all that is needed to go on, in this process or in another.
    run.step(40);
    let bytes = run.extract().as_bytes().to_vec();
    println!(
        "cycle {}: saved {} bytes, at a cost of {} cycles",
        run.cycles(),
        bytes.len(),
        run.extraction_cycles()
    );

    let mut run = Snapshot::from_bytes(bytes).resume()?;
    let stop = run.step_with(u64::MAX, |exception| {
        println!("cycle {}: {exception}", exception.cycle());
        if exception.kind() == "divide-by-zero" {
            Action::Supply((-1).into())
        } else {
            Action::Abort
        }
    })?;
    assert_eq!(stop, Stop::Finished);
    println!(
        "cycle {}: means = {}",
        run.cycles(),
        run.final_arguments()?[2]
    );
    Ok(())
}
