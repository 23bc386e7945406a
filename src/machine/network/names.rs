//! Choices that users make by name. A name that is not known gets the nearest that is.

/// The entry of `table` with this name, in any case, or words that offer the nearest.
pub fn look_up<T: Copy>(what: &str, name: &str, table: &[(&str, T)]) -> Result<T, String> {
    let wanted = name.trim().to_lowercase().replace(['_', ' '], "-");
    if let Some(&(_, found)) = table.iter().find(|(known, _)| *known == wanted) {
        return Ok(found);
    }
    let names = || table.iter().map(|&(known, _)| known);
    let nearest = names()
        .map(|known| (strsim::damerau_levenshtein(known, &wanted), known))
        .min();
    let hint = match nearest.filter(|&(distance, _)| distance <= wanted.len().div_ceil(3)) {
        Some((_, known)) => format!("did you mean `{known}`?"),
        None => format!("choose from {}", names().collect::<Vec<_>>().join(", ")),
    };
    Err(format!("there is no {what} `{name}`; {hint}"))
}

/// An enum that is read from, and printed as, its variants' names.
macro_rules! named_choice {
    ($what:literal, $choice:ident { $($(#[$doc:meta])* $variant:ident = $name:literal,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $choice { $($(#[$doc])* $variant,)* }

        impl std::str::FromStr for $choice {
            type Err = String;

            fn from_str(name: &str) -> Result<Self, String> {
                super::names::look_up($what, name, &[$(($name, $choice::$variant)),*])
            }
        }

        impl std::fmt::Display for $choice {
            fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                out.pad(match self { $($choice::$variant => $name,)* })
            }
        }
    };
}

pub(super) use named_choice;
