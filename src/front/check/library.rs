//! The standard library's modules, embedded from `std/`.

/// The name and the source of each module.
pub const MODULES: &[(&str, &str)] = &[
    ("array", include_str!("../../../std/array.csa")),
    ("cluster", include_str!("../../../std/cluster.csa")),
    ("linalg", include_str!("../../../std/linalg.csa")),
    ("math", include_str!("../../../std/math.csa")),
    ("signal", include_str!("../../../std/signal.csa")),
];

/// Modules that only the library itself can import.
const INTERNAL_MODULES: &[(&str, &str)] = &[
    (
        "math::circular",
        include_str!("../../../std/math/circular.csa"),
    ),
    (
        "math::exponential",
        include_str!("../../../std/math/exponential.csa"),
    ),
    ("math::float", include_str!("../../../std/math/float.csa")),
    (
        "math::logarithm",
        include_str!("../../../std/math/logarithm.csa"),
    ),
    (
        "math::quadrant",
        include_str!("../../../std/math/quadrant.csa"),
    ),
    (
        "math::remainder",
        include_str!("../../../std/math/remainder.csa"),
    ),
    ("math::series", include_str!("../../../std/math/series.csa")),
];

pub fn text(module: &str) -> Option<&'static str> {
    find_text(MODULES, module)
}

/// Returns the name and the text of every module, the internal ones too.
pub fn all_modules() -> impl Iterator<Item = (&'static str, &'static str)> {
    MODULES.iter().chain(INTERNAL_MODULES).copied()
}

/// Returns what messages call a module's file, such as `std/math/float.csa`.
pub fn file_name(module: &str) -> String {
    format!("std/{}.csa", module.replace("::", "/"))
}

pub fn internal_text(module: &str) -> Option<&'static str> {
    find_text(INTERNAL_MODULES, module)
}

fn find_text(modules: &[(&str, &'static str)], module: &str) -> Option<&'static str> {
    modules
        .iter()
        .find(|(name, _)| *name == module)
        .map(|&(_, text)| text)
}

/// A public item of the library.
pub struct Export {
    pub module: &'static str,
    pub name: &'static str,
    pub is_function: bool,
}

/// Lists the library's items, for a help. To avoid parsing the whole library, it looks for lines
/// that start like `pub fn item`.
pub fn exports() -> impl Iterator<Item = Export> {
    MODULES.iter().flat_map(|&(module, text)| {
        text.lines().filter_map(move |line| {
            let declaration = line.strip_prefix("pub ")?;
            let mut words = declaration.split(|c: char| !c.is_alphanumeric() && c != '_');
            Some(Export {
                module,
                is_function: words.next()? == "fn",
                name: words.next()?,
            })
        })
    })
}

pub fn module_of(item: &str) -> Option<&'static str> {
    let export = exports().find(|export| export.name == item)?;
    Some(export.module)
}
