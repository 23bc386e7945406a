//! Exceptions: what goes wrong while a program runs, on the fabric or in `eval`.

use std::fmt;

use crate::base::source::{CallSite, Diagnostic, Position, Sources, Span};
use crate::base::value::ExceptionKind;
use crate::ir::eval;
use crate::sim::host;

/// A message lists at most so many calls.
const MOST_SHOWN_CALLS: usize = 20;

/// One of the calls that led to an exception.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Call {
    /// The function that was called, or `closure`.
    pub function: String,
    /// The file that has the call.
    pub file: String,
    /// The line of the call, counted from 1.
    pub line: usize,
    /// Its column, counted from 1.
    pub column: usize,
}

impl Call {
    fn all(sites: &[CallSite], sources: &Sources) -> Vec<Call> {
        let call_at = |site: &CallSite| {
            let Position { file, line, column } = sources.position(site.span);
            Call {
                function: site.function.clone(),
                file,
                line,
                column,
            }
        };
        sites.iter().map(call_at).collect()
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (file, line, column) = (&self.file, self.line, self.column);
        write!(
            f,
            "in `{}`, called at {file}:{line}:{column}",
            self.function
        )
    }
}

/// The report of an operator that has halted.
#[derive(Clone, Debug, PartialEq)]
pub struct Exception {
    raised: Box<host::Exception>,
    position: Option<Position>,
    calls: Vec<Call>,
    /// The operator's site in words, if it was placed.
    site: Option<String>,
    can_supply: bool,
}

impl Exception {
    pub(super) fn new(context: &host::Context, raised: &host::Exception) -> Exception {
        let circuit = context.circuit();
        Exception {
            raised: Box::new(raised.clone()),
            position: raised.span.map(|span| circuit.sources.position(span)),
            calls: Call::all(&raised.calls, &circuit.sources),
            site: raised.site.map(|site| site.describe(&circuit.fabric)),
            can_supply: context.can_supply(),
        }
    }

    /// Its stable name, such as `divide-by-zero` or `soft-error`.
    pub fn kind(&self) -> &str {
        self.raised.kind.name()
    }

    /// What happened, in words.
    pub fn message(&self) -> &str {
        &self.raised.message
    }

    /// The operator's number and name, such as `n7 div.i64`.
    pub fn operator(&self) -> String {
        format!("{} {}", self.raised.node, self.raised.operator)
    }

    /// The row and column of its PE, if it was placed. Memory ports lie just outside the grid's
    /// columns.
    pub fn pe(&self) -> Option<(i32, i32)> {
        self.raised.site.map(|site| (site.row, site.column))
    }

    /// Its node, in a cluster of several.
    pub fn node(&self) -> Option<u32> {
        self.raised.rank
    }

    /// The number of its phase, in a program of several.
    pub fn phase(&self) -> Option<usize> {
        self.raised.phase.map(|phase| phase as usize)
    }

    /// The cycle in which it halted.
    pub fn cycle(&self) -> u64 {
        self.raised.cycle
    }

    /// Its operands as 64-bit words: signed integers are sign-extended, and floats are their bits.
    pub fn operands(&self) -> &[u64] {
        &self.raised.operands
    }

    /// The file, line and column of the operation. Both count from 1.
    pub fn place(&self) -> Option<(&str, usize, usize)> {
        let position = self.position.as_ref()?;
        Some((&position.file, position.line, position.column))
    }

    /// The calls that led to the operation, innermost first. Those within a recursion, and those
    /// within the standard library, are left out.
    pub fn calls(&self) -> &[Call] {
        &self.calls
    }

    /// Whether a value of the right type would let the run go on.
    pub fn can_supply(&self) -> bool {
        self.can_supply
    }

    pub(crate) fn source_exception(&self) -> SourceException {
        SourceException {
            kind: self.raised.kind,
            message: self.raised.message.clone(),
            span: self.raised.span,
            calls: self.calls.clone(),
            other_access: None,
            node: self.raised.rank,
        }
    }

    /// Says which operator halted, where and when.
    fn describe_halt(&self) -> String {
        let raised = &self.raised;
        let place = match &self.site {
            Some(site) => format!(" at {site}"),
            None => String::new(),
        };
        let phase = match raised.phase {
            Some(phase) => format!(" of phase {phase}"),
            None => String::new(),
        };
        format!(
            "the operator `{}` ({}){phase}{place} halted in cycle {}",
            raised.operator, raised.node, raised.cycle
        )
    }
}

impl fmt::Display for Exception {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(position) = &self.position {
            write!(f, "{position}: ")?;
        }
        let message = self.source_exception().diagnostic().message;
        write!(f, "{}: {message}", self.kind())
    }
}

impl std::error::Error for Exception {}

/// An exception in terms of the source alone: the part that `eval` and the fabric have in common.
pub struct SourceException {
    pub kind: ExceptionKind,
    pub message: String,
    pub span: Option<Span>,
    pub calls: Vec<Call>,
    /// The earlier access of a data race.
    pub other_access: Option<Span>,
    /// Its node, in a cluster of several.
    pub node: Option<u32>,
}

impl SourceException {
    pub fn diagnostic(&self) -> Diagnostic {
        let message = match self.node {
            Some(node) => format!("on node {node}, {}", self.message),
            None => self.message.clone(),
        };
        let mut diagnostic = Diagnostic::error(self.kind.name(), message);
        if let Some(span) = self.span {
            diagnostic = diagnostic.label(span, "raised here");
        }
        if let Some(span) = self.other_access {
            diagnostic = diagnostic.label(span, "the other access");
        }
        let shown = self.calls.iter().take(MOST_SHOWN_CALLS);
        diagnostic.trace.extend(shown.map(Call::to_string));
        if let hidden @ 1.. = self.calls.len().saturating_sub(MOST_SHOWN_CALLS) {
            diagnostic.trace.push(format!("and in {hidden} more"));
        }
        diagnostic
    }

    /// Adds what `halted`, the operator's report, says. That is `None` for `eval`.
    pub fn diagnostic_with(&self, halted: Option<&Exception>) -> Diagnostic {
        let mut diagnostic = self.diagnostic();
        diagnostic
            .helps
            .extend(halted.map(Exception::describe_halt));
        diagnostic
    }

    pub(super) fn of_eval(exception: eval::Exception, sources: &Sources) -> SourceException {
        SourceException {
            kind: exception.kind,
            message: exception.message,
            span: Some(exception.span),
            calls: Call::all(&exception.calls, sources),
            other_access: exception.other,
            node: exception.node,
        }
    }
}
