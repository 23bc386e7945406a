//! Packed streams keep elements at their ports, and must not lose them in any service.

use csa::{Engine, OptLevel, Snapshot};

use super::files::reseal;
use super::*;

/// No row starts on a word, and each shares its first and last word with its neighbours.
const ROWS: &str = "
fn main(a: [u8; n], out: mut [i16; n], width: i64) {
    for row in 0..n / 11 {
        for i in row * 11..min(row * 11 + width, n) { out[i] = (a[i] as i16) * -3; }
    }
}";
const COPY: &str = "
fn main(a: [u8; n], out: mut [i16; n]) {
    for i in 3..n { out[i] = (a[i] as i16) * -3; }
}";

/// Keeps each loop whole, so that its streams are long.
fn one_lane() -> Compiler {
    Compiler::new().opt_level(OptLevel::Size)
}

fn input() -> Vec<u8> {
    (0..45u8).map(|i| i.wrapping_mul(37)).collect()
}

/// Returns `out`, which starts as ones, after the elements for which `is_written` holds are set.
fn answer(is_written: impl Fn(usize) -> bool) -> Vec<i16> {
    let element = |(i, x)| if is_written(i) { i16::from(x) * -3 } else { 1 };
    input().into_iter().enumerate().map(element).collect()
}

#[track_caller]
fn finish(run: &mut Run) -> Vec<i16> {
    run.finish().unwrap();
    run.final_arguments().unwrap()[1].elements().unwrap()
}

#[test]
fn a_packed_run_resumes_from_every_cycle_on_one_tile_and_on_several() {
    let small_tiles = one_lane()
        .fabric("tiled")
        .set("grid.rows", "16")
        .set("grid.columns", "16")
        .set("memory.ports", "16");
    for compiler in [one_lane(), small_tiles] {
        let program = compiler
            .set("cache.miss_latency", "9")
            .compile(COPY)
            .unwrap();
        let launch = || {
            program
                .launch([input().into(), vec![1i16; 45].into()])
                .unwrap()
        };
        let mut unbroken = launch();
        assert_eq!(finish(&mut unbroken), answer(|i| i >= 3));
        let end = unbroken.extract();
        let mut stepped = launch();
        for cycle in 0..unbroken.cycles() {
            let mut resumed = stepped.extract().resume().unwrap();
            if cycle % 7 == 0 {
                resumed.set_engine(Engine::Jit);
            }
            assert_eq!(
                finish(&mut resumed),
                answer(|i| i >= 3),
                "from cycle {cycle}"
            );
            assert!(
                resumed.extract() == end,
                "the state differs from cycle {cycle}"
            );
            stepped.step(1);
        }
    }
}

#[test]
fn packed_rows_are_right_under_jitter_and_on_tiles() {
    let folder = Folder::with(ROWS);
    let a = serde_json::to_string(&input()).unwrap();
    let out = serde_json::to_string(&vec![1; 45]).unwrap();
    let expected = serde_json::json!(answer(|i| i < 44 && i % 11 < 10));
    for way in [
        "",
        "--jitter 4",
        "--set memory.in_flight=1",
        "--fabric tiled --jitter 5",
    ] {
        folder.csa(
            &format!("run p.csa a={a} out={out} width=10 --out out=out.json {way}"),
            "ok",
        );
        let written = std::fs::read(folder.path("out.json")).unwrap();
        assert_eq!(
            serde_json::from_slice::<Value>(&written).unwrap(),
            expected,
            "{way}"
        );
    }
}

#[test]
fn a_word_costs_the_energy_of_one_access() {
    let folder = Folder::with(COPY);
    let answer = folder.csa(
        "run p.csa a=random:800 -Os --profile --set energy.cache_fj=1000",
        "ok",
    );
    assert_eq!(answer["profile"]["energy_parts_pj"]["cache"], 100.0 + 200.0);
}

#[test]
fn a_store_that_claims_more_elements_than_fit_in_its_word_is_refused() {
    let program = one_lane().compile(COPY).unwrap();
    let mut run = program
        .launch([input().into(), vec![1i16; 45].into()])
        .unwrap();
    let mut refused = 0;
    while run.step(1) == csa::Stop::Paused {
        let mut bytes = run.extract().as_bytes().to_vec();
        let Some(tag) = bytes.windows(4).position(|window| window == b"PACK") else {
            continue;
        };
        // The last byte of the section is the count of the last stream's gathered elements.
        let length = usize::from(bytes[tag + 4]);
        bytes[tag + 12 + length - 1] = 4;
        let error = Snapshot::from_bytes(&reseal(bytes)[..])
            .resume()
            .unwrap_err();
        assert_eq!(error.code(), "bad-snapshot");
        assert!(error.to_string().contains("keeps elements"), "{error}");
        refused += 1;
    }
    assert!(refused > 40, "only {refused} snapshots had packed words");
}
