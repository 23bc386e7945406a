//! `csa net replay`, against the latency of an idle network, and with traces as people save them.

use csa::network::{Network, TracedPacket};
use serde_json::{Value, json};

use super::{Project, text};

const HEADING: &str = "cycle,source,destination,flits\n";

/// Returns the JSON of a replay, without the time that it took.
fn replay(network: &str, file: impl AsRef<[u8]>) -> Value {
    let project = Project::new("");
    project.write("t.csv", file);
    let mut answer = project.json(&format!("net replay {network} t.csv"));
    answer.as_object_mut().unwrap().remove("seconds");
    answer
}

fn replay_rows(network: &str, rows: &str) -> Value {
    replay(network, format!("{HEADING}{rows}"))
}

#[track_caller]
fn assert_refused(answer: Value, code: &str, mention: &str) {
    let diagnostic = &answer["diagnostics"][0];
    assert_eq!(diagnostic["code"], code, "{answer}");
    let message = diagnostic["message"].as_str().unwrap();
    assert!(message.contains(mention), "{message}");
}

/// The formula of `docs/network.md`, for standard routers.
fn idle_latency(routers: u64, flits: u64) -> u64 {
    5 * routers + 2 + (flits - 1)
}

#[test]
fn packets_that_never_meet_take_the_idle_latency() {
    let late = 1_000_000_000_000_000;
    let answer = replay_rows("mesh:4x4", &format!("7,0,15,4\n{late},5,5,2\n"));
    let sum = idle_latency(7, 4) + idle_latency(1, 2);
    assert_eq!(answer["packets"], 2);
    assert_eq!(answer["cycles"], late + idle_latency(1, 2));
    assert_eq!(answer["latency"], sum as f64 / 2.0);
    assert_eq!(answer["network_latency"], answer["latency"]);
    assert_eq!(answer["hops"], 4.0);
}

#[test]
fn a_packet_waits_at_its_source_for_the_one_before() {
    let answer = replay_rows("line:2", "0,0,1,4\n0,0,1,4\n");
    assert_eq!(answer["source_latency"], (0.0 + 4.0) / 2.0);
    let cycles = 4 + idle_latency(2, 4);
    assert_eq!(answer["cycles"], cycles);
    let links = json!([
        {"link": "0 → 1", "busy": 8.0 / cycles as f64},
        {"link": "1 → 0", "busy": 0.0},
    ]);
    assert_eq!(answer["links"], links);
}

#[test]
fn the_flags_of_load_describe_the_network() {
    let fast = replay_rows("line:4 --router fast", "0,0,3,1\n");
    assert_eq!(fast["latency"], 3.0 * 4.0 + 2.0);
    let detour = replay_rows("ring:5 --fail-link 0-1", "0,0,1,1\n");
    assert_eq!(detour["hops"], 5.0);
    // The buffers grow to hold the longest packet.
    let long = replay_rows("line:4 --switching cut-through", "0,0,3,100\n");
    assert_eq!(long["latency"], idle_latency(4, 100) as f64);

    // A flit takes this machine's link for 32 cycles, even after its first bit has arrived.
    let alone = replay_rows("--machine ncube2 --hop-delay 25ns", "0,0,1,1\n");
    let twice = replay_rows("--machine ncube2 --hop-delay 25ns", "0,0,1,1\n999,0,1,1\n");
    assert_eq!(twice["latency"], alone["latency"]);
}

#[test]
fn the_summary_gives_the_results_in_words() {
    let project = Project::new("");
    project.write("t.csv", format!("{HEADING}5,0,1,4\n"));
    let output = project.csa("net replay line:2 t.csv");
    let summary = "line:2, wormhole: 1 packet arrived by cycle 20\n\
        On average a packet took 15.00 cycles, 0.00 of them at its source, and visited 2.00 \
        routers.\n\
        The busiest links: 0 → 1 (20%)\n";
    assert_eq!(text(&output.stdout), summary);
}

#[test]
fn a_trace_may_have_no_packets() {
    let answer = replay_rows("line:2", "");
    assert_eq!([&answer["packets"], &answer["cycles"]], [0, 0]);
    assert_eq!(answer["latency"], Value::Null);
    assert_eq!(answer["links"][0]["busy"], 0.0);
}

