//! Writes the pieces of SystemVerilog that the generated modules are made of.

use std::fmt::Display;

const MAX_COLUMNS: usize = 100;

pub const BIT: &str = "logic";
pub const BYTE: &str = "logic [7:0]";
pub const NUMBER: &str = "logic [31:0]";
pub const WORD: &str = "logic [63:0]";
pub const ADDRESS: &str = "logic [csa_pkg::ADDRESS_BITS-1:0]";
pub const ACCESS: &str = "csa_pkg::access_t";
pub const FAULT: &str = "csa_pkg::fault_t";

pub const FALSE: &str = "1'b0";
pub const TRUE: &str = "1'b1";

/// Returns the type of a vector. The language has no empty one, so that gets one bit.
pub fn vector(bits: usize) -> String {
    format!("logic [{}:0]", bits.max(1) - 1)
}

pub fn bit(value: bool) -> &'static str {
    if value { TRUE } else { FALSE }
}

pub fn word(value: u64) -> String {
    format!("64'h{value:x}")
}

/// Returns the constant of `csa_pkg` for a type, an operation, a test or a kind of exception.
pub fn constant(name: &str) -> String {
    format!("csa_pkg::{}", name.to_uppercase().replace('-', "_"))
}

/// Returns a vector of the fields, with the first one lowest.
pub fn concatenation(fields: impl IntoIterator<Item = String>) -> String {
    let mut fields: Vec<String> = fields.into_iter().collect();
    fields.reverse();
    format!("{{{}}}", fields.join(", "))
}

/// Returns a constant vector of the bits, with the first one lowest.
pub fn mask(bits: impl IntoIterator<Item = bool>) -> String {
    let digits = bits.into_iter().map(|it| if it { '1' } else { '0' });
    let mut digits: Vec<char> = digits.collect();
    digits.reverse();
    format!("{}'b{}", digits.len(), String::from_iter(digits))
}

/// Returns an expression that holds if all the terms do.
pub fn all_of(terms: &[String]) -> String {
    if terms.is_empty() {
        TRUE.to_owned()
    } else {
        terms.join(" && ")
    }
}

/// An instance of a module, which [`Body::add`] writes.
pub struct Instance {
    module: String,
    name: String,
    parameters: Vec<String>,
    pins: Vec<String>,
    /// The declarations of the wires that only this instance drives.
    wires: Vec<String>,
}

impl Instance {
    pub fn new(module: &str, name: String) -> Instance {
        Instance {
            module: module.to_owned(),
            name,
            parameters: Vec::new(),
            pins: Vec::new(),
            wires: Vec::new(),
        }
    }

    pub fn parameter(&mut self, name: &str, value: impl Display) {
        self.parameters.push(format!(".{name}({value})"));
    }

    pub fn connect(&mut self, pin: &str, signal: impl Display) {
        self.pins.push(format!(".{pin}({signal})"));
    }

    pub fn connect_clock(&mut self) {
        self.pins.push(".clock, .reset".to_owned());
    }

    /// Connects an output to a new wire, which only later lines can read.
    pub fn drive(&mut self, pin: &str, ty: &str, wire: &str) {
        self.wires.push(format!("{ty} {wire};"));
        self.connect(pin, wire);
    }

    /// Connects an output to a wire whose name tells linters that nothing reads it.
    pub fn leave_open(&mut self, pin: &str, ty: &str) {
        let wire = format!("unused_{}_{pin}", self.name);
        self.drive(pin, ty, &wire);
    }
}

/// The inside of a module.
#[derive(Default)]
pub struct Body {
    /// The wires that may be read above the line that drives them.
    declarations: String,
    statements: String,
}

impl Body {
    pub fn declare(&mut self, ty: &str, wire: &str) {
        self.declarations += &format!("  {ty} {wire};\n");
    }

    /// Adds an indented line, and breaks it at spaces if it is long.
    pub fn line(&mut self, line: &str) {
        self.statements += &fill("  ", line.split(' '));
    }

    pub fn assign(&mut self, signal: &str, value: &str) {
        self.line(&format!("assign {signal} = {value};"));
    }

    /// Starts a paragraph with a comment of one line.
    pub fn heading(&mut self, comment: &str) {
        self.statements += &format!("\n  // {comment}\n");
    }

    pub fn add(&mut self, instance: Instance) {
        let Instance { module, name, .. } = &instance;
        for wire in &instance.wires {
            self.line(wire);
        }
        if instance.parameters.is_empty() {
            self.line(&format!("{module} {name} ("));
        } else {
            let parameters = instance.parameters.join(", ");
            self.line(&format!("{module} #({parameters}) {name} ("));
        }
        self.statements += &fill("      ", instance.pins.join(", ").split(' '));
        self.line(");");
    }

    pub fn into_text(self) -> String {
        self.declarations + &self.statements
    }
}

/// Joins words with spaces, on as many lines as they need. Later lines are indented as pins are.
fn fill<'a>(indent: &str, words: impl Iterator<Item = &'a str>) -> String {
    let mut text = String::new();
    let mut line = indent.to_owned();
    for (position, word) in words.enumerate() {
        if position > 0 && line.len() + 1 + word.len() > MAX_COLUMNS {
            text += &format!("{line}\n");
            line = "      ".to_owned();
        } else if position > 0 {
            line.push(' ');
        }
        line += word;
    }
    format!("{text}{line}\n")
}
