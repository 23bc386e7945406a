//! The target for what a command line gives or names: values, `--out`, fabrics, topologies
//! and traces.

use std::path::Path;
use std::sync::LazyLock;

use super::common::{Random, check_rendering};
use super::files::{ELEMENTS, bind_and_check, bind_value, write_file};
use crate::api::network::{Description, ReplayTest};
use crate::api::pipeline::front::{self, FrontOptions, RootFile};
use crate::base::source::Sources;
use crate::base::value::Signature;
use crate::io::data::{destinations, read_trace};
use crate::machine::fabric::Fabric;
use crate::machine::network::{Measures, Network, Settings, Topology};

/// Larger networks are allowed, but they take seconds to build.
const MAX_NODES_BUILT: u32 = 64;
/// Longer traces are allowed, but they take seconds to replay.
const MAX_FLITS_REPLAYED: u64 = 10_000;

/// A signature whose sizes depend on each other, so that binding has to solve for them.
static SIGNATURE: LazyLock<Signature> = LazyLock::new(|| {
    let text = "
        fn main(n: i64, a: [i32; n + 1], x: [f32; h, w], y: mut [u8; h * n, w / n - 1])
            -> (i64, (f32, bool)) {
            (n, (x[0, 0], true))
        }";
    let program = RootFile {
        name: "main.csa".to_owned(),
        text: text.to_owned(),
        folder: None,
    };
    let options = FrontOptions::default();
    let kernel = front::kernel(&program, &options, &mut Sources::default(), &mut Vec::new());
    kernel.expect("the program is right").signature
});

/// The first byte says what the rest of the input is.
pub fn fuzz_arguments(input: &[u8]) {
    if may_name_another_folder(input) {
        return;
    }
    let Some((kind, rest)) = input.split_first() else {
        return;
    };
    let mut random = Random::seeded_by(input);
    let text = String::from_utf8_lossy(rest);
    match kind {
        b'v' => {
            for rank in 0..4 {
                bind_value(&text, random.pick(&ELEMENTS), rank);
            }
        }
        b'p' => bind_and_check(&SIGNATURE, &name_value_pairs(&text), None),
        b'o' => _ = destinations(&SIGNATURE, &name_value_pairs(&text)),
        b'j' => check_json(rest, &mut random),
        b'f' => {
            write_file("a.toml", rest);
            check_fabric("a.toml", &[]);
        }
        b's' => check_fabric(random.pick(&["default", "tiled"]), &name_value_pairs(&text)),
        b't' => check_network(text.parse()),
        b'e' => check_network(Topology::from_edge_list(&text)),
        b'r' => check_trace(rest),
        _ => {}
    }
}

/// Whether the input could hold a slash. A value can name a file, and the fuzzer must open only
/// its own. JSON and TOML can spell a slash as an escape, and UTF-16 puts zeros between letters.
fn may_name_another_folder(input: &[u8]) -> bool {
    let mut letters = input.to_ascii_lowercase();
    letters.retain(|&byte| byte != 0);
    let may_escape_a_slash = letters.contains(&b'\\') && letters.windows(2).any(|it| it == b"2f");
    letters.contains(&b'/') || may_escape_a_slash
}

/// Reads the lines of the form `NAME=VALUE`, and passes over the others.
fn name_value_pairs(text: &str) -> Vec<(String, String)> {
    text.lines()
        .filter_map(|line| line.split_once('='))
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .collect()
}

/// Reads a JSON file as all the arguments, and as one of them.
fn check_json(contents: &[u8], random: &mut Random) {
    write_file("a.json", contents);
    bind_and_check(&SIGNATURE, &[], Some(Path::new("a.json")));
    let value = random.pick(&["@a.json", "@a.json:x"]);
    bind_value(value, random.pick(&ELEMENTS), random.below(3));
}

/// A fabric that is accepted must survive being stored, and being split into its two sides.
fn check_fabric(name: &str, settings: &[(String, String)]) {
    let mut sources = Sources::default();
    let fabric = match Fabric::configured(name, settings, &mut sources) {
        Ok(fabric) => fabric,
        Err(error) => return check_rendering(&[error], &sources),
    };
    let stored = Fabric::from_stored(&fabric.to_bare_toml()).expect("a stored fabric reads back");
    assert_eq!(stored.difference(&fabric), None);
    _ = fabric.clone().privileged_side();
    _ = fabric.user_side();
}

/// A trace that is accepted must deliver a packet for each of its rows.
fn check_trace(contents: &[u8]) {
    write_file("trace.csv", contents);
    let path = Path::new("trace.csv");
    let mesh = Description::new("mesh:4x4".parse().expect("the name is right"));
    let test = match ReplayTest::of_file(&mesh, path) {
        Ok(test) => test,
        Err(error) => return check_rendering(&[error], &Sources::default()),
    };
    let mut rows = 0;
    let mut flits = 0;
    let counted = read_trace(path, |packet| {
        rows += 1;
        flits += u64::from(packet.flits);
        Ok(())
    });
    assert_eq!(counted, Ok(()));
    if flits <= MAX_FLITS_REPLAYED {
        assert_eq!(test.run().map(|replay| replay.packets), Ok(rows));
    }
}

/// A topology that is accepted must print as itself, and carry a packet from end to end.
fn check_network(parsed: Result<Topology, String>) {
    let Ok(topology) = parsed else { return };
    assert_eq!(topology.to_string().parse().as_ref(), Ok(&topology));
    let nodes = topology.nodes();
    let settings = Settings::new(topology);
    if settings.validate().is_err() || nodes > MAX_NODES_BUILT {
        return;
    }
    let measured_nodes = Measures::of(&settings).map(|measures| measures.nodes);
    assert_eq!(measured_nodes, Ok(nodes));

    let mut network = Network::new(&settings).expect("the settings are valid");
    let flits = 2;
    network.send(0, nodes - 1, flits, ());
    let mut arrivals = Vec::new();
    while !network.is_idle() {
        network.step(|node, ()| arrivals.push(node));
    }
    assert_eq!(arrivals, [nodes - 1]);
}
