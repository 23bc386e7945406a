//! The errors of C programs. A *refusal* is about valid C that the fabric cannot run.

use crate::base::source::{Diagnostic, Span};

/// The error is boxed to keep the stack frames of the deep recursion small.
pub type Checked<T> = Result<T, Box<Diagnostic>>;

/// Something that is not supported, by its name, with what to write in its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Feature {
    pub name: &'static str,
    pub instead: &'static str,
}

const fn feature(name: &'static str, instead: &'static str) -> Feature {
    Feature { name, instead }
}

pub const UNION: Feature = feature(
    "`union`",
    "use a `struct`; to read the bits of a float, `memcpy` it to an integer of the same size",
);
pub const BIT_FIELD: Feature = feature("a bit-field", "use a whole integer, with masks and shifts");
pub const LONG_DOUBLE: Feature = feature("`long double`", "use `double`");
pub const OTHER_FLOAT: Feature = feature("this kind of float", "use `float` or `double`");
pub const COMPLEX: Feature = feature("`_Complex`", "use a `struct` of two floats");
pub const FLEXIBLE_MEMBER: Feature = feature(
    "a flexible array member",
    "give the array a fixed length, or make the member a pointer",
);
pub const VARIABLE_MEMBER: Feature = feature(
    "a member of variable length",
    "give the array a fixed length, or make the member a pointer",
);
pub const PACKING: Feature = feature(
    "a packed or aligned `struct`",
    "remove the attribute or pragma: the fabric lays members out in its own way",
);
pub const ATTRIBUTE: Feature = feature(
    "an attribute that changes what a program does",
    "remove the attribute, and write its effect in plain C",
);
pub const VARIADIC: Feature = feature(
    "reading variable arguments with `va_list`",
    "give the function fixed parameters, or make it a macro",
);
pub const ASSEMBLY: Feature = feature("`asm`", "write the same computation in C");
pub const GOTO_BACK_INTO_BLOCK: Feature = feature(
    "a backward `goto` into a block",
    "write the repetition as a loop, or move the label out of its block",
);
pub const JUMP_IN_EXPRESSION: Feature = feature(
    "a label in a statement expression",
    "move the statements out of the expression",
);
pub const POINTER_AS_INTEGER: Feature = feature(
    "converting between a pointer and an integer",
    "a pointer has no numeric address here, so use an index, or a difference of two pointers",
);
pub const REDUCTION_THROUGH_POINTER: Feature = feature(
    "any use but an update of what is reduced through a pointer",
    "use the elements only as in `a[i] += x;`, or name an array in the clause",
);
pub const VOID_ARITHMETIC: Feature = feature(
    "arithmetic on `void *`",
    "convert the pointer to the type of what it points to first",
);
pub const GENERIC: Feature = feature(
    "`_Generic` on a pointer, a `char` or a `long`",
    "call the function for that type directly",
);
pub const WIDE_STRING: Feature = feature("a wide string", "use a plain string, in UTF-8");

pub fn unsupported(span: Span, feature: Feature) -> Box<Diagnostic> {
    refusal(span, feature.name, feature.instead)
}

pub fn refusal(span: Span, name: &str, instead: &str) -> Box<Diagnostic> {
    let error = Diagnostic::error("unsupported-c", format!("{name} is not supported"));
    Box::new(error.label(span, "used here").help(instead))
}

pub fn is_refusal(problem: &Diagnostic) -> bool {
    problem.code == "unsupported-c"
}

/// Returns the error for code that is not valid C.
pub fn invalid(span: Span, message: impl Into<String>) -> Box<Diagnostic> {
    Box::new(Diagnostic::error("invalid-c", message).label(span, "here"))
}

/// Returns the error for the use of a function or a variable that is only declared.
pub fn undefined(span: Span, name: &str, what_is_missing: &str) -> Box<Diagnostic> {
    let help = match name {
        "setjmp" | "_setjmp" | "longjmp" | "sigsetjmp" | "siglongjmp" => {
            "`setjmp` is not supported: return a status from each function instead"
        }
        "fopen" | "fclose" | "fread" | "fwrite" | "fscanf" | "scanf" | "fgets" | "fgetc"
        | "getc" | "getchar" | "open" | "read" | "write" | "close" => {
            "files and input are not supported: give the data as arguments, with `--entry`"
        }
        "time" | "clock" | "gettimeofday" | "clock_gettime" | "omp_get_wtime" => {
            "the fabric has no clock to read: remove the timing, since a run reports its cycles"
        }
        _ => "the built-in library lacks it too: define it, or add its file with `--with`",
    };
    let error = Diagnostic::error(
        "no-definition",
        format!("`{name}` has no {what_is_missing}"),
    );
    Box::new(error.label(span, "used here").help(help))
}
