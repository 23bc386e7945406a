//! Reads `.dfg` text. Each line is read alone, so one run reports the mistakes of all of them.
//!
//! What it gives has passed `graph::verify`.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::mnemonic::Mnemonics;
use super::tokens::{Kind, Line, Token, lines, malformed};
use super::{Names, VERSION, signature};
use crate::base::source::{Diagnostic, File, Sources, Span, nearest};
use crate::base::value::{Argument, ParameterType, ScalarType};
use crate::machine::graph::{
    DebugInfo, Graph, Input, Loop, LoopData, Node, NodeData, Output, Storage, StorageData, Word,
    verify,
};
use crate::machine::operator::Operator;

const MOST_ERRORS: usize = 100;

/// The names of one kind of thing, numbered in the order of their declarations.
#[derive(Default)]
struct Declared<'a> {
    in_order: Vec<Token<'a>>,
    by_name: FxHashMap<&'a str, usize>,
}

impl<'a> Declared<'a> {
    fn declare(&mut self, name: Token<'a>) -> Result<(), Diagnostic> {
        if name.kind != Kind::Name
            || name.text.contains('.')
            || matches!(name.text, "true" | "false")
        {
            return Err(malformed(
                format!("`{}` cannot be a name", name.text.trim()),
                name.span,
                "use letters, digits and `_`",
            ));
        }
        if let Some(&earlier) = self.by_name.get(name.text) {
            let error = malformed(
                format!("`{}` is declared twice", name.text),
                name.span,
                "again here",
            );
            return Err(error
                .label(self.in_order[earlier].span, "first here")
                .help("give each its own name"));
        }
        self.by_name.insert(name.text, self.in_order.len());
        self.in_order.push(name);
        Ok(())
    }

    fn find<K: EntityRef>(&self, kind: &str, name: &str, span: Span) -> Result<K, Diagnostic> {
        let known = self.by_name.get(name).map(|&number| K::new(number));
        known.ok_or_else(|| unknown(kind, name, span, self.in_order.iter().map(|name| name.text)))
    }
}

fn unknown<'a>(
    kind: &str,
    name: &str,
    span: Span,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Diagnostic {
    let error = malformed(
        format!("there is no {kind} `{name}`"),
        span,
        "not known here",
    );
    let some: Vec<String> = known
        .clone()
        .take(9)
        .map(|name| format!("`{name}`"))
        .collect();
    match nearest(name, known) {
        Some(near) => error.help(format!("did you mean `{near}`?")),
        None if (1..9).contains(&some.len()) => {
            error.help(format!("there are {}", some.join(", ")))
        }
        None => error,
    }
}

#[derive(Default)]
struct Parser<'a> {
    graph: Graph,
    nodes: Declared<'a>,
    storages: Declared<'a>,
    loops: Declared<'a>,
    /// By node. `None` where that was reported as wrong.
    operators: Vec<Option<Operator>>,
}

pub fn parse(file: File, sources: &Sources) -> Result<(Graph, Names), Vec<Diagnostic>> {
    let (mut parser, mut errors, mnemonics) = (Parser::default(), Vec::new(), Mnemonics::new());
    let mut lines = lines(file, sources.text(file)).into_iter();
    let heading = parser
        .heading(&mut lines, Span::new(file, 0, 0))
        .map_err(|error| vec![error])?;
    // Names may be used before their lines, so all are declared first.
    let mut declared = Vec::new();
    for line in lines {
        match parser.declare(&line, &mnemonics) {
            Ok(()) => declared.push(line),
            Err(error) if errors.len() < MOST_ERRORS => errors.push(error),
            Err(_) => return Err(errors),
        }
    }
    let defined = declared.into_iter().filter_map(|mut line| {
        parser
            .define(&mut line, &mnemonics)
            .and_then(|()| line.finish())
            .err()
    });
    errors.extend(defined.take(MOST_ERRORS));
    errors.sort_by_key(Diagnostic::span);
    if !errors.is_empty() {
        return Err(errors);
    }
    if let Err(wrong) = verify(&parser.graph) {
        let place = wrong
            .node
            .and_then(|node| parser.graph.nodes[node].debug.span);
        return Err(vec![malformed(
            wrong.problem,
            place.unwrap_or(heading),
            if place.is_some() {
                "this operator"
            } else {
                "in this graph"
            },
        )]);
    }
    let mut names = Names::default();
    parser
        .nodes
        .in_order
        .iter()
        .enumerate()
        .for_each(|(at, name)| names.nodes[Node::new(at)] = name.text.to_owned());
    parser
        .storages
        .in_order
        .iter()
        .enumerate()
        .for_each(|(at, name)| names.storages[Storage::new(at)] = name.text.to_owned());
    parser
        .loops
        .in_order
        .iter()
        .enumerate()
        .for_each(|(at, name)| names.loops[Loop::new(at)] = name.text.to_owned());
    Ok((parser.graph, names))
}

/// The keyword that a line starts with, unless it names an operator.
fn keyword<'a>(line: &Line<'a>) -> Option<&'a str> {
    Some(line.ahead(0).text).filter(|word| {
        matches!(*word, "storage" | "scratchpad" | "loop") && line.ahead(1).text != "="
    })
}

