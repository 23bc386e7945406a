//! The standard library's modules, embedded from `std/`.

pub const MODULES: &[(&str, &str)] = &[
    ("array", include_str!("../../../std/array.csa")),
    ("cluster", include_str!("../../../std/cluster.csa")),
    ("linalg", include_str!("../../../std/linalg.csa")),
    ("math", include_str!("../../../std/math.csa")),
    ("signal", include_str!("../../../std/signal.csa")),
];

pub fn text(module: &str) -> Option<&'static str> {
    MODULES
        .iter()
        .find(|(name, _)| *name == module)
        .map(|&(_, text)| text)
}

/// The module that offers `item`, for hints. It reads declarations off the starts of lines, to parse nothing.
pub fn module_of(item: &str) -> Option<&'static str> {
    let declares = |line: &str| {
        let mut words = line.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        words.next() == Some("pub") && words.nth(1) == Some(item)
    };
    MODULES
        .iter()
        .find(|(_, text)| text.lines().any(declares))
        .map(|&(name, _)| name)
}
