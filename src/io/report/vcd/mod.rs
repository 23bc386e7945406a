//! Writes a run as a value change dump (IEEE 1364), a piece at a time. One unit of its time is one cycle.
//!
//! Invariant: of the user's text, only ASCII letters and digits reach the file, and only inside names.

use std::io::{self, Write};

use cranelift_entity::SecondaryMap;

use crate::base::source::{Sources, Span};
use crate::base::value::ScalarType;
use crate::machine::config::Circuit;
use crate::machine::graph::{Loop, Node, NodeData};
use crate::machine::operator::{MAX_OUTPUTS, Operator, Width, memory_port};
use crate::sim::host::TracedFiring;

/// How much of the source's text a name holds.
const MOST_TEXT: usize = 32;

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Bit,
    Word,
    F32,
    F64,
}

#[derive(Clone)]
struct Signal {
    code: String,
    form: Form,
    value: Option<u64>,
}

/// The signals of one operator.
#[derive(Clone, Default)]
struct Signals {
    fires: Option<Signal>,
    outputs: [Option<Signal>; MAX_OUTPUTS],
}

pub struct Waveform<W> {
    out: W,
    signals: SecondaryMap<Node, Signals>,
    declared: usize,
    /// The last time that was written, and the operators that fired in it.
    time: u64,
    fired: Vec<Node>,
}

impl<W: Write> Waveform<W> {
    /// Writes the declarations, for a run that is observed from `cycle` on.
    pub fn begin(out: W, circuit: &Circuit, cycle: u64) -> io::Result<Waveform<W>> {
        let mut this = Waveform {
            out,
            signals: SecondaryMap::new(),
            declared: 0,
            time: cycle,
            fired: Vec::new(),
        };
        writeln!(
            this.out,
            "$version csa {} $end\n$timescale 1 ns $end",
            env!("CARGO_PKG_VERSION")
        )?;
        this.declare(circuit)?;
        writeln!(this.out, "$enddefinitions $end\n#{cycle}\n$dumpvars")?;
        for signals in this.signals.values_mut() {
            signals
                .fires
                .iter_mut()
                .try_for_each(|signal| signal.set(0, &mut this.out))?;
            for signal in signals.outputs.iter().flatten() {
                match signal.form {
                    Form::Bit => writeln!(this.out, "x{}", signal.code)?,
                    Form::Word => writeln!(this.out, "bx {}", signal.code)?,
                    Form::F32 | Form::F64 => {}
                }
            }
        }
        writeln!(this.out, "$end")?;
        Ok(this)
    }

    fn declare(&mut self, circuit: &Circuit) -> io::Result<()> {
        let (graph, consumers) = (&circuit.graph, circuit.graph.consumers());
        // `None` closes a scope.
        let mut to_do: Vec<Option<Option<Loop>>> = vec![Some(None)];
        while let Some(task) = to_do.pop() {
            let Some(scope) = task else {
                writeln!(self.out, "$upscope $end")?;
                continue;
            };
            let name = match scope {
                Some(this) => format!(
                    "{this}_line{}",
                    circuit.sources.position(graph.loops[this].span).line
                ),
                None => format!("fn_{}", safe(&graph.signature.name)),
            };
            writeln!(self.out, "$scope module {name} $end")?;
            let mut members: Vec<_> = graph
                .nodes
                .iter()
                .filter(|(_, data)| data.debug.inside == scope)
                .collect();
            members.sort_by_key(|(_, data)| data.debug.span);
            for (node, data) in members {
                let name = operator_name(&circuit.sources, node, data);
                self.signals[node].fires = Some(self.signal(&format!("{name}_fires"), Form::Bit)?);
                for (port, output) in data.operator.outputs().iter().enumerate() {
                    if !consumers[node][port].is_empty() {
                        let signal = self
                            .signal(&format!("{name}_{output}"), form(data.operator, port as u8))?;
                        self.signals[node].outputs[port] = Some(signal);
                    }
                }
            }
            let inner = graph
                .loops
                .iter()
                .rev()
                .filter(|(_, data)| data.parent == scope);
            to_do.extend(
                [None]
                    .into_iter()
                    .chain(inner.map(|(this, _)| Some(Some(this)))),
            );
        }
        Ok(())
    }

    fn signal(&mut self, name: &str, form: Form) -> io::Result<Signal> {
        // Letters alone, since `$`, `#` and digits in a code mislead some readers.
        let digits = std::iter::successors(Some(self.declared), |&rest| {
            (rest >= 26).then_some(rest / 26)
        });
        let code: String = digits
            .map(|rest| char::from(b'A' + (rest % 26) as u8))
            .collect();
        self.declared += 1;
        let kind = match form {
            Form::Bit => "wire 1",
            Form::Word => "wire 64",
            Form::F32 | Form::F64 => "real 64",
        };
        writeln!(self.out, "$var {kind} {code} {name} $end")?;
        Ok(Signal {
            code,
            form,
            value: None,
        })
    }

