//! `csa net`, against textbook figures.

use serde_json::{Value, json};

use super::{Project, text};

#[track_caller]
fn net(project: &Project, words: &str) -> Value {
    let output = project.csa(&format!("net {words} --json"));
    serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{words}: {}", text(&output.stderr)))
}

#[track_caller]
fn assert_near(found: &Value, expected: f64, tolerance: f64) {
    assert!(
        found
            .as_f64()
            .is_some_and(|found| (found / expected - 1.0).abs() <= tolerance),
        "{found} for {expected}"
    );
}

#[test]
fn info_and_route_describe_a_network() {
    let project = Project::new("");
    let torus = net(&project, "info --machine t3d --nodes 64");
    assert_eq!(
        [&torus["topology"], &torus["diameter"], &torus["bisection"]],
        [&json!("torus:4x4x4"), &json!(6), &json!(32)]
    );
    assert_eq!(
        net(&project, "route hypercube:3 0 7")["path"],
        json!([0, 1, 3, 7])
    );
    assert_eq!(
        net(&project, "route omega:2^3 1 6")["ports"],
        json!([1, 1, 0])
    );
    assert_eq!(
        net(&project, "route ring:5 0 --fail-link 0-1 1")["path"],
        json!([0, 4, 3, 2, 1])
    );
    project.write("star.csv", "\u{feff}from;to\r\n0;1\r\n0;2\r\n0;3\r\n");
    assert_eq!(net(&project, "info file:star.csv")["mean_distance"], 1.5);
}

#[test]
fn a_message_takes_the_textbooks_time() {
    let project = Project::new("");
    let line = "line:8 0 7 --link-rate 20MB/s --hop-delay 250ns --bytes";
    for (words, nanoseconds) in [
        (format!("{line} 20"), 7.0 * 250.0 + 1000.0),
        (
            format!("{line} 20 --switching cut-through"),
            7.0 * 250.0 + 1000.0,
        ),
        (
            format!("{line} 20 --switching store-and-forward"),
            7.0 * (250.0 + 1000.0),
        ),
        (format!("{line} 1MiB"), 7.0 * 250.0 + 1_048_576.0 * 50.0),
        (
            "mesh:4x4 0 15 --bytes 1500 --link ethernet-10g --hop-delay 0.7us".to_owned(),
            6.0 * 700.0 + 1200.0,
        ),
        ("crossbar:4 0 1 --bytes 100 --link fddi".to_owned(), 8000.0),
        (
            "--machine ncube2 0 63 --bytes 40".to_owned(),
            (6.0 * 40.0 + 320.0) * 25.0,
        ),
        (
            "--machine cm5 0 63 --bytes 40".to_owned(),
            (4.0 * 10.0 + 80.0) * 25.0,
        ),
        (
            "--machine sp2 0 63 --bytes 510".to_owned(),
            (4.0 * 5.0 + 512.0) * 25.0,
        ),
        (
            "--machine origin 0 63 --bytes 40".to_owned(),
            (5.0 * 16.0 + 16.0) * 2.5,
        ),
        (
            "--machine myrinet line:3 0 2 --bytes 40".to_owned(),
            (2.0 * 50.0 + 20.0) * 6.25,
        ),
    ] {
        assert_near(
            &net(&project, &format!("send {words}"))["latency_ns"],
            nanoseconds,
            0.001,
        );
    }
}

#[test]
fn switches_broadcast_sooner_than_unicasts_can() {
    let project = Project::new("");
    let latency = |topology: &str| {
        net(&project, &format!("send {topology} 0 all --bytes 100"))["latency_ns"].as_f64()
    };
    // A hundred bytes take 100 ns on the source's link, and there are 64 nodes.
    assert!(latency("hypercube:6").unwrap() > 6400.0 && latency("fat-tree:4^3").unwrap() < 2000.0);
}

#[test]
fn load_tells_latency_and_saturation() {
    let project = Project::new("");
    let words = "load mesh:8x8 --load 0.2,0.5 --warmup 500 --cycles 2000";
    let points = net(&project, words)["points"].take();
    // BookSim measures 39.86 cycles at 0.2, and a throughput of 0.40 past saturation.
    assert_near(&points[0]["latency"], 39.86, 0.03);
    assert_near(&points[1]["accepted"], 0.40, 0.03);
    assert_eq!(
        [&points[0]["saturated"], &points[1]["saturated"]],
        [false, true]
    );
    // Half of what the four nodes to its left send crosses the middle of a row.
    let links = points[0]["links"].as_array().unwrap();
    assert_near(
        &links.iter().find(|link| link["link"] == "3 → 4").unwrap()["busy"],
        0.4,
        0.15,
    );
    assert_eq!(points, net(&project, words)["points"]);
    assert_ne!(
        points,
        net(&project, &format!("{words} --seed 1"))["points"]
    );
}

