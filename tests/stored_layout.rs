//! Pins the order of every variant and field that a `.csab` or `.csas` file may hold.
//!
//! Those files are in the postcard encoding, which stores positions and no names. So a type that
//! derives `Deserialize` is part of a file format. This test finds all such types in the source,
//! private ones too, and compares them with `tests/stored_layout.txt`.
//!
//! An enum may gain variants at its end. Anything else changes the format, and needs a new version
//! with a migration. If a name alone has changed, change it in the list too.

use std::collections::BTreeSet;
use std::path::Path;

use syn::{Attribute, Field, Fields, Item};

const PINNED: &str = include_str!("stored_layout.txt");

fn derives_deserialize(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| {
        let list = attribute.meta.require_list();
        attribute.path().is_ident("derive")
            && list.is_ok_and(|list| list.tokens.to_string().contains("Deserialize"))
    })
}

fn is_stored(field: &Field) -> bool {
    !field.attrs.iter().any(|attribute| {
        let list = attribute.meta.require_list();
        attribute.path().is_ident("serde")
            && list.is_ok_and(|list| list.tokens.to_string() == "skip")
    })
}

/// Returns a name with its fields, such as `Counting(next,step,left)`, or `Given(_)` for a tuple.
fn with_fields(name: &syn::Ident, fields: &Fields) -> String {
    let stored = fields.iter().filter(|field| is_stored(field));
    let names = stored.map(|field| match &field.ident {
        Some(name) => name.to_string(),
        None => "_".to_owned(),
    });
    let names: Vec<String> = names.collect();
    if names.is_empty() {
        return name.to_string();
    }
    format!("{name}({})", names.join(","))
}

fn layout_of(item: &Item) -> Option<String> {
    match item {
        Item::Struct(item) if derives_deserialize(&item.attrs) => {
            Some(format!("struct {}", with_fields(&item.ident, &item.fields)))
        }
        Item::Enum(item) if derives_deserialize(&item.attrs) => {
            let variants = item.variants.iter();
            let variants: Vec<String> = variants
                .map(|it| with_fields(&it.ident, &it.fields))
                .collect();
            Some(format!("enum {}: {}", item.ident, variants.join(" ")))
        }
        _ => None,
    }
}

fn collect_layouts(path: &Path, layouts: &mut BTreeSet<String>) {
    if path.is_dir() {
        for entry in path.read_dir().unwrap() {
            collect_layouts(&entry.unwrap().path(), layouts);
        }
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        let file = syn::parse_file(&std::fs::read_to_string(path).unwrap()).unwrap();
        layouts.extend(file.items.iter().filter_map(layout_of));
    }
}

#[test]
fn stored_types_keep_their_order() {
    let mut found = BTreeSet::new();
    collect_layouts(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("src"),
        &mut found,
    );
    let pinned: BTreeSet<String> = PINNED.lines().map(str::to_owned).collect();
    let missing: Vec<&String> = pinned.difference(&found).collect();
    let unpinned: Vec<&String> = found.difference(&pinned).collect();
    assert!(
        missing.is_empty() && unpinned.is_empty(),
        "pinned, but not in the source: {missing:#?}\nin the source, but not pinned: {unpinned:#?}"
    );
}
