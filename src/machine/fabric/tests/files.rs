//! Reads and writes fabric files, and checks where their mistakes are reported.

use crate::base::source::{Diagnostic, Sources};
use crate::machine::fabric::numeric_keys::NUMERIC_KEYS;
use crate::machine::fabric::{Fabric, MemoryModel};

/// Reads a file. An error comes with the number of its line.
fn read(text: &str) -> Result<Fabric, (Box<Diagnostic>, usize)> {
    let mut sources = Sources::default();
    let file = sources.add("dir/mine.toml", text);
    Fabric::from_toml(file, &sources, None).map_err(|error| {
        let line = sources.position(error.span().expect("a place")).line;
        (Box::new(error), line)
    })
}

#[test]
fn what_is_printed_reads_back() {
    let mut odd = Fabric {
        name: "a \"b\" \\ ö".to_owned(),
        ..Fabric::default()
    };
    odd.memory.model = MemoryModel::Fixed;
    for key in NUMERIC_KEYS {
        if !key.name.starts_with("tiles.") {
            (key.set)(&mut odd, *key.range.end());
        }
    }
    for fabric in Fabric::names().filter_map(Fabric::built_in).chain([odd]) {
        assert_eq!(fabric.validate(), Ok(()));
        assert_eq!(read(&fabric.to_toml()), Ok(fabric.clone()));
        assert_eq!(read(&fabric.to_bare_toml()), Ok(fabric));
    }
}

#[test]
fn missing_keys_take_their_defaults() {
    let mut expected = Fabric {
        name: "mine".to_owned(),
        ..Fabric::default()
    };
    expected.grid.rows = 16;
    expected.cache.bytes = 65_536;
    expected.memory.model = MemoryModel::Fixed;
    let text = "version = 1\r\ngrid.rows = 0x10\r\nmemory = { model = 'fixed' }\r\n\
                [pes]\n[cache]\nbytes = 65_536";
    assert_eq!(read(text), Ok(expected));
}

#[test]
fn a_mistake_is_reported_at_its_line() {
    for (body, code, line, words) in [
        (
            "[memory]\nbnaks = 4",
            "unknown-fabric-key",
            3,
            "did you mean `memory.banks`?",
        ),
        (
            "[cache]\n\nbanks = 4",
            "unknown-fabric-key",
            4,
            "did you mean `memory.banks`?",
        ),
        (
            "[queues]\ndepth = 4",
            "unknown-fabric-key",
            3,
            "`queues.word`, `queues.bit`",
        ),
        (
            "[memory]\nbanks = 12",
            "bad-fabric-value",
            3,
            "a power of two from 1 to 1024",
        ),
        ("queues.word = 1", "bad-fabric-value", 2, "from 2 to"),
        ("latency.sqrt = 256", "bad-fabric-value", 2, "from 1 to 255"),
        ("grid.rows = -3", "bad-fabric-value", 2, "not `-3`"),
        ("grid.rows = 2.5", "bad-fabric-value", 2, "not `2.5`"),
        ("grid.rows = \"8\"", "bad-fabric-value", 2, "a whole number"),
        (
            "memory.model = \"fast\"",
            "bad-fabric-value",
            2,
            "\"cache\" or \"fixed\"",
        ),
        (
            "\ncache.ways = 3",
            "bad-fabric-value",
            3,
            "196608 or 393216",
        ),
        ("tiles.rows = 5", "bad-fabric-value", 2, "a multiple of 5"),
        (
            "tiles.rows = 2\nnetwork.topology = 'ring:4'",
            "bad-fabric-value",
            3,
            "4 nodes, for 2 tiles",
        ),
        ("[grid\n", "bad-fabric-file", 2, "not valid TOML"),
    ] {
        let (error, at) = read(&format!("version = 1\n{body}")).unwrap_err();
        assert_eq!((error.code, at), (code, line), "{body}");
        assert!(
            format!("{} {}", error.message, error.helps.join(" ")).contains(words),
            "{error:?}"
        );
    }
}

#[test]
fn the_version_must_be_given_and_known() {
    for text in ["", "grid.rows = 4", "version = 2\nnew_key = 1"] {
        assert!(read(text).unwrap_err().0.message.contains("version"));
    }
}

#[test]
fn keys_that_depend_on_each_other_are_judged_together() {
    let mut fabric = Fabric::default();
    fabric.set("cache.ways", "3").unwrap();
    assert!(fabric.validate().is_err());
    fabric.set("cache.bytes", "49152").unwrap();
    assert_eq!(fabric.validate(), Ok(()));
}

#[test]
fn a_misspelt_built_in_gets_the_nearest() {
    let error = Fabric::load("smal", &mut Sources::default()).unwrap_err();
    assert_eq!(
        (error.code, error.helps[0].as_str()),
        ("unknown-fabric", "did you mean `small`?")
    );
}
