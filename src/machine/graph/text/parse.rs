//! Reads `.dfg` text into graphs that have passed `graph::verify_phases`.
//!
//! A name may be used before its line, so there are two passes over each phase. The first declares
//! every name, and the second reads each line in full. Both go in the file's order, so a thing's
//! number in `Symbols` is also its number in the graph. A wrong line breaks that match, but then no
//! graph is returned. Each line is read by itself, so one run reports the mistakes of all of them.

use super::errors::malformed;
use super::heading::{Heading, read_heading, version_needed};
use super::inputs::Scope;
use super::literal::{read_literal, unquote};
use super::mnemonic::Mnemonics;
use super::names::Names;
use super::sections::Sections;
use super::symbols::Symbols;
use super::tokens::{Kind, Line, lines};
use crate::base::source::{Diagnostic, File, Sources, Span};
use crate::base::value::Array;
use crate::machine::graph::phases::Phases;
use crate::machine::graph::types::{DebugInfo, Graph, Loop, LoopData, NodeData, StorageData};
use crate::machine::graph::verify_phases;
use crate::machine::operator::Operator;

/// Each pass stops after this many errors, and no further phase is read once there are as many.
const MAX_ERRORS: usize = 100;

pub fn parse(file: File, sources: &Sources) -> Result<(Phases<Graph>, Names), Vec<Diagnostic>> {
    let mut lines = lines(file, sources.text(file)).into_iter();
    let heading = read_heading(&mut lines, file).map_err(|error| vec![error])?;
    let sections = Sections::of(lines).map_err(|error| vec![error])?;
    let mnemonics = Mnemonics::new();

    let mut phases = Phases::new();
    let mut names = Names::default();
    let mut errors = Vec::new();
    for (phase, section) in &sections.phases {
        let mut parser = Parser {
            graph: Graph {
                signature: heading.signature.clone(),
                ..Graph::default()
            },
            symbols: Symbols::default(),
            sections: &sections,
            mnemonics: &mnemonics,
        };
        errors.extend(parser.read(&section.lines));
        if errors.len() >= MAX_ERRORS {
            break;
        }
        names.phases[phase] = parser.symbols.to_names(section.title);
        phases.push(parser.graph);
    }
    if !errors.is_empty() {
        errors.sort_by_key(Diagnostic::span);
        return Err(errors);
    }
    check_version(&heading, &phases).map_err(|error| vec![error])?;
    verify_at_source(&phases, &sections, heading.name_span).map_err(|error| vec![error])?;
    Ok((phases, names))
}

fn check_version(heading: &Heading, phases: &Phases<Graph>) -> Result<(), Diagnostic> {
    let needed = version_needed(phases);
    if heading.version >= needed {
        return Ok(());
    }
    let message = format!("version {} of `.dfg` has no phases", heading.version);
    let label = "this file has several phases, or uses `keep`, `next`, `kept` or `@`";
    Err(malformed(message, heading.version_span, label).help(format!("write `version {needed}`")))
}

/// Verifies the program. An error points at the operator that is at fault, or else at its phase, or
/// else at the program's name.
fn verify_at_source(
    phases: &Phases<Graph>,
    sections: &Sections,
    name_span: Span,
) -> Result<(), Diagnostic> {
    let Err(wrong) = verify_phases(phases) else {
        return Ok(());
    };
    let culprit = wrong.phase.zip(wrong.node);
    let operator = culprit.and_then(|(phase, node)| phases[phase].nodes[node].debug.span);
    let title = wrong.phase.and_then(|phase| sections.phases[phase].title);
    Err(match (operator, title) {
        (Some(span), _) => malformed(wrong.problem, span, "this operator"),
        (None, Some(title)) => malformed(wrong.problem, title.span, "in this phase"),
        (None, None) => malformed(wrong.problem, name_span, "in this graph"),
    })
}

/// What a line declares.
enum Declaration {
    Operator,
    Storage,
    Loop,
}

impl Declaration {
    /// The keywords are not reserved: a line such as `loop = …` declares an operator.
    fn of(line: &Line) -> Declaration {
        match line.peek().text {
            _ if line.ahead(1).text == "=" => Declaration::Operator,
            "storage" | "scratchpad" => Declaration::Storage,
            "loop" => Declaration::Loop,
            _ => Declaration::Operator,
        }
    }
}

/// Reads one phase.
struct Parser<'a> {
    graph: Graph,
    symbols: Symbols<'a>,
    sections: &'a Sections<'a>,
    mnemonics: &'a Mnemonics,
}