impl<'a> Parser<'a> {
    /// Reads the version and the signature, and gives the place of the graph's name.
    fn heading(
        &mut self,
        lines: &mut impl Iterator<Item = Line<'a>>,
        top: Span,
    ) -> Result<Span, Diagnostic> {
        let mut starting_with = |word: &str, example: &str| {
            let mut line = lines.next();
            let place = line.as_ref().map_or(top, |line| line.ahead(0).span);
            line.take_if(|line| line.eat(word)).ok_or_else(|| {
                let error = Diagnostic::error(
                    "graph-syntax",
                    format!("this graph lacks its `{word}` line"),
                );
                error
                    .label(place, "it belongs before this")
                    .help(format!("write a line such as `{example}`"))
            })
        };
        let mut line = starting_with("version", "version 1")?;
        let (place, version) = (line.ahead(0).span, line.count()?);
        if version != VERSION {
            let error = malformed(
                format!("this csa cannot read version {version} of `.dfg`"),
                place,
                format!("it reads version {VERSION}"),
            );
            return Err(error.help("install a newer csa"));
        }
        line.finish()?;
        let mut line = starting_with("fn", "fn main(x: i32) -> i32")?;
        let name = line.ahead(0).span;
        self.graph.signature = signature::signature(&mut line)?;
        line.finish().map(|()| name)
    }

    fn declare(&mut self, line: &Line<'a>, mnemonics: &Mnemonics) -> Result<(), Diagnostic> {
        match keyword(line) {
            Some("loop") => self.loops.declare(line.ahead(1)),
            Some(_) => self.storages.declare(line.ahead(1)),
            None => {
                line.clone()
                    .expect_kind(Kind::Name, "a name for an operator")?;
                self.nodes.declare(line.ahead(0))?;
                self.operators
                    .push(mnemonics.find_quietly(line.ahead(2).text));
                Ok(())
            }
        }
    }

    fn define(&mut self, line: &mut Line<'a>, mnemonics: &Mnemonics) -> Result<(), Diagnostic> {
        let Some(keyword) = keyword(line) else {
            return self.node(line, mnemonics);
        };
        let span = line.take().span.to(line.take().span);
        if keyword != "loop" {
            return self.storage(line, keyword == "scratchpad", span);
        }
        let parent = self.inside(line)?;
        let trips = line.eat("trips").then(|| line.count()).transpose()?;
        self.graph.loops.push(LoopData {
            parent,
            span,
            trips,
        });
        Ok(())
    }

    fn inside(&self, line: &mut Line) -> Result<Option<Loop>, Diagnostic> {
        let name = line
            .eat("in")
            .then(|| line.expect_kind(Kind::Name, "a loop's name"))
            .transpose()?;
        name.map(|name| self.loops.find("loop", name.text, name.span))
            .transpose()
    }

    fn storage(&mut self, line: &mut Line, scratchpad: bool, span: Span) -> Result<(), Diagnostic> {
        line.expect(":")?;
        line.expect("[")?;
        let element = line.scalar_type()?;
        let mut capacity = line.eat(";").then(|| line.count()).transpose()?;
        line.expect("]")?;
        let mut words = Vec::new();
        if line.eat("=") {
            line.expect("[")?;
            words = line.list("]", |line| line.literal(Some(element)))?;
            capacity.get_or_insert(words.len() as u64);
        }
        let contents = crate::base::value::Array::from_words(element, Vec::new(), words).bytes;
        self.graph.storages.push(StorageData {
            element,
            capacity,
            contents,
            scratchpad,
            span: Some(span),
        });
        Ok(())
    }

    fn node(&mut self, line: &mut Line, mnemonics: &Mnemonics) -> Result<(), Diagnostic> {
        let name = line.take();
        line.expect("=")?;
        let mnemonic = line.expect_kind(Kind::Name, "an operator")?;
        let mut operator = mnemonics.find(mnemonic)?;
        let ports = || {
            operator
                .inputs()
                .iter()
                .map(|port| port.trim_end_matches('?'))
        };
        let (mut inputs, mut port) = (vec![Input::Unused; ports().len()], 0);
        line.expect("(")?;
        line.list(")", |line| {
            let start = line.ahead(0);
            if line.ahead(1).text == ":" {
                port = ports()
                    .position(|port| port == start.text)
                    .ok_or_else(|| unknown("input", start.text, start.span, ports()))?;
                line.take();
                line.expect(":")?;
            }
            if inputs.get(port) != Some(&Input::Unused) {
                let all = ports().collect::<Vec<&str>>().join(", ");
                return Err(malformed(
                    format!("`{operator}` has no free input for this"),
                    start.span,
                    format!("its inputs are: {all}"),
                ));
            }
            inputs[port] = self.input(line, operator.input(port).ty)?;
            port += 1;
            Ok(())
        })?;
        let scratchpad = line
            .eat("on")
            .then(|| line.expect_kind(Kind::Name, "a scratchpad's name"))
            .transpose()?;
        let scratchpad = scratchpad
            .map(|name| self.storages.find("scratchpad", name.text, name.span))
            .transpose()?;
        if let Operator::Memory(memory) = &mut operator {
            memory.scratchpad = scratchpad.is_some();
        }
        let inside = self.inside(line)?;
        let note = (line.ahead(0).kind == Kind::Text).then(|| unquoted(line.take().text));
        self.graph.nodes.push(NodeData {
            operator,
            inputs,
            scratchpad,
            debug: DebugInfo {
                span: Some(name.span.to(mnemonic.span)),
                note,
                inside,
            },
        });
        Ok(())
    }

