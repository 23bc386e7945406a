//! The runtime services, on programs of several phases.

use csa::{Action, Stop};
use serde_json::json;

use super::files::check_nonsense;
use super::phases::*;
use super::*;

#[test]
fn an_exception_in_a_later_turn_takes_a_value() {
    let arguments = Rounds { pole: 1, ..SHORT };
    let configuration = compile_graph(&small(), ROUNDS);
    let mut run = arguments.launch(&configuration);
    let Stop::Exception(raised) = run.step(u64::MAX) else {
        panic!("the second round divides by zero");
    };
    assert_eq!((raised.kind(), raised.phase()), ("divide-by-zero", Some(3)));
    assert_eq!(run.phases()[3].runs, 2);
    let mut resumed = run.extract().resume().unwrap();
    resumed.supply(SUPPLIED).unwrap();
    assert_eq!(finish_rounds(&mut resumed), arguments.answer());

    let mut handled = arguments.launch(&configuration);
    let stop = handled.step_with(u64::MAX, |_| Action::Supply(SUPPLIED.into()));
    assert_eq!(stop.unwrap(), Stop::Finished);
    assert!(handled.extract() == resumed.extract());
}

#[test]
fn a_check_that_a_later_phase_repeats_takes_the_value_there() {
    let text = "version 2
fn main(a: [i64; n], i: i64) -> i64
phase early
index = check.below.out_of_bounds([$i], $a.0)
go = next([@late])
phase late
index = check.below.out_of_bounds([$i], $a.0)
x = load.i64(base: $a, index: index)
answer = result.0(x)";
    let answer = graph_folder(text).csa("run p.dfg a=[1,2] i=2 --on-exception supply=7", "ok");
    assert_eq!([&answer["result"], &answer["supplied"]], [7, 2]);
}

#[test]
fn a_roll_back_may_go_to_an_earlier_phase() {
    for compiler in [small(), tiny_tiles()] {
        let configuration = compile_graph(&compiler, ROUNDS);
        let mut undisturbed = SHORT.launch(&configuration);
        undisturbed.finish().unwrap();
        let end = undisturbed.extract();
        for cycle in (0..undisturbed.cycles()).step_by(3) {
            let mut run = SHORT.launch(&configuration);
            run.checkpoint_every([1, 50, 400][cycle as usize / 3 % 3]);
            run.plan_soft_error(cycle);
            assert_eq!(finish_rounds(&mut run), SHORT.answer());
            assert!(run.extract() == end, "with a flip in cycle {cycle}");
        }
    }
}

#[test]
fn a_flip_without_a_checkpoint_is_raised_in_any_phase() {
    let configuration = compile_graph(&small(), ROUNDS);
    let mut undisturbed = SHORT.launch(&configuration);
    undisturbed.finish().unwrap();
    for cycle in (0..undisturbed.cycles()).step_by(7) {
        let mut run = SHORT.launch(&configuration);
        run.plan_soft_error(cycle);
        assert_eq!(run.finish().unwrap_err().code(), "soft-error", "{cycle}");
    }
}

#[test]
fn programs_with_phases_share_a_fabric() {
    let configuration = compile_graph(&small(), ROUNDS);
    let mut alone = SHORT.launch(&configuration);
    alone.finish().unwrap();
    let chain = small().compile(CHAIN).unwrap();
    for time_slice in [1, 13, 500] {
        let mut runs = [
            SHORT.launch(&configuration),
            chain.launch([300i64.into()]).unwrap(),
            SHORT.launch(&configuration),
        ];
        assert!(csa::share(&mut runs, time_slice).unwrap().count > 2);
        assert!(runs[0].extract() == alone.extract() && runs[2].extract() == alone.extract());
        assert_eq!(runs[1].finish().unwrap().scalar(), Some(chain_answer(300)));
    }
}