impl<'a> Parser<'a> {
    /// Makes both passes, and returns their errors.
    fn read(&mut self, lines: &[Line<'a>]) -> Vec<Diagnostic> {
        let mut errors = Vec::new();
        let mut declared_lines = Vec::new();
        for line in lines {
            match self.declare(line) {
                Ok(()) => declared_lines.push(line.clone()),
                Err(error) if errors.len() < MAX_ERRORS => errors.push(error),
                Err(_) => return errors,
            }
        }
        let later_errors = declared_lines
            .into_iter()
            .filter_map(|line| self.define(line).err());
        errors.extend(later_errors.take(MAX_ERRORS));
        errors
    }

    fn declare(&mut self, line: &Line<'a>) -> Result<(), Diagnostic> {
        match Declaration::of(line) {
            Declaration::Loop => {
                self.symbols.loops.declare(line.ahead(1))?;
            }
            Declaration::Storage => {
                self.symbols.storages.declare(line.ahead(1))?;
            }
            Declaration::Operator => {
                let name = line.peek();
                if name.kind != Kind::Name {
                    return Err(line.unexpected("a name for an operator"));
                }
                let node = self.symbols.nodes.declare(name)?;
                let mnemonic = line.ahead(2);
                self.symbols.operators[node] = self.mnemonics.find_quietly(mnemonic.text);
            }
        }
        Ok(())
    }

    fn define(&mut self, mut line: Line<'a>) -> Result<(), Diagnostic> {
        match Declaration::of(&line) {
            Declaration::Loop => {
                let data = self.read_loop(&mut line)?;
                self.graph.loops.push(data);
            }
            Declaration::Storage => {
                self.graph.storages.push(read_storage(&mut line)?);
            }
            Declaration::Operator => {
                let data = self.read_operator(&mut line)?;
                self.graph.nodes.push(data);
            }
        }
        line.expect_end()
    }

    /// Reads `loop NAME [in OUTER] [trips N]`.
    fn read_loop(&self, line: &mut Line) -> Result<LoopData, Diagnostic> {
        let keyword = line.take();
        let name = line.take();
        let parent = self.read_enclosing_loop(line)?;
        let trips = line.optional("trips", Line::whole_number)?;
        Ok(LoopData {
            parent,
            span: keyword.span.to(name.span),
            trips,
        })
    }

    /// Reads `[in LOOP]`.
    fn read_enclosing_loop(&self, line: &mut Line) -> Result<Option<Loop>, Diagnostic> {
        line.optional("in", |line| {
            let name = line.expect_kind(Kind::Name, "a loop's name")?;
            self.symbols.loops.find("loop", name.text, name.span)
        })
    }

    /// Reads `NAME = OPERATOR(INPUTS) [on SCRATCHPAD] [in LOOP] ["NOTE"]`.
    fn read_operator(&self, line: &mut Line) -> Result<NodeData, Diagnostic> {
        let name = line.take();
        line.expect("=")?;
        let mnemonic = line.expect_kind(Kind::Name, "an operator")?;
        let mut operator = self.mnemonics.find(mnemonic)?;
        let scope = Scope {
            symbols: &self.symbols,
            sections: self.sections,
            parameters: &self.graph.signature.parameters,
        };
        let inputs = scope.read_inputs(line, operator)?;
        let scratchpad = line.optional("on", |line| {
            let name = line.expect_kind(Kind::Name, "a scratchpad's name")?;
            self.symbols
                .storages
                .find("scratchpad", name.text, name.span)
        })?;
        // The mnemonic is the same for the main memory and for a scratchpad.
        if let Operator::Memory(memory) = &mut operator {
            memory.scratchpad = scratchpad.is_some();
        }
        let inside = self.read_enclosing_loop(line)?;
        let has_note = line.peek().kind == Kind::Quoted;
        let debug = DebugInfo {
            span: Some(name.span.to(mnemonic.span)),
            note: has_note.then(|| unquote(line.take().text)),
            inside,
            ..DebugInfo::default()
        };
        Ok(NodeData {
            operator,
            inputs,
            scratchpad,
            debug,
        })
    }
}

/// Reads `storage NAME: [T; N] = [ELEMENTS]`, or the same after `scratchpad`. The size and the
/// elements are both optional.
fn read_storage(line: &mut Line) -> Result<StorageData, Diagnostic> {
    let keyword = line.take();
    let name = line.take();
    line.expect(":")?;
    line.expect("[")?;
    let element = line.scalar_type()?;
    let size = line.optional(";", Line::whole_number)?;
    line.expect("]")?;
    let words = line.optional("=", |line| {
        line.expect("[")?;
        line.list("]", |line| read_literal(line, Some(element)))
    })?;
    let word_count = words.as_ref().map(|words| words.len() as u64);
    Ok(StorageData {
        element,
        capacity: size.or(word_count),
        contents: Array::from_words(element, Vec::new(), words.unwrap_or_default()).bytes,
        scratchpad: keyword.text == "scratchpad",
        span: Some(keyword.span.to(name.span)),
    })
}
