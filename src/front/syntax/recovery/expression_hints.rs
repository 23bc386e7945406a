//! Recognises common slips, and habits from Rust, C and Python, at the place where the parser stopped.

use super::site::{Mistake, Repair};
use crate::base::source::{Diagnostic, Span};
use crate::base::value::Operation;
use crate::front::syntax::token::{Kind, Token};

type Advice = Option<(Diagnostic, Repair)>;

const RUNNING_VALUE: &str =
    "a value that changes is the state of a loop: `loop sum = 0 for x in a { sum + x }`";

pub fn recognise(mistake: &Mistake) -> Advice {
    let recognisers = [
        reserved,
        between_items,
        unclosed,
        words,
        dots,
        loops,
        bindings,
        slices,
        types,
        operators,
        semicolons,
    ];
    recognisers.iter().find_map(|recognise| recognise(mistake))
}

fn foreign(place: Span, message: impl Into<String>, help: impl Into<String>) -> Diagnostic {
    Diagnostic::error("foreign-syntax", message)
        .label(place, "not written this way here")
        .help(help)
}

fn reserved(mistake: &Mistake) -> Advice {
    let found = mistake.found();
    let word = mistake.spelling(found);
    let is_word =
        word.starts_with(|letter: char| letter.is_ascii_lowercase()) && found.kind != Kind::Name;
    let used_as_name = matches!(
        mistake.after(1).kind,
        Kind::Colon | Kind::Assign | Kind::In | Kind::Comma
    );
    if is_word && mistake.expects("name") && used_as_name {
        let diagnostic = Diagnostic::error(
            "reserved-word",
            format!("`{word}` is a keyword, so it cannot be a name"),
        )
        .label(found.span, "used as a name")
        .help(format!("choose another, such as `{word}_`"));
        return Some((diagnostic, Repair::Abandon));
    }
    let instead = match word {
        "break" => {
            "end a loop early with a `while` condition: `for i in 0..n while a[i] >= 0 { … }`"
        }
        "continue" => "put the rest of the loop's body inside an `if`",
        "return" => {
            "a function's value is its last expression, with no `;`; choose between values with `if` and `else`"
        }
        "match" => "choose with `if … { … } else if … { … } else { … }`",
        "struct" => "group values in a tuple, and name it with `type Point = (f64, f64);`",
        "enum" => "number the cases with constants: `const RED: u8 = 0;`",
        _ => return None,
    };
    let diagnostic = Diagnostic::error("reserved-word", format!("this language has no `{word}`"));
    Some((
        diagnostic
            .label(found.span, "a reserved word")
            .help(instead),
        mistake.skip(),
    ))
}

fn between_items(mistake: &Mistake) -> Advice {
    let found = mistake.found();
    let word = mistake.spelling(found);
    if !mistake.expects_item() {
        let nested = mistake.expects("let")
            && matches!(found.kind, Kind::Fn | Kind::Const | Kind::Type | Kind::Use);
        let help = match found.kind {
            Kind::Fn => "move it out, or bind a closure: `let twice = |x| x * 2;`",
            Kind::Const => "move it out, or bind the value with `let`",
            _ => "move it to the top of the file",
        };
        return nested.then(|| {
            (
                foreign(
                    found.span,
                    format!("`{word}` cannot be inside a function"),
                    help,
                ),
                mistake.skip(),
            )
        });
    }
    let help = match word {
        ";" => "remove it: no `;` follows a function",
        "}" => "it closes nothing: remove it, or add the `{` that is missing above",
        "let" | "static" | "var" => "outside a function, write a constant: `const N: i64 = 8;`",
        "import" | "from" | "mod" | "using" => "import names with `use std::array::{map, sum};`",
        "typedef" => "name a type with `type Real = f64;`",
        _ if (1..=2).any(|ahead| mistake.after(ahead).kind == Kind::OpenParen)
            && found.kind == Kind::Name =>
        {
            "a function is written `fn name(x: i64) -> i64 { … }`, and statements belong inside one"
        }
        _ => return None,
    };
    Some((mistake.unexpected().help(help), mistake.skip()))
}