    /// `trace` holds whole cycles, later than those before.
    pub fn write(&mut self, trace: &[TracedFiring]) -> io::Result<()> {
        for firings in trace.chunk_by(|a, b| a.cycle == b.cycle) {
            let fired = firings
                .iter()
                .filter(|TracedFiring { firing, .. }| !firing.is_late)
                .map(|TracedFiring { firing, .. }| firing.node);
            self.enter(firings[0].cycle, fired.collect())?;
            for TracedFiring { firing, .. } in firings {
                for (signal, sent) in self.signals[firing.node]
                    .outputs
                    .iter_mut()
                    .zip(firing.sent)
                {
                    signal
                        .as_mut()
                        .zip(sent)
                        .map_or(Ok(()), |(signal, value)| signal.set(value, &mut self.out))?;
                }
            }
        }
        Ok(())
    }

    /// `cycle` is the first that did not run.
    pub fn end(mut self, cycle: u64) -> io::Result<()> {
        self.enter(cycle.max(self.time), Vec::new())
    }

    /// Goes on to a cycle in which these operators fire. They are in order.
    fn enter(&mut self, cycle: u64, fired: Vec<Node>) -> io::Result<()> {
        if cycle > self.time + 1 && !self.fired.is_empty() {
            self.enter(self.time + 1, Vec::new())?;
        }
        if std::mem::replace(&mut self.time, cycle) != cycle {
            writeln!(self.out, "#{cycle}")?;
        }
        let stopped = self
            .fired
            .iter()
            .filter(|node| fired.binary_search(node).is_err());
        for (&node, level) in stopped
            .map(|node| (node, 0))
            .chain(fired.iter().map(|node| (node, 1)))
        {
            self.signals[node]
                .fires
                .iter_mut()
                .try_for_each(|signal| signal.set(level, &mut self.out))?;
        }
        self.fired = fired;
        Ok(())
    }
}

impl Signal {
    fn set(&mut self, value: u64, out: &mut impl Write) -> io::Result<()> {
        match self.form {
            _ if self.value.replace(value) == Some(value) => Ok(()),
            Form::Bit => writeln!(out, "{}{}", value & 1, self.code),
            Form::Word => writeln!(out, "b{value:b} {}", self.code),
            Form::F32 => writeln!(out, "r{:?} {}", f32::from_bits(value as u32), self.code),
            Form::F64 => writeln!(out, "r{:?} {}", f64::from_bits(value), self.code),
        }
    }
}

fn form(operator: Operator, port: u8) -> Form {
    let ty = match operator {
        Operator::Arithmetic(op) | Operator::Reduce(op) => Some(op.result_type()),
        _ => operator
            .request()
            .filter(|_| port == memory_port::VALUE)
            .map(|memory| memory.element),
    };
    match (ty, operator.output_width(port)) {
        (Some(ScalarType::F32), _) => Form::F32,
        (Some(ScalarType::F64), _) => Form::F64,
        (_, Width::Bit) => Form::Bit,
        (_, Width::Word) => Form::Word,
    }
}

/// The node's number keeps it apart from its copies.
fn operator_name(sources: &Sources, node: Node, data: &NodeData) -> String {
    let line = data
        .debug
        .span
        .map(|span| format!("line{}", sources.position(span).line));
    let text = data
        .debug
        .span
        .map(|span| safe(text_at(sources, span)))
        .filter(|text| !text.is_empty());
    let parts = [
        line,
        Some(safe(&data.operator.to_string())),
        text,
        Some(node.to_string()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("_")
}

/// A span is often just a sign or a bracket, so this is its line from the operand before it on.
fn text_at(sources: &Sources, span: Span) -> &str {
    let (text, start) = (sources.text(span.file), sources.range(span).start);
    let before = text[..start].rsplit('\n').next().unwrap_or_default();
    let operand = before
        .trim_end()
        .trim_end_matches(|c: char| c.is_alphanumeric() || "_.[]".contains(c));
    let lead = if text[start..].starts_with(char::is_alphanumeric) {
        0
    } else {
        before.len() - operand.len()
    };
    let rest = &text[start - lead..];
    let line = rest.split(['\n', ';', '{', '}']).next().unwrap_or_default();
    line.split("//").next().unwrap_or_default()
}

/// The first words of `text`, joined by `_`.
fn safe(text: &str) -> String {
    let words = text
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    let mut name = words.take(MOST_TEXT).collect::<Vec<_>>().join("_");
    name.truncate(MOST_TEXT);
    name.trim_end_matches('_').to_owned()
}
