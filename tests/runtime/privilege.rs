use csa::Stop;

use super::*;

const SPLIT: &str =
    "--set privileged.rows=12 --set privileged.bytes=65536 --set memory.bytes=1048576";

/// Writes to any address.
const POKE: &str = "version 1
fn main(at: i64) -> i64
poke = store.u8(base: 0, index: [$at], value: 255)
out = result.0(poke.done)";

#[test]
fn a_user_is_refused_privileged_memory_while_the_privileged_context_runs_on() {
    let folder = Folder::with(TALLY);
    folder.write("poke.dfg", POKE);
    let run = format!("run p.csa a=random:200 bins=zeros:100 {SPLIT} --privileged");
    let alone = folder.csa(&run, "ok");
    folder.csa(
        &format!("{run} --extract-at 500 --snapshot os.csas"),
        "extracted",
    );

    let poke = |at: u64| {
        format!("run poke.dfg at={at} {SPLIT} --beside os.csas --beside-snapshot later.csas")
    };
    for (at, kind) in [
        (983039, "memory-fault"),
        (983040, "privilege-violation"),
        (1048575, "privilege-violation"),
    ] {
        let user = folder.csa(&poke(at), "exception");
        assert_eq!(
            (&user["exception"]["kind"], &user["beside"]["status"]),
            (&kind.into(), &"running".into())
        );
        assert_eq!(
            user["beside"]["cycles"]["total"],
            500 + user["cycles"]["total"].as_u64().unwrap()
        );
        let resumed = folder.csa("resume later.csas", "ok");
        for key in ["result", "arrays", "cycles"] {
            assert_eq!(resumed[key], alone[key]);
        }
    }
}

#[test]
fn each_side_keeps_to_its_rows() {
    let source = "fn main(a: [i64], i: i64, d: i64) -> i64 { a[i] / d }";
    let compiler = Compiler::new()
        .set("privileged.rows", "5")
        .set("privileged.bytes", "4096");
    for (is_privileged, rows) in [(false, 0..27), (true, 27..32)] {
        let configuration = compiler
            .clone()
            .privileged(is_privileged)
            .compile(source)
            .unwrap();
        // A port faults for the first index, and a PE for the second.
        for index in [1i64, 0] {
            let mut run = configuration
                .launch([vec![1i64].into(), index.into(), 0i64.into()])
                .unwrap();
            let Stop::Exception(exception) = run.step(u64::MAX) else {
                panic!("it should raise")
            };
            assert!(rows.contains(&exception.pe().unwrap().0), "{exception:?}");
        }
        let large = configuration.launch([vec![1i64; 513].into(), 0i64.into(), 1i64.into()]);
        assert_eq!(
            large.is_err_and(|error| error.code() == "memory-too-small"),
            is_privileged
        );
    }
}

#[test]
fn the_privileged_context_runs_through_extractions_and_switches() {
    let folder = Folder::with(CHAIN);
    folder.csa(
        &format!("run p.csa n=100000 {SPLIT} --privileged --extract-at 0 --snapshot os.csas"),
        "extracted",
    );
    folder.csa(
        &format!("run p.csa n=200 {SPLIT} --beside os.csas --extract-at 300 --snapshot a.csas"),
        "extracted",
    );
    folder.csa(
        &format!("run p.csa n=100 {SPLIT} --unmapped --extract-at 0 --snapshot b.csas"),
        "extracted",
    );
    let resumed = folder.csa("resume a.csas", "ok");
    assert_eq!(
        resumed["beside"]["cycles"]["total"],
        resumed["cycles"]["total"]
    );

    let shared = folder.csa(
        "share b.csas a.csas --time-slice 50 --beside-snapshot later.csas",
        "ok",
    );
    assert_eq!(
        shared["beside"]["cycles"]["total"],
        300 + shared["cycles"]["total"].as_u64().unwrap()
    );
    assert_eq!(
        folder.csa("resume later.csas", "ok")["result"],
        chain_answer(100000)
    );

    folder.refuses("resume a.csas --beside os.csas", "cannot-run-beside");
    folder.refuses("resume b.csas --beside b.csas", "privilege-violation");
    folder.refuses("run p.csa n=1 --beside os.csas", "fabrics-differ");
    folder.refuses("run p.csa n=1 --set privileged.rows=32", "bad-fabric-value");
}

#[test]
fn a_configuration_across_the_border_is_refused() {
    let compiler = Compiler::new().fabric("small").set("privileged.rows", "1");
    let mut bytes = compiler.compile(CHAIN).unwrap().to_bytes();
    let table = b"[privileged]\nrows = ";
    let rows = bytes
        .windows(table.len())
        .position(|window| window == table)
        .unwrap()
        + table.len();
    let load_with = |digit: u8| {
        bytes[rows] = digit;
        csa::Configuration::from_bytes(&files::reseal(bytes.clone())).err()
    };
    let refusals: Vec<csa::Error> = (b'1'..=b'7').filter_map(load_with).collect();
    assert!(
        !refusals.is_empty()
            && refusals
                .iter()
                .all(|error| error.code() == "privilege-violation")
    );
}
