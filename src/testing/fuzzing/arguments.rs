//! What a command line gives or names. The first byte says which kind the rest is.

use std::path::Path;
use std::sync::LazyLock;

use super::files::{ELEMENTS, bind_and_check, read, write};
use super::{Dice, draw};
use crate::api::pipeline::front::{self, FrontOptions, RootFile};
use crate::base::source::Sources;
use crate::base::value::Signature;
use crate::io::data::destinations;
use crate::machine::fabric::Fabric;
use crate::machine::network::{Measures, Network, Settings, Topology};

/// Larger networks are allowed, but take seconds to build.
const MOST_NODES_BUILT: u32 = 64;

/// Its sizes depend on each other, so that they have to be solved.
static SIGNATURE: LazyLock<Signature> = LazyLock::new(|| {
    let text = "fn main(n: i64, a: [i32; n + 1], x: [f32; h, w], y: mut [u8; h * n, w / n - 1]) -> (i64, (f32, bool)) {
        (n, (x[0, 0], true))
    }";
    let program = RootFile {
        name: "main.csa".to_owned(),
        text: text.to_owned(),
        folder: None,
    };
    let kernel = front::kernel(
        &program,
        &FrontOptions::default(),
        &mut Sources::default(),
        &mut Vec::new(),
    );
    kernel.expect("the program is right").signature
});

pub fn any(input: &[u8]) {
    let Some((kind, rest)) = input.split_first().filter(|_| !may_leave_the_folder(input)) else {
        return;
    };
    let (text, mut dice) = (String::from_utf8_lossy(rest), Dice::of(input));
    let pairs = text.lines().filter_map(|line| line.split_once('='));
    let pairs: Vec<_> = pairs
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .collect();
    match kind {
        b'v' => (0..4).for_each(|rank| read(&text, dice.pick(&ELEMENTS), rank)),
        b'p' => bind_and_check(&SIGNATURE, &pairs, None),
        b'o' => _ = destinations(&SIGNATURE, &pairs),
        b'j' => {
            write("a.json", rest);
            bind_and_check(&SIGNATURE, &[], Some(Path::new("a.json")));
            read(
                dice.pick(&["@a.json", "@a.json:x"]),
                dice.pick(&ELEMENTS),
                dice.below(3),
            );
        }
        b'f' => {
            write("a.toml", rest);
            fabric("a.toml", &[]);
        }
        b's' => fabric(dice.pick(&["default", "tiled"]), &pairs),
        b't' => network(text.parse()),
        b'e' => network(Topology::from_edge_list(&text)),
        _ => {}
    }
}

/// Values can name files, and the fuzzer must meet only its own. JSON and TOML can spell a slash as an escape.
fn may_leave_the_folder(input: &[u8]) -> bool {
    let letters: Vec<u8> = input
        .iter()
        .filter(|&&byte| byte != 0)
        .map(u8::to_ascii_lowercase)
        .collect();
    letters.contains(&b'/')
        || (letters.contains(&b'\\') && letters.windows(2).any(|pair| pair == b"2f"))
}

fn fabric(name: &str, settings: &[(String, String)]) {
    let mut sources = Sources::default();
    match Fabric::configured(name, settings, &mut sources) {
        Ok(fabric) => {
            let stored =
                Fabric::from_stored(&fabric.to_bare_toml()).expect("a stored fabric reads back");
            assert_eq!(stored.difference(&fabric), None);
            _ = (fabric.clone().privileged_side(), fabric.user_side());
        }
        Err(problem) => draw(&[problem], &sources),
    }
}

fn network(topology: Result<Topology, String>) {
    let Ok(topology) = topology else { return };
    assert_eq!(topology.to_string().parse().as_ref(), Ok(&topology));
    let (nodes, settings) = (topology.nodes(), Settings::new(topology));
    if settings.validate().is_err() || nodes > MOST_NODES_BUILT {
        return;
    }
    assert_eq!(
        Measures::of(&settings).map(|measures| measures.nodes),
        Ok(nodes)
    );
    let (mut network, mut arrived) = (
        Network::new(&settings).expect("the settings are valid"),
        Vec::new(),
    );
    network.send(0, nodes - 1, 2, ());
    while !network.is_idle() {
        network.step(|node, ()| arrived.push(node));
    }
    assert_eq!(arrived, [nodes - 1]);
}