/// Blames the first `{` whose `}` is indented less than it, or else the innermost open one.
fn unclosed(mistake: &Mistake) -> Advice {
    if mistake.found().kind != Kind::End || !mistake.expects("}") {
        return None;
    }
    let indent = |line_start: Token| {
        mistake.text[..line_start.span.start as usize]
            .bytes()
            .rev()
            .take_while(|byte| b" \t".contains(byte))
            .count()
    };
    let (mut open, mut suspect) = (Vec::new(), None);
    for line in mistake.tokens.chunk_by(|a, b| a.line == b.line) {
        let depth = indent(line[0]);
        for (position, &token) in line.iter().enumerate() {
            if token.kind == Kind::OpenBrace {
                open.push((token, depth));
            } else if token.kind == Kind::CloseBrace {
                suspect = suspect.or(open
                    .pop()
                    .filter(|&(_, opened)| position == 0 && depth < opened));
            }
        }
    }
    let (brace, _) = suspect.or(open.pop())?;
    let diagnostic = Diagnostic::error("unclosed-brace", "this `{` is never closed")
        .label(brace.span, "it opens here")
        .help("add the missing `}`");
    Some((diagnostic, Repair::Abandon))
}

fn words(mistake: &Mistake) -> Advice {
    let (found, previous) = (mistake.found(), mistake.before(1));
    let is_elif = |position: &usize| {
        matches!(
            mistake.spelling(mistake.token(*position)),
            "elif" | "elsif" | "elseif"
        ) && mistake.token(position.wrapping_sub(1)).kind == Kind::CloseBrace
    };
    let spelt = |position: usize, symbol: &str, kinds: &[Kind]| {
        let token = mistake.tokens[position];
        let message = format!("`{}` is written `{symbol}`", mistake.spelling(token));
        Some((
            foreign(token.span, message, format!("replace it with `{symbol}`")),
            mistake.replace(position, kinds),
        ))
    };
    if let Some(position) = [mistake.at]
        .into_iter()
        .chain(mistake.statement_start())
        .find(is_elif)
    {
        return spelt(position, "else if", &[Kind::Else, Kind::If]);
    }
    match (mistake.spelling(previous), mistake.spelling(found)) {
        ("not", _) if previous.kind == Kind::Name => spelt(mistake.at - 1, "!", &[Kind::Bang]),
        (_, "and") if mistake.expects_operator() => spelt(mistake.at, "&&", &[Kind::AndAlso]),
        (_, "or") if mistake.expects_operator() => spelt(mistake.at, "||", &[Kind::OrElse]),
        (_, "xor") if mistake.expects_operator() => spelt(mistake.at, "^", &[Kind::Caret]),
        (_, "mod") if mistake.expects_operator() => {
            spelt(mistake.at, "%", &[Kind::Product(Operation::Rem)])
        }
        ("lambda", _) => Some((
            foreign(previous.span, "there is no `lambda`", "write `|x| x + 1`"),
            mistake.skip(),
        )),
        (name, "!") if previous.kind == Kind::Name && mistake.after(1).kind.nesting() > 0 => {
            let help = match name {
                "assert" | "assert_eq" => "call the built-in: `assert(x == y, \"why\")`",
                "vec" => "make an array with `array(value, n)` or `[1, 2, 3]`",
                "panic" | "unreachable" => "stop the program with `assert(false, \"why\")`",
                _ => {
                    "a program shows values by returning them from `main`, or by storing them in a `mut` array"
                }
            };
            Some((
                foreign(
                    previous.to(found),
                    format!("there are no macros such as `{name}!`"),
                    help,
                ),
                mistake.skip(),
            ))
        }
        _ => None,
    }
}

