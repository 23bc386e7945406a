use super::*;

#[test]
fn two_programs_take_turns_and_end_as_they_would_alone() {
    let folder = Folder::with(TALLY);
    folder.write("q.csa", CHAIN);
    let runs = ["run p.csa a=random:200 bins=zeros:100", "run q.csa n=300"];
    let alone = runs.map(|run| folder.csa(run, "ok"));
    runs.iter()
        .for_each(|run| drop(folder.csa(&format!("{run} --extract-at 0"), "extracted")));

    let shared = folder.csa("share p.csas q.csas --time-slice 100", "ok");
    for (at, alone) in alone.iter().enumerate() {
        for key in ["status", "result", "arrays", "cycles", "firings"] {
            assert_eq!(shared["contexts"][at][key], alone[key], "{key}");
        }
    }
    assert_eq!(shared["contexts"][1]["result"], chain_answer(300));
    let number = |value: &Value| value.as_u64().unwrap();
    let [first, second] = alone.map(|run| number(&run["cycles"]["total"]));
    let turns = [first, second].map(|cycles| cycles.div_ceil(100));
    let switching = number(&shared["switches"]["cycles"]);
    assert_eq!(
        number(&shared["switches"]["count"]),
        (2 * turns[0] - 1).min(2 * turns[1])
    );
    assert!(switching > number(&shared["switches"]["count"]));
    assert_eq!(
        number(&shared["cycles"]["total"]),
        first + second + switching
    );

    assert_eq!(
        folder.csa("share p.csas --time-slice 100", "ok")["switches"]["count"],
        0
    );
    folder.csa(
        "share p.csas q.csas --time-slice 100 --max-cycles 500",
        "cycle-limit",
    );
}

#[test]
fn one_context_s_exception_does_not_stop_another() {
    let folder = Folder::with(CHAIN);
    folder.write("q.csa", "fn main(x: i64) -> i64 { 1 / x }");
    folder.csa("run p.csa n=300 --extract-at 0", "extracted");
    folder.csa("run q.csa x=0 --extract-at 0", "extracted");
    let shared = folder.csa("share q.csas p.csas --time-slice 1", "exception");
    assert_eq!(shared["contexts"][0]["exception"]["file"], "q.csa");
    assert_eq!(shared["contexts"][1]["result"], chain_answer(300));
    let serviced = folder.csa(
        "share q.csas p.csas --time-slice 9 --on-exception supply=5",
        "ok",
    );
    assert_eq!(serviced["contexts"][0]["result"], 5);
}