#[test]
fn load_explains_itself_and_draws_a_plot() {
    let project = Project::new("");
    project.write("<a>.txt", "0 1\n1 2\n2 3");
    let output = project
        .csa("net load file:<a>.txt --traffic bitcomp --load 0.1,0.9 --cycles 1000 --plot p.svg");
    assert!(output.status.success());
    for words in [
        "at source",
        "Saturated at 0.9",
        "not a deadlock",
        "busiest links at 0.9: 1 → 2 (100%)",
    ] {
        assert!(
            text(&output.stdout).contains(words),
            "{}",
            text(&output.stdout)
        );
    }
    assert!(text(&project.read("p.svg")).contains("file:&lt;a&gt;.txt"));
}

#[test]
fn what_cannot_be_simulated_is_refused_with_the_reason() {
    let project = Project::new("");
    for (words, reason) in [
        ("info msh:4x4", "did you mean `mesh`"),
        ("info hypercube:40", "too large"),
        ("info line:4 --fail-link 1-2", "no path joins"),
        ("info mesh:4x4 --fail-link 0-5", "no link between"),
        ("info --machine myrinet", "any topology"),
        ("route mesh:4x4 0 16", "nodes are 0 to 15"),
        ("route mesh:4x4 0", "two nodes"),
        ("send ring:4 0 2..9 --bytes 1", "no range"),
        (
            "send line:2 0 1 --bytes 1 --link ethernet-11g",
            "did you mean",
        ),
        ("send --machine cm5 0 1 --bytes 1GiB", "at most"),
        ("load torus:4x4 --vcs 1", "deadlock"),
        (
            "load mesh:4x4 --switching cut-through --buffer 2",
            "deadlock",
        ),
        ("load mesh:4x4 --packet 0", "from 1"),
        ("load ring:8 --traffic transpose", "power of 4"),
        ("load ring:8 --plot p.png", ".svg"),
    ] {
        let diagnostic = net(&project, words)["diagnostics"][0].take();
        assert_eq!(diagnostic["code"], "bad-network", "{words}");
        assert!(
            diagnostic["message"].as_str().unwrap().contains(reason),
            "{words}: {diagnostic}"
        );
    }
}

#[test]
fn what_a_network_cannot_do_is_a_warning() {
    let project = Project::new("fn main(a: [i64]) -> i64 { a[0] + a[9] }");
    let code = |words: &str| {
        let output = project.csa(&format!("{words} --json"));
        let answer: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(answer["status"], "ok", "{words}");
        answer["diagnostics"][0]["code"].clone()
    };
    let load = "net load --load 0.1 --warmup 0 --cycles 10";
    let run = "run p.csa a=zeros:10 --fabric tiled";
    for words in [
        format!("{load} mesh:4x4 --routing adaptive --vcs 1"),
        format!("{load} torus:4x4 --fail-link 0-1 --vcs 2"),
        "net send hypercube:3 0 7 --bytes 8 --fail-link 0-1 --vcs 1".to_owned(),
        format!("{run} --set network.vcs=1"),
    ] {
        assert_eq!(code(&words), "too-few-virtual-channels", "{words}");
    }
    let no_choice = format!("{load} omega:2^3 --routing adaptive");
    assert_eq!(code(&no_choice), "no-choice-of-way");
    for words in [
        format!("{load} mesh:4x4 --routing adaptive"),
        run.to_owned(),
    ] {
        assert_eq!(code(&words), Value::Null, "{words}");
    }
}

#[test]
fn only_hotspot_traffic_has_others() {
    let project = Project::new("");
    let load = "load crossbar:16 --load 0.2 --congestion-control --traffic";
    let hotspot = net(&project, &format!("{load} hotspot"));
    // Nine packets in ten go to any node, and one in 16 of those to the hot one.
    let others = 0.2 * 0.9 * 15.0 / 16.0;
    assert_near(&hotspot["points"][0]["accepted_others"], others, 0.05);
    let uniform = net(&project, &format!("{load} uniform"));
    assert!(uniform["points"][0].get("accepted_others").is_none());
}

#[test]
fn nested_tiles_count_the_traffic_of_each_level() {
    let project = Project::new("fn main(a: [i64]) -> i64 { loop sum = 0 for x in a { sum + x } }");
    let numbers: Vec<u32> = (0..256).collect();
    project.write("a.json", json!(numbers).to_string());
    project.write("group.txt", "0 1\n1 2\n2 3\n");
    let output = project.csa(
        "run p.csa a=@a.json --fabric tiled --profile --json \
         --set network.topology=bus:4/file:./group.txt",
    );
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(answer["result"], 255 * 256 / 2, "{answer}");
    let network = &answer["profile"]["network"];
    let [outer, inner] = [&network["levels"][0], &network["levels"][1]];
    assert_eq!(outer["name"], "bus:4");
    assert_eq!(inner["name"], "edges:0-1,1-2,2-3");
    // Every flit starts in the inner level, and the bus is one router.
    assert_eq!(inner["flits"], network["flits"]);
    assert_eq!(outer["flit_hops"], outer["flits"]);
    assert!((1..network["flits"].as_u64().unwrap()).contains(&outer["flits"].as_u64().unwrap()));
}