fn dots(mistake: &Mistake) -> Advice {
    let (found, previous, next) = (mistake.found(), mistake.before(1), mistake.after(1));
    let half_float = |span: Span, whole: String| {
        let diagnostic = Diagnostic::error(
            "malformed-literal",
            "a float has a digit on both sides of its dot",
        );
        Some((
            diagnostic
                .label(span, "a digit is missing")
                .help(format!("write `{whole}`")),
            mistake.skip(),
        ))
    };
    if found.kind == Kind::Dot && next.kind == Kind::Number && previous.kind != Kind::CloseBrace {
        return half_float(found.to(next), format!("0.{}", mistake.spelling(next)))
            .filter(|_| mistake.expects_expression());
    } else if previous.kind != Kind::Dot {
        return None;
    }
    let (receiver, member) = (mistake.before(2), mistake.spelling(found));
    if receiver.kind == Kind::Number && found.kind != Kind::Name {
        return half_float(
            receiver.to(previous),
            format!("{}.0", mistake.spelling(receiver)),
        );
    }
    let simple = receiver.kind == Kind::Name && mistake.before(3).kind != Kind::Dot;
    let receiver = if simple {
        mistake.spelling(receiver)
    } else {
        "x"
    };
    let help = match (member, next.kind == Kind::OpenParen) {
        ("len" | "length" | "size" | "count", _) => format!("write `len({receiver})`"),
        ("shape", _) => {
            format!("name the dimensions in the signature: `{receiver}: [f64; rows, columns]`")
        }
        ("iter" | "into_iter", _) => {
            format!("loop over the array itself: `for element in {receiver} {{ … }}`")
        }
        ("rev" | "step_by", _) => {
            "give the range a step: `for i in n - 1..=0 step -1 { … }`".into()
        }
        ("push" | "append", _) => {
            "an array never grows: make it with `array(value, n)`, then store into it".into()
        }
        (_, true) if mistake.after(2).kind == Kind::CloseParen => {
            format!("call a function: `{member}({receiver})`")
        }
        (_, true) => format!("call a function: `{member}({receiver}, …)`"),
        (_, false) => format!("the parts of a tuple are numbered: `{receiver}.0`, `{receiver}.1`"),
    };
    let message = format!("there are no methods or fields such as `.{member}`");
    (found.kind == Kind::Name).then(|| (foreign(previous.to(found), message, help), mistake.skip()))
}

fn loops(mistake: &Mistake) -> Advice {
    let (found, previous) = (mistake.found(), mistake.before(1));
    let after_state = mistake.expects("unroll") && mistake.expects_operator();
    let (place, message, help) = match (previous.kind, found.kind) {
        (Kind::For, Kind::OpenParen) => (
            previous.to(found),
            "a `for` has one name and no parentheses",
            "write `for i in 0..n { … }`, or `for x in a { … }`; `0..n step 2` skips and `0..=n` includes the end",
        ),
        (Kind::Loop, Kind::OpenBrace) => (
            previous.span,
            "a `loop` needs a state and an end",
            "write `loop x = start while x > 0 { next }`",
        ),
        (_, Kind::OpenBrace) if after_state => (
            found.span,
            "this `loop` does not say when it ends",
            "put `for i in lo..hi` or `while condition` before the body",
        ),
        (Kind::Par | Kind::CloseParen, Kind::Loop)
            if mistake.expects("for") && !mistake.expects_operator() =>
        {
            (
                found.span,
                "`par` and `unroll` go directly before `for`",
                "write `loop s = 0 unroll(4) for …`; a `par for` has no state",
            )
        }
        (_, Kind::Comma) if after_state => (
            found.span,
            "a `loop` has one state",
            "keep several values in a tuple: `loop (i, sum) = (0, 0) while i < n { (i + 1, sum + i) }`",
        ),
        (_, Kind::Par) if after_state => (
            found.span,
            "a `par for` has no state, since no iteration waits for another",
            "write `for` or `unroll(4) for`; or let a `par for` store partial results in an array, and sum that",
        ),
        (_, Kind::Colon) if mistake.expects("{") && mistake.expects_operator() => {
            let diagnostic = foreign(
                found.span,
                "a body is in braces, with no `:`",
                "write `if x > 0 { … }`",
            );
            return Some((diagnostic, Repair::Abandon));
        }
        _ => return None,
    };
    Some((foreign(place, message, help), mistake.skip()))
}

