//! Writes the program around the nests, once their accesses are known: the parameters of `main`,
//! the tables, the sizes of flat and fresh arrays, and the operations that may raise.
//!
//! Each of those operations is a closure on a line of its own. The *equivalent* program differs
//! only in those lines: where the operation would raise, it gives the supplied value instead.

use super::affine::{Affine, SCALARS, Symbol};
use super::generator::Generator;
use super::statements::tuple;
use super::storage::{Role, Storage};
use crate::base::value::ScalarType::{self, *};

/// The value that the host supplies. It is valid in every number type.
pub const SUPPLIED: &str = "7";

const LONGEST_TABLE: i64 = 40;

pub struct Parameter {
    pub name: String,
    ty: String,
    pub source: Source,
}

/// What a parameter's argument is.
#[derive(Clone, Copy)]
pub enum Source {
    Symbol(Symbol),
    /// Any value of this type.
    Random(ScalarType),
    Array {
        storage: usize,
        is_declared: bool,
    },
    Size {
        storage: usize,
        dimension: usize,
    },
}

#[derive(Default)]
pub struct Program {
    pub text: String,
    pub equivalent: String,
    pub parameters: Vec<Parameter>,
    /// The sizes that the text gives to arrays.
    pub written_sizes: Vec<Affine>,
}

/// The parts of a program, as they are collected.
#[derive(Default)]
struct Parts {
    tables: String,
    sizes: String,
    raising: String,
    not_raising: String,
    parameters: Vec<Parameter>,
    written_sizes: Vec<Affine>,
    /// The dimensions in the signature that are a name alone, and so need no scalar parameter.
    named_sizes: Vec<String>,
}

impl Parts {
    fn add_parameter(&mut self, name: &str, ty: impl ToString, source: Source) {
        self.parameters.push(Parameter {
            name: name.to_owned(),
            ty: ty.to_string(),
            source,
        });
    }

    /// Adds a closure that computes `operation`, which raises unless `is_safe` holds.
    fn add_operation(&mut self, name: &str, parameters: &str, is_safe: &str, operation: &str) {
        let head = format!("let {name} = |{parameters}|");
        self.raising += &format!("{head} {operation};\n");
        self.not_raising +=
            &format!("{head} if {is_safe} {{ {operation} }} else {{ {SUPPLIED} }};\n");
    }
}

impl Generator {
    pub fn program(&mut self, nests: &str) -> Program {
        let mut parts = Parts::default();
        for (position, storage) in self.storages.iter().enumerate() {
            self.declare_sizes(position, &mut parts);
            self.declare_array(position, &mut parts);
            self.declare_operation(storage, &mut parts);
        }
        let element = self.style.element;
        if mentions(nests, "divide") {
            let operation = self.choices.pick(&["x / y", "x % y"]);
            let parameters = format!("x: {element}, y: {element}");
            parts.add_operation("divide", &parameters, "y != 0", operation);
        }
        let body = format!("{}{nests}{}\n", self.views, tuple(&self.locals));
        self.declare_scalars(&body, &mut parts);

        let declare = |it: &Parameter| format!("{}: {}", it.name, it.ty);
        let parameters: Vec<String> = parts.parameters.iter().map(declare).collect();
        let result = tuple(&vec![element.to_string(); self.locals.len()]);
        let head = format!("fn main({}) -> {result}", parameters.join(", "));
        let Parts { tables, sizes, .. } = &parts;
        let with = |operations| indent(&format!("{tables}{head} {{\n{sizes}{operations}{body}}}"));
        Program {
            text: with(&parts.raising),
            equivalent: with(&parts.not_raising),
            parameters: parts.parameters,
            written_sizes: parts.written_sizes,
        }
    }

    /// Declares the scalars that the program mentions.
    fn declare_scalars(&mut self, body: &str, parts: &mut Parts) {
        let takes_sizes_from_shapes = self.choices.all_but_one_in(4);
        for symbol in SCALARS {
            let name = symbol.name();
            let is_named_size = parts.named_sizes.iter().any(|it| it == name);
            let is_in_a_size = parts.written_sizes.iter().any(|it| it.mentions(symbol));
            if (mentions(body, name) || is_in_a_size) && !(is_named_size && takes_sizes_from_shapes)
            {
                parts.add_parameter(name, self.style.index, Source::Symbol(symbol));
            }
        }
        for (name, ty) in [("s", self.style.element), ("flag", Bool)] {
            if mentions(body, name) {
                parts.add_parameter(name, ty, Source::Random(ty));
            }
        }
    }