#[test]
fn both_sides_of_a_privileged_border_change_phase() {
    let user = Compiler::new()
        .set("privileged.rows", "12")
        .set("privileged.bytes", "65536");
    let longer = Rounds { rounds: 9, ..SHORT };
    let mut alone = longer.launch(&compile_graph(&user.clone().privileged(true), ROUNDS));
    let mut run = SHORT.launch(&compile_graph(&user, ROUNDS));
    run.run_beside(&alone.extract()).unwrap();
    run.step(333);
    let mut run = run.extract().resume().unwrap();
    assert_eq!(finish_rounds(&mut run), SHORT.answer());

    let mut privileged = run.take_beside().unwrap();
    alone.step(run.cycles());
    assert!(privileged.extract() == alone.extract());
    assert_eq!(finish_rounds(&mut privileged), longer.answer());
}

/// Node `r` idles through `r` turns of a phase. It then puts its rank into the next node's `theirs`
/// in one phase, waits at the barrier in another, and sums in a third.
const RING: &str = "version 2
fn main(mine: mut [i64; 1], theirs: mut [i64; 1]) -> (i64, i64)
phase idle
following = add.i64([kept.0], 1)
turns = keep.0(following)
is_late = le.i64(following, $node.rank)
target = select(control: is_late, if_false: @send, if_true: @idle)
go = next(target)
phase send
own = store.i64(base: $mine, index: [0], value: $node.rank)
after = add.i64([$node.rank], 1)
peer = rem.i64(after, $node.ranks)
sent = put.i64(after: own.done, base: $mine, index: 0, count: 1, node: peer,
    remote_base: $theirs, remote_index: 0)
go = next([@wait])
phase wait
all_there = barrier(after: [0])
go = next([@sum])
phase sum
got = load.i64(base: $theirs, index: [0])
total = all_sum.i64(value: got)
first = result.0(got)
second = result.1(total)";

#[test]
fn each_node_of_a_cluster_is_in_its_own_phase() {
    let configuration = compile_graph(&small().set("clock_mhz", "20"), RING);
    let ring = || {
        let arrays = [vec![0i64].into(), vec![0i64].into()];
        configuration.launch_cluster(arrays, 3, &[]).unwrap()
    };
    let mut unbroken = ring();
    let results = unbroken.finish_nodes().unwrap();
    let results: Vec<String> = results
        .iter()
        .map(|it| it.to_string().replace(' ', ""))
        .collect();
    assert_eq!(results, ["[2,3]", "[0,3]", "[1,3]"]);
    let cycles = unbroken.phases().into_iter().map(|phase| phase.cycles);
    assert_eq!(cycles.sum::<u64>(), unbroken.cycles());

    let mut stepped = ring();
    while stepped.step(1) == Stop::Paused {
        let mut resumed = stepped.extract().resume().unwrap();
        resumed.finish().unwrap();
        assert!(resumed.extract() == unbroken.extract(), "{stepped:?}");
    }
}

#[test]
fn a_put_may_fail_after_its_phase_has_left() {
    let folder = graph_folder(RING);
    let run = "run p.dfg mine=[0] theirs=[0] --nodes 2 --transfer direct --revoke 1@0";
    let first = folder.csa(&format!("{run} --on-exception extract"), "exception");
    let raised = &first["exception"];
    assert_eq!(
        [&raised["kind"], &raised["line"]],
        [&json!("memory-fault"), &json!(13)]
    );
    assert_eq!(raised["phase"], 1);
    assert_eq!(
        &folder.csa("resume p.csas", "exception")["exception"],
        raised
    );
    folder.refuses("resume p.csas --supply 1", "cannot-supply");
}

#[test]
fn nonsense_under_a_right_checksum_is_refused_or_runs_safely() {
    let folder = graph_folder(ROUNDS);
    let ways = [
        "--fabric small --extract-at 300",
        "--unmapped --extract-at 200",
    ];
    let files = ways.map(|way| {
        folder.csa(
            &format!("run p.dfg {SHORT_WORDS} {way} --snapshot p.csas"),
            "extracted",
        );
        std::fs::read(folder.path("p.csas")).unwrap()
    });
    check_nonsense(&files, &[1, 0x46], 600);
}