fn bindings(mistake: &Mistake) -> Advice {
    let (found, previous, next) = (mistake.found(), mistake.before(1), mistake.after(1));
    let start = mistake.statement_start();
    let in_signature = start.is_none() && mistake.open_brackets().len() == 1;
    match (previous.kind, found.kind) {
        (_, Kind::Mut) if mistake.expects("_") && next.kind == Kind::Name => {
            Some(mutable_name(mistake))
        }
        (Kind::Name, Kind::Comma | Kind::CloseParen) if in_signature && mistake.expects(":") => {
            let name = mistake.spelling(previous);
            let diagnostic = Diagnostic::error(
                "missing-type",
                format!("the parameter `{name}` needs a type"),
            )
            .label(previous.span, "its type is not inferred")
            .help(format!(
                "write it after the name, as in `{name}: i64` or `{name}: [f64]`"
            ));
            Some((diagnostic, mistake.insert(&[Kind::Colon, Kind::Error])))
        }
        (Kind::Name, Kind::Assign) if mistake.before(2).kind == Kind::Const => {
            let name = mistake.spelling(previous);
            let diagnostic = Diagnostic::error(
                "missing-type",
                format!("the constant `{name}` needs a type"),
            )
            .label(previous.span, "its type is not inferred")
            .help(format!(
                "write it after the name, as in `const {name}: i64 = …;`"
            ));
            Some((diagnostic, mistake.insert(&[Kind::Colon, Kind::Error])))
        }
        (Kind::Name, Kind::Name) if in_signature && mistake.expects(":") => {
            let help = format!(
                "write `{}: i64`, with the type after a colon",
                mistake.spelling(found)
            );
            Some((
                foreign(
                    previous.to(found),
                    "a parameter's name comes before its type",
                    help,
                ),
                Repair::Abandon,
            ))
        }
        (Kind::Name, Kind::Name)
            if start == Some(mistake.at - 1) && previous.line == found.line =>
        {
            let declares = matches!(
                next.kind,
                Kind::Assign | Kind::Semicolon | Kind::Colon | Kind::OpenBracket
            );
            let message = format!(
                "a name is bound with `let`, not `{}`",
                mistake.spelling(previous)
            );
            let help = format!("write `let {} = …;`", mistake.spelling(found));
            declares.then(|| (foreign(previous.span, message, help), mistake.skip()))
        }
        (_, Kind::Semicolon)
            if mistake.expects("=") && !mistake.expects_operator() && start.is_some() =>
        {
            let help = "give it now; to choose one, write `let x = if c { a } else { b };`";
            Some((
                foreign(found.span, "a `let` needs its value", help),
                mistake.skip(),
            ))
        }
        _ => None,
    }
}

/// `mut` before a name. If an array's type follows, it was meant for that.
fn mutable_name(mistake: &Mistake) -> (Diagnostic, Repair) {
    let (next, colon, open) = (mistake.after(1), mistake.after(2), mistake.after(3));
    let name = mistake.spelling(next);
    let close = mistake.tokens[mistake.at..]
        .iter()
        .find(|token| token.kind == Kind::CloseBracket);
    // Replacing the name by itself marks it as doubtful, so that assignments to it are not reported too.
    let (help, replaced, with) = match (colon.kind, open.kind, close) {
        (Kind::Colon, Kind::OpenBracket, Some(close)) => {
            let ty = &mistake.text[open.span.start as usize..close.span.end as usize];
            let help =
                format!("to write an array's elements, put `mut` in its type: `{name}: mut {ty}`");
            (help, 3, vec![next, colon, open.with(Kind::Mut)])
        }
        (Kind::Colon, Kind::Mut, _) => (
            "remove it: the `mut` in the type allows writes".into(),
            2,
            vec![next],
        ),
        _ => (format!("remove `mut`; {RUNNING_VALUE}"), 2, vec![next]),
    };
    let diagnostic = foreign(
        mistake.found().span,
        format!("`{name}` cannot be `mut`: a name is bound once"),
        help,
    );
    (
        diagnostic,
        Repair::Replace {
            range: mistake.at..mistake.at + replaced,
            with,
        },
    )
}