    /// Binds the sizes of a fresh array, or the leading dimensions of a flat one.
    fn declare_sizes(&self, position: usize, parts: &mut Parts) {
        let storage = &self.storages[position];
        let dimensions = match storage.role {
            Role::Fresh => 0..storage.rank,
            _ if storage.is_flat => 1..storage.rank,
            _ => return,
        };
        for dimension in dimensions {
            let name = storage.size_name(dimension);
            if let Some(size) = storage.declared_size(dimension) {
                parts.sizes += &format!("let {name} = {size};\n");
                parts.written_sizes.push(size);
            } else {
                let source = Source::Size {
                    storage: position,
                    dimension,
                };
                parts.add_parameter(&name, self.style.index, source);
            }
        }
    }

    fn declare_array(&self, position: usize, parts: &mut Parts) {
        let storage = &self.storages[position];
        let Storage { name, element, .. } = storage;
        let shape: Option<Vec<Affine>> = (0..storage.rank)
            .map(|dimension| storage.declared_size(dimension))
            .collect();
        match (storage.role, shape.as_deref()) {
            (Role::Fresh, _) => return,
            (Role::Table, Some([length]))
                if length.is_constant() && (1..=LONGEST_TABLE).contains(&length.constant) =>
            {
                let entry = |at: i64| (at * at * 5 + 3) % 23;
                let entries: Vec<i64> = (0..length.constant).map(entry).collect();
                parts.tables += &format!("const {name}: [{element}; {length}] = {entries:?};\n");
                return;
            }
            _ => {}
        }
        // A signature can compute only with `i64`.
        let can_be_written = |size: &Affine| self.style.index == I64 || size.is_constant();
        let shape = shape.filter(|sizes| sizes.iter().all(can_be_written));
        let dimensions: Vec<String> = match &shape {
            Some(sizes) if storage.is_flat => {
                let factors: Vec<String> = sizes.iter().map(|it| format!("({it})")).collect();
                vec![factors.join(" * ")]
            }
            Some(sizes) => sizes.iter().map(Affine::to_string).collect(),
            None if storage.is_flat => vec!["_".to_owned()],
            None => vec!["_".to_owned(); storage.rank],
        };
        let qualifier = if storage.role == Role::Output {
            "mut "
        } else {
            ""
        };
        let ty = format!("{qualifier}[{element}; {}]", dimensions.join(", "));
        let source = Source::Array {
            storage: position,
            is_declared: shape.is_some(),
        };
        parts.add_parameter(name, ty, source);
        parts.named_sizes.extend(dimensions);
        parts.written_sizes.extend(shape.unwrap_or_default());
    }

    fn declare_operation(&self, storage: &Storage, parts: &mut Parts) {
        let name = &storage.name;
        if storage.role == Role::Converted {
            let ty = self.style.element;
            let integer = if ty.is_float() { I32 } else { ty };
            parts.add_operation(
                &format!("convert_{name}"),
                &format!("x: {}", storage.element),
                "x < 128",
                &format!("x as {integer} as {ty}"),
            );
        }
        if storage.role == Role::Short {
            let rank = if storage.is_flat { 1 } else { storage.rank };
            let indices = &["i", "j", "k"][..rank];
            let mut parameters = Vec::new();
            let mut tests = Vec::new();
            let mut row = name.clone();
            for index in indices {
                parameters.push(format!("{index}: {}", self.style.index));
                tests.push(format!("{index} >= 0 && ({index} as i64) < len({row})"));
                row += &format!("[{index}]");
            }
            parts.add_operation(
                &format!("read_{name}"),
                &parameters.join(", "),
                &tests.join(" && "),
                &format!("{name}[{}]", indices.join(", ")),
            );
        }
    }
}

pub fn mentions(text: &str, name: &str) -> bool {
    let mut words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
    words.any(|word| word == name)
}

fn indent(text: &str) -> String {
    let mut indented = String::new();
    let mut depth = 0;
    for line in text.lines() {
        depth -= usize::from(line.starts_with('}'));
        indented += &format!("{}{line}\n", "    ".repeat(depth));
        depth += usize::from(line.ends_with('{'));
    }
    indented
}
