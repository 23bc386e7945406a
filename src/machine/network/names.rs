//! Looks up the choices that users make by name, and suggests a correction for an unknown name.

/// Returns the entry of `table` that has this name. Case does not matter, and `_` or a space may
/// stand for `-`. `kind` says what the table holds, for the error message.
pub fn look_up<T: Copy>(kind: &str, name: &str, table: &[(&str, T)]) -> Result<T, String> {
    let wanted = name.trim().to_lowercase().replace(['_', ' '], "-");
    if let Some(&(_, entry)) = table.iter().find(|(known, _)| *known == wanted) {
        return Ok(entry);
    }
    let known_names: Vec<&str> = table.iter().map(|&(known, _)| known).collect();
    let hint = match closest(&wanted, &known_names) {
        Some(known) => format!("did you mean `{known}`?"),
        None => format!("choose from {}", known_names.join(", ")),
    };
    Err(format!("there is no {kind} `{name}`; {hint}"))
}

/// Returns the known name that is the fewest edits from `wanted`, if that takes no more than one
/// edit for every three letters.
fn closest<'a>(wanted: &str, known_names: &[&'a str]) -> Option<&'a str> {
    let (edits, name) = known_names
        .iter()
        .map(|&known| (strsim::damerau_levenshtein(known, wanted), known))
        .min()?;
    (edits <= wanted.len().div_ceil(3)).then_some(name)
}

/// Defines an enum whose variants have names, which `FromStr` reads and `Display` prints.
///
/// The enum is `non_exhaustive`, so that the library can show it and still gain variants.
macro_rules! named_choice {
    (
        $(#[$choice_doc:meta])*
        $choice:ident, called $kind:literal {
            $($(#[$variant_doc:meta])* $variant:ident = $name:literal,)*
        }
    ) => {
        $(#[$choice_doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $choice { $($(#[$variant_doc])* $variant,)* }

        impl std::str::FromStr for $choice {
            type Err = String;

            fn from_str(name: &str) -> Result<Self, String> {
                super::names::look_up($kind, name, &[$(($name, $choice::$variant)),*])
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