/// A range beside other indices, as in `m[.., 0]` or `m[0, 1..]`.
fn slices(mistake: &Mistake) -> Advice {
    let open = mistake
        .open_brackets()
        .pop()
        .filter(|&open| mistake.tokens[open].kind == Kind::OpenBracket)?;
    let subject = mistake.token(open.wrapping_sub(1)).kind;
    let is_misplaced = match mistake.found().kind {
        Kind::Comma => {
            mistake.expects("]")
                && (mistake.expects_operator() || mistake.before(1).kind == Kind::Until)
        }
        Kind::Until => mistake.expects(",") || mistake.before(1).kind == Kind::Comma,
        _ => false,
    };
    (is_misplaced && matches!(subject, Kind::Name | Kind::CloseBracket | Kind::CloseParen)).then(
        || {
            let diagnostic = foreign(
                mistake.found().span,
                "a view takes one range, of the first dimension",
                "`m[lo..hi]` is some rows, `m[i]` is one, and `m[i][lo..hi]` is part of one",
            );
            (
                diagnostic.help(
                    "a column is no view: read it in a loop, `for i in 0..len(m) { … m[i, j] … }`",
                ),
                mistake.skip(),
            )
        },
    )
}

fn types(mistake: &Mistake) -> Advice {
    let (found, previous) = (mistake.found(), mistake.before(1));
    let in_brackets = mistake.expects("]") && mistake.expects_operator();
    let (message, help) = match found.kind {
        Kind::Ampersand if mistake.expects_type() || mistake.expects_expression() => {
            let diagnostic = foreign(
                found.span,
                "there is no `&` for references",
                "remove it: an array is a reference",
            );
            let borrows_mut = mistake.expects_expression() && mistake.after(1).kind == Kind::Mut;
            let range = mistake.at..mistake.at + 1 + usize::from(borrows_mut);
            return Some((
                diagnostic,
                Repair::Replace {
                    range,
                    with: Vec::new(),
                },
            ));
        }
        Kind::Colon if mistake.expects("->") && mistake.expects("{") => {
            let diagnostic = foreign(
                found.span,
                "a result type follows `->`",
                "replace the `:` with `->`",
            );
            return Some((diagnostic, mistake.replace(mistake.at, &[Kind::Arrow])));
        }
        Kind::Less | Kind::OpenBracket
            if previous.kind == Kind::Name && !mistake.expects_operator() =>
        {
            (
                "a type takes no arguments",
                "an array's type is `[f64]`, `[f64; n]` or `mut [f64; rows, columns]`",
            )
        }
        Kind::Semicolon
            if in_brackets && mistake.after(1).line == found.line && mistake.expects(",") =>
        {
            (
                "an array is not written `[value; n]`",
                "write `array(value, n)`",
            )
        }
        Kind::Colon if in_brackets || previous.kind == Kind::OpenBracket => (
            "a view is written with `..`",
            "write `a[lo..hi]`; either end may be left out",
        ),
        Kind::Through if in_brackets => ("a view cannot include its end", "write `a[lo..hi + 1]`"),
        Kind::Until | Kind::Through if mistake.expects_operator() => (
            "a range is not a value",
            "it goes, without parentheses, in `for i in lo..hi` or in a view `a[lo..hi]`",
        ),
        Kind::PathSeparator if mistake.expects_operator() => (
            "a path with `::` is only for `use`",
            "import the name at the top of the file, as in `use std::array::sum;`; type arguments are inferred",
        ),
        Kind::Product(_) if previous.kind == Kind::PathSeparator => (
            "`use` names each item that it imports",
            "write `use std::array::{map, sum};`",
        ),
        Kind::Arrow if previous.kind == Kind::Bar => (
            "a closure's result type is inferred",
            "remove the `->` and the type",
        ),
        _ => return None,
    };
    Some((foreign(found.span, message, help), mistake.skip()))
}

