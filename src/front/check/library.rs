//! The standard library's modules, embedded from `std/`.

/// The name and the source of each module.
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

/// Returns the module that exports `item`, for a help. To avoid parsing the whole library, it looks
/// for a line that starts like `pub fn item`.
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