#[test]
fn a_file_as_people_save_it_gives_the_same_result() {
    let clean = format!("{HEADING}0,0,3,4\n0,0,2,1\n12,1,3,2\n");
    let expected = replay("line:4", &clean);
    assert_eq!(expected["packets"], 3);
    let files = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace('\n', "\n\n,,,\n"),
        clean.replace(',', "\t"),
        clean.replace(',', "  "),
        clean.replace(',', " , "),
        clean.replace(',', ";").replace("12", "12,0"),
        format!("sep=;\n{}", clean.replace(',', ";")),
        clean.replace("12", "12.0"),
        format!("# {}", clean.replace("12", "1.200000000000000000e+01")),
        format!("The source of each packet\n\n{clean}# the end\n"),
        format!("{HEADING}12,1,3,2\n0,0,2,1\n{HEADING}0,0,3,4"),
        format!(",{HEADING}0,0,0,3,4\n1,0,0,2,1\n2,12,1,3,2\n"),
        "Flits,note,\"SOURCE\",Cycle,Destination\n4,\"a, b\",0,0,3\n1,,0,0,2\n\"2\",c,1,12,3"
            .into(),
    ];
    for file in files {
        assert_eq!(replay("line:4", &file), expected, "{file}");
    }
    let marked = format!("\u{feff}{clean}");
    let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(replay("line:4", utf16), expected);
}

#[test]
fn a_wrong_row_is_refused_with_its_line() {
    for (row, code, cause) in [
        ("0,4,1,1", "bad-network", "line 3: the source is node 4"),
        ("0,1,9,1", "bad-network", "line 3: the destination is"),
        ("0,0,1,0", "bad-network", "line 3: a packet has from 1"),
        ("0,0,1,1e9", "bad-network", "line 3: a packet has from 1"),
        ("1e19,0,1,1", "bad-network", "line 3: a packet's cycle"),
        (
            "1e40,0,1,1",
            "number-out-of-range",
            "line 3, column `cycle`",
        ),
        ("0,-1,1,1", "number-out-of-range", "line 3, column `source`"),
        ("0,0,x,1", "bad-number", "line 3, column `destination`"),
        ("0,0,1,", "bad-data-file", "line 3, column `flits`"),
        ("0,0,1", "ragged-array", "line 3: it has 3 cell(s)"),
        ("1,000,0,1,1", "ragged-array", "line 3: it has 5 cell(s)"),
        ("\"1,000\",0,1,1", "ambiguous-table", "line 3, column"),
    ] {
        let answer = replay_rows("line:4", &format!("0,0,1,1\n{row}\n"));
        assert_refused(answer, code, cause);
    }
    let too_long = replay_rows("--machine sp2", "0,0,1,500\n");
    assert_refused(too_long, "bad-network", "line 2: this machine's packets");
    let thousand = replay("line:4", "cycle;source;destination;flits\n1.000;0;1;1\n");
    assert_refused(thousand, "ambiguous-table", "line 2, column `cycle`");
}

#[test]
fn a_wrong_heading_is_refused() {
    for (file, cause) in [
        (String::new(), "it is empty"),
        ("0,0,1,1\n".into(), "it has no heading"),
        (HEADING.replace("source", "from"), "no column `source`"),
        (format!("Cycle,{HEADING}"), "more than one column `cycle`"),
        (format!("0,0,1,1\n{HEADING}"), "line 1: it is a row above"),
    ] {
        assert_refused(replay("line:4", file), "bad-data-file", cause);
    }
}

#[test]
fn a_trace_that_would_take_hours_is_refused_at_once() {
    let to_node_0 = |source| format!("0,{source},0,4000\n");
    let hot_spot: String = (1..4096).map(to_node_0).collect();
    for (network, rows) in [
        ("line:4", "0,0,3,16000000\n".repeat(1000)),
        ("line:4000", "0,0,3999,16000000\n".to_owned()),
        ("hypercube:12", hot_spot),
    ] {
        assert_refused(replay_rows(network, &rows), "bad-network", "too long");
    }
}

#[test]
fn the_library_replays_packets_and_files() {
    let line = Network::new("line:4").unwrap();
    let replay = line.replay(&[TracedPacket::new(100, 0, 3, 4)]).unwrap();
    assert_eq!(replay.latency, Some(idle_latency(4, 4) as f64));

    let project = Project::new("");
    project.write("t.csv", format!("{HEADING}100,0,3,4\n"));
    assert_eq!(line.replay_file(project.path("t.csv")), Ok(replay));

    let error = line.replay(&[TracedPacket::new(0, 0, 4, 1)]).unwrap_err();
    assert!(error.message().starts_with("packet 0: the destination"));
}