fn operators(mistake: &Mistake) -> Advice {
    let (found, previous) = (mistake.found(), mistake.before(1));
    let glued = |first: Token, second: Token| {
        &mistake.text[first.span.start as usize..second.span.end as usize]
    };
    let is_pair = |first: Token, second: Token| {
        first.span.end == second.span.start && second.kind != Kind::End
    };
    let pairs = [
        (previous, found),
        (mistake.before(2), previous),
        (found, mistake.after(1)),
    ];
    for (first, second) in pairs
        .into_iter()
        .filter(|&(first, second)| is_pair(first, second))
    {
        let help = match glued(first, second) {
            "++" | "--" => format!("change an element with `a[i] += 1`; {RUNNING_VALUE}"),
            "**" => "multiply, as in `x * x`, or import `std::math::pow`".into(),
            "===" | "!==" | "<>" => "compare with `==` or `!=`".into(),
            "=>" => "a closure is written `|x| x + 1`, and \"at least\" is `>=`".into(),
            ">>>" => "`>>` shifts zeros into an unsigned type".into(),
            _ => continue,
        };
        let message = format!("there is no operator `{}`", glued(first, second));
        return Some((foreign(first.to(second), message, help), mistake.skip()));
    }
    let is_operator = found.kind.operation().is_some()
        || matches!(found.kind, Kind::As | Kind::Dot | Kind::AndAlso);
    let spelling = mistake.spelling(found);
    let diagnostic = if is_operator && previous.kind == Kind::CloseBrace && mistake.expects("let") {
        let first = mistake.tokens[mistake.statement_start()?];
        let keyword = if first.kind == Kind::OpenBrace {
            "".into()
        } else {
            format!("{} … ", mistake.spelling(first))
        };
        Diagnostic::error(
            "block-as-operand",
            format!("the statement ends at its `}}`, before this `{spelling}`"),
        )
        .label(found.span, "this has nothing on its left")
        .help(format!(
            "to go on with its value, put it in parentheses: `({keyword}{{ … }}) {spelling} …`"
        ))
    } else if found.kind.operation().is_some_and(Operation::is_comparison)
        && mistake.expects_operator()
    {
        Diagnostic::error("chained-comparison", "comparisons do not chain")
            .label(found.span, "a second comparison")
            .help("join them with `&&`, as in `lo <= x && x < hi`")
    } else if matches!(found.kind, Kind::Assign | Kind::Update(_)) && mistake.expects_operator() {
        let help = match found.kind == Kind::Assign && mistake.expects("{") {
            true => "compare with `==`",
            false => {
                "a store is a statement, so in a closure it needs braces: `|i| { a[i] = 0; }`; `==` compares"
            }
        };
        mistake.unexpected().help(help)
    } else if found.kind == Kind::If && previous.line == found.line && mistake.expects_operator() {
        foreign(
            found.span,
            "the condition of an `if` comes first",
            "write `if c { a } else { b }`",
        )
    } else if matches!(found.kind, Kind::Bar | Kind::OrElse) && mistake.expects_expression() {
        mistake
            .unexpected()
            .help("a closure is an operand only in parentheses")
    } else {
        return None;
    };
    Some((diagnostic, mistake.skip()))
}

fn semicolons(mistake: &Mistake) -> Advice {
    let (found, previous) = (mistake.found(), mistake.before(1));
    if found.kind == Kind::Semicolon && mistake.expects("let") {
        return Some((
            mistake.unexpected().help("remove this `;`"),
            mistake.replace(mistake.at, &[]),
        ));
    }
    let starts_anew = found.line > previous.line
        || matches!(found.kind, Kind::Let | Kind::CloseBrace | Kind::End);
    let is_statement = mistake.expects(";") && !mistake.expects("]") && !mistake.expects("let");
    (is_statement && starts_anew && !matches!(found.kind, Kind::CloseParen | Kind::CloseBracket))
        .then(|| {
            let diagnostic = Diagnostic::error(
                "missing-semicolon",
                "expected `;` at the end of this statement",
            )
            .label(previous.span, "add `;` after this");
            (diagnostic, mistake.insert(&[Kind::Semicolon]))
        })
}
