//! The time and the energy of float atomics, by the rules of `docs/fabric.md`.

use super::*;

const SCATTER: &str = "fn main(a: [f64; n], at: [i32; n], total: mut [f64]) {
    for i in 0..n { total[at[i]] += a[i]; }
}";

/// The bins are a small fresh array, so they lie in a scratchpad.
const SCATTER_IN_SCRATCHPAD: &str = "fn main(a: [f64; n], at: [i32; n], total: mut [f64]) {
    let bins = array(0.0, 100);
    for i in 0..n { bins[at[i]] += a[i]; }
    total[0] = bins[0];
}";

const TERMS: u64 = 1000;

fn cycles(folder: &Folder, words: &str) -> u64 {
    let answer = folder.csa(&format!("run p.csa {words}"), "ok");
    answer["cycles"]["total"].as_u64().unwrap()
}

#[test]
fn a_sum_in_one_element_takes_an_addition_for_each_term() {
    let arguments = format!("a=random:{TERMS} at=zeros:{TERMS} total=zeros:1");
    for source in [SCATTER, SCATTER_IN_SCRATCHPAD] {
        let folder = Folder::with(source);
        for (settings, latency) in [
            ("", 4),
            ("--engine jit", 4),
            // With fewer virtual channels for requests, the interface is slower than the adder.
            ("--fabric tiled --set network.vcs=8", 4),
            ("--set memory.model=fixed", 4),
            ("--set latency.float_add=9", 9),
        ] {
            let taken = cycles(&folder, &format!("{arguments} {settings}"));
            let least = TERMS * latency;
            assert!((least..least + 500).contains(&taken), "{settings}: {taken}");
        }
    }
}

#[test]
fn sums_in_different_elements_share_one_pipelined_adder() {
    let folder = Folder::with(SCATTER);
    // These eight elements are all in one bank.
    let at: Vec<u64> = (0..TERMS).map(|term| term % 8 * 16).collect();
    folder.write("at.json", format!("{at:?}"));
    let words = format!("a=random:{TERMS} at=@at.json total=zeros:128 --set memory.model=fixed");
    assert!(cycles(&folder, &words) < TERMS + 30);
}

#[test]
fn a_bank_has_one_adder_even_where_accesses_do_not_conflict() {
    let folder = Folder::with(
        "fn main(n: i64, total: mut [f64]) {
            par(4) for i in 0..n { atomic_add(total, i, 1.0); }
        }",
    );
    let words = format!("n={TERMS} total=zeros:{TERMS} --set memory.model=fixed");
    assert!(cycles(&folder, &words) < TERMS / 2);
    assert!(cycles(&folder, &format!("{words} --set memory.banks=1")) >= TERMS);
}

#[test]
fn a_run_resumes_while_additions_are_unfinished() {
    let configuration = Compiler::new().compile(SCATTER).unwrap();
    let launch = || {
        let terms = vec![0.5f64; 20];
        let arguments = [terms.into(), vec![0i32; 20].into(), vec![0f64].into()];
        configuration.launch(arguments).unwrap()
    };
    let mut unbroken = launch();
    assert_eq!(unbroken.step(10_000), csa::Stop::Finished);
    let mut stepped = launch();
    for cycle in 0..unbroken.cycles() {
        let mut resumed = stepped.extract().resume().unwrap();
        assert_eq!(resumed.step(10_000), csa::Stop::Finished);
        assert!(resumed.extract() == unbroken.extract(), "from {cycle}");
        stepped.step(1);
    }
}

#[test]
fn the_profile_counts_the_additions_energy_and_names_their_wait() {
    let folder = Folder::with(SCATTER);
    let profile = |add_fj: u64| {
        let words = format!(
            "run p.csa a=random:{TERMS} at=zeros:{TERMS} total=zeros:1 --profile \
             --set energy.float_add_fj={add_fj}"
        );
        folder.csa(&words, "ok")["profile"].clone()
    };
    let picojoules = |profile: &Value| profile["energy_parts_pj"]["operators"].as_f64().unwrap();
    // An addition of 64 bits costs twice the figure for 32.
    let added = picojoules(&profile(1000)) - picojoules(&profile(0));
    assert_eq!(added, 2.0 * TERMS as f64);
    let limit = profile(0)["loops"][0]["limit"].to_string();
    assert!(
        limit.contains("float atomics: the atomic update at line 2"),
        "{limit}"
    );
}
