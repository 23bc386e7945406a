//! Generates programs straight from the grammar. They parse, but few would pass the checker.
//!
//! So they have what the other generators never write: any expression in any place, needless
//! parentheses, empty lists, and a comma after the last element of a list.

use super::super::program_generator::choices::Choices;

/// Each nonterminal with its alternatives, the shortest first. An alternative is a list of words.
/// A word that names a nonterminal is expanded, and `X,*` is a list of `X` with commas.
const RULES: &[(&str, &[&str])] = &[
    ("File", &["Item", "Item File", "Item Item File", ""]),
    (
        "Item",
        &[
            "Declaration",
            "Declaration",
            "pub Declaration",
            "use Name :: Name ;",
            "use std :: Name :: { Name,* } ;",
        ],
    ),
    (
        "Declaration",
        &[
            "type Name = Type ;",
            "const Name : Type = Expr ;",
            "fn Name ( Parameter,* ) Block",
            "fn Name ( ) -> Type Block",
            "fn Name < Generic,* > ( Parameter,* ) -> Type Block",
        ],
    ),
    ("Generic", &["Name", "Name : Num"]),
    ("Parameter", &["Name : Type", "_ : Type"]),
    (
        "Type",
        &[
            "i64",
            "Name",
            "( Type,* )",
            "[ Type ]",
            "mut [ Type ; _ , Expr,* ]",
            "[ Type ; Expr ]",
            "fn ( Type,* )",
            "fn ( Type,* ) -> Type",
        ],
    ),
    ("Pattern", &["Name", "_", "( Pattern,* )"]),
    ("Annotated", &["Pattern", "Pattern : Type"]),
    (
        "Block",
        &[
            "{ }",
            "{ Simple }",
            "{ Simple }",
            "{ Statements }",
            "{ Statements Simple }",
        ],
    ),
    ("Statements", &["Statement", "Statement Statements"]),
    (
        "Statement",
        &["Simple ;", "let Annotated = Expr ;", "Blocky", "Blocky ;"],
    ),
    (
        "Simple",
        &[
            "Name",
            "Plain Suffixes",
            "Plain Operator Chain",
            "Name [ Expr ] Assign Expr",
            "Closure",
        ],
    ),
    ("Assign", &["=", "+=", ">>="]),
    ("Blocky", &["Block", "If", "If", "Loop"]),
    (
        "If",
        &[
            "if Expr Block",
            "if Expr Block else Block",
            "if Expr Block else If",
        ],
    ),
    (
        "Loop",
        &[
            "while Expr Block",
            "For Block",
            "For while Expr Block",
            "par For Block",
            "par ( Expr ) For Block",
            "loop Annotated = Expr For Block",
            "loop Annotated = Expr while Expr Block",
            "loop Annotated = Expr For while Expr Block",
        ],
    ),
    (
        "For",
        &[
            "for _ in Iterable",
            "for Name in Iterable",
            "unroll ( Expr ) for i in Iterable",
        ],
    ),
    (
        "Iterable",
        &["Expr", "Expr .. Expr", "Expr ..= Expr step Expr"],
    ),
    (
        "Expr",
        &[
            "Name",
            "Operand",
            "Operand",
            "Chain",
            "Chain Compare Chain",
            "Logic",
            "Closure",
        ],
    ),
    (
        "Closure",
        &["|| Expr", "| Annotated,* | Expr", "| Name | Blocky"],
    ),
    (
        "Logic",
        &[
            "Chain && Chain",
            "Chain || Logic",
            "Chain Compare Chain && Logic",
        ],
    ),
    ("Chain", &["Operand", "Operand Operator Chain"]),
    ("Compare", &["<", ">", "==", "<="]),
    ("Operator", &["+", "+", "-", "*", "/", "|", "^", "&", "<<"]),
    ("Operand", &["Plain", "Unary", "Unary", "Unary as f64"]),
    (
        "Unary",
        &[
            "Plain",
            "Plain Suffixes",
            "- Unary",
            "! Unary",
            "Blocky",
            "Blocky Suffixes",
        ],
    ),
    ("Suffixes", &["Suffix", "Suffix", "Suffix Suffixes"]),
    (
        "Suffix",
        &[
            ". 0",
            "( Expr,* )",
            "( Expr,* )",
            "[ Expr ]",
            "[ Expr , Expr,* ]",
            "[ .. ]",
            "[ Expr .. ]",
            "[ .. Expr ]",
            "[ Expr .. Expr ]",
        ],
    ),
    (
        "Plain",
        &[
            "Name",
            "Name",
            "Literal",
            "( Expr )",
            "( Expr,* )",
            "[ Expr,* ]",
            "[ Table ]",
        ],
    ),
    (
        "Table",
        &[
            "Literal,*",
            "Literal , - 1 , 123456789 , Name , 3.141592653589793 , Table",
        ],
    ),
    (
        "Literal",
        &[
            "1",
            "0xff_u8",
            "2.50e-3",
            "true",
            "'\\''",
            "\"//größe/*\"",
            "\"two\t\n\nlines\"",
        ],
    ),
    (
        "Name",
        &[
            "x",
            "step",
            "total",
            "a_rather_long_name",
            "a_name_that_takes_a_third_of_a_line",
        ],
    ),
];

pub fn generate(mut choices: Choices) -> String {
    let max_depth = 8 + choices.below(16);
    let mut writer = Writer {
        choices,
        fuel: 1500,
        text: String::new(),
    };
    writer.expand("File", max_depth);
    writer.text
}

struct Writer {
    choices: Choices,
    /// How many more words may be expanded freely. After that, each takes its first alternative.
    fuel: usize,
    text: String,
}

impl Writer {
    fn expand(&mut self, word: &str, depth_left: usize) {
        self.fuel = self.fuel.saturating_sub(1);
        let is_free = depth_left > 0 && self.fuel > 0;
        if let Some(element) = word.strip_suffix(",*") {
            let count = if is_free { self.choices.below(4) } else { 0 };
            return self.list(element, count, depth_left);
        }
        let Some((_, alternatives)) = RULES.iter().find(|(name, _)| *name == word) else {
            self.text += word;
            self.text += " ";
            return;
        };
        let alternative = if is_free || word == "Name" {
            self.choices.pick(alternatives)
        } else {
            alternatives[0]
        };
        for word in alternative.split(' ') {
            self.expand(word, depth_left.saturating_sub(1));
        }
    }

    fn list(&mut self, element: &str, count: usize, depth_left: usize) {
        for position in 0..count {
            self.expand(element, depth_left);
            if position + 1 < count || self.choices.one_in(3) {
                self.text += ", ";
            }
        }
    }
}
