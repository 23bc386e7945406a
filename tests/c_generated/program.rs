//! The text of a generated program, and the parts of it that may be deleted.

use std::ops::Range;

pub const HEADERS: &str =
    "#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n";

#[derive(Clone, Default)]
pub struct Program {
    /// A `$` stands in front of each name that has file scope. The end of `main` is left out.
    pub lines: Vec<String>,
    /// Without any of these runs of lines, the program is still well defined, or does not compile.
    pub removable: Vec<Range<usize>>,
}

impl Program {
    /// The program as a file of its own.
    pub fn text(&self) -> String {
        format!("{HEADERS}{}}}\n", self.joined(""))
    }

    /// The program with no headers, and with names that let it share a file with others.
    pub fn with_prefix(&self, prefix: &str) -> String {
        self.joined(prefix) + "return 0;\n}\n"
    }

    fn joined(&self, prefix: &str) -> String {
        let lines = self.lines.iter().filter(|line| !line.is_empty());
        lines.map(|line| line.replace('$', prefix) + "\n").collect()
    }

    /// Empties those lines, so that the others keep their numbers.
    pub fn without(&self, lines: Range<usize>) -> Program {
        let mut program = self.clone();
        program.lines[lines].fill(String::new());
        program
    }
}