    fn input(&self, line: &mut Line, ty: Option<ScalarType>) -> Result<Input, Diagnostic> {
        let first = line
            .eat("[")
            .then(|| line.list("]", |line| self.word(line, ty)))
            .transpose()?;
        let names_an_output =
            line.ahead(0).kind == Kind::Name && !matches!(line.ahead(0).text, "true" | "false");
        match (first, names_an_output) {
            (None, false) => self.word(line, ty).map(Input::Immediate),
            (first, _) => Ok(Input::Channel {
                from: names_an_output
                    .then(|| self.output(line.take()))
                    .transpose()?,
                first: first.unwrap_or_default(),
            }),
        }
    }

    fn output(&self, token: Token) -> Result<Output, Diagnostic> {
        let (name, port) = token.text.split_once('.').unwrap_or((token.text, "value"));
        let is_parameter = self
            .graph
            .signature
            .parameters
            .iter()
            .any(|parameter| parameter.name == name);
        let node: Node = self
            .nodes
            .find("operator", name, token.span)
            .map_err(|error| match is_parameter {
                true => Diagnostic {
                    helps: vec![format!(
                        "the argument is `${name}` as an immediate, and `[${name}]` as one token"
                    )],
                    ..error
                },
                false => error,
            })?;
        let Some(outputs) = self.operators[node.index()].map(Operator::outputs) else {
            return Ok(Output { node, port: 0 });
        };
        let port = outputs
            .iter()
            .position(|output| *output == port || outputs.len() == 1 && name == token.text);
        port.map(|port| Output {
            node,
            port: port as u8,
        })
        .ok_or_else(|| {
            let all: Vec<String> = outputs
                .iter()
                .map(|output| format!("`{name}.{output}`"))
                .collect();
            let label = if all.is_empty() {
                "it has none".to_owned()
            } else {
                format!("write {}", all.join(" or "))
            };
            malformed(
                format!("`{}` is not an output of `{name}`", token.text),
                token.span,
                label,
            )
        })
    }

    fn word(&self, line: &mut Line, ty: Option<ScalarType>) -> Result<Word, Diagnostic> {
        let Some(sign) = ["$", "&"].into_iter().find(|sign| line.eat(sign)) else {
            return line.literal(ty).map(Word::Const);
        };
        let token = if line.ahead(0).kind == Kind::Number {
            line.take()
        } else {
            line.expect_kind(Kind::Name, "a name")?
        };
        match (sign, token.text) {
            ("$", "node.rank") => return Ok(Word::Argument(Argument::Rank)),
            ("$", "node.ranks") => return Ok(Word::Argument(Argument::Ranks)),
            _ => {}
        }
        let (name, axis) = token
            .text
            .split_once('.')
            .map_or((token.text, None), |(name, axis)| (name, Some(axis)));
        let check_axis = |rank: usize| {
            let wrong = || {
                malformed(
                    format!("`{name}` has no such dimension"),
                    token.span,
                    format!("it has {rank}, counted from 0"),
                )
            };
            axis.map(|axis| {
                axis.parse::<u8>()
                    .ok()
                    .filter(|&axis| usize::from(axis) < rank)
                    .ok_or_else(wrong)
            })
            .transpose()
        };
        if sign == "&" {
            let storage = self.storages.find("storage", name, token.span)?;
            return Ok(check_axis(1)?.map_or(Word::Address(storage), |_| Word::Capacity(storage)));
        }
        let parameters = self.graph.signature.parameters.iter();
        let Some((parameter, found)) = (0..)
            .zip(parameters.clone())
            .find(|(_, parameter)| parameter.name == name)
        else {
            let error = unknown(
                "parameter",
                name,
                token.span,
                parameters.map(|parameter| parameter.name.as_str()),
            );
            return Err(error.help("a size is written as a dimension of its array, such as `$a.0`"));
        };
        Ok(Word::Argument(match &found.ty {
            ParameterType::Scalar(_) => check_axis(0).map(|_| Argument::Scalar(parameter))?,
            ParameterType::Array { dimensions, .. } => {
                check_axis(dimensions.len())?.map_or(Argument::Address(parameter), |axis| {
                    Argument::Dimension { parameter, axis }
                })
            }
        }))
    }
}

fn unquoted(text: &str) -> String {
    let (mut letters, mut note) = (text[1..text.len() - 1].chars(), String::new());
    while let Some(letter) = letters.next() {
        note.extend(if letter == '\\' {
            letters
                .next()
                .map(|escaped| if escaped == 'n' { '\n' } else { escaped })
        } else {
            Some(letter)
        });
    }
    note
}
