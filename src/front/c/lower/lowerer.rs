//! The state of lowering. Each kind of code adds its methods to [`Lowerer`] in a file of its own.

use std::collections::BTreeSet;

use cranelift_entity::PrimaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::call_graph::Recursions;
use super::facts::Facts;
use super::frames::Frame;
use super::math_library::MathLibrary;
use super::objects::{Context, Object, Objects, Target};
use super::words::{Datum, Shape, TAG_TYPE, Word};
use crate::base::source::{Diagnostic, SourceLoop, SourceLoopData, Span};
use crate::base::value::{Array, ScalarType};
use crate::front::c::tree::Program;
use crate::ir::{self, Builder, Func, Note, Table, Value};

/// Bounds `Lowerer::work`, and so the time that lowering takes.
const MOST_WORK: usize = if cfg!(fuzzing) { 200_000 } else { 40_000_000 };
/// Bounds the recursion of lowering itself, since it goes into each call.
const MOST_FRAMES: usize = 500;

pub struct Lowerer<'a> {
    pub program: &'a Program,
    pub recursions: Recursions,
    pub math: MathLibrary,
    pub objects: Objects,
    pub facts: Facts,
    pub round: Round,
    /// The number of expressions that all rounds have gone through.
    pub work: usize,
    tables: FxHashMap<Array, Table>,
    table_contents: PrimaryMap<Table, Array>,
}

/// What one round builds.
#[derive(Default)]
pub struct Round {
    pub output: ir::Program,
    pub errors: Vec<Diagnostic>,
    /// The calls that are being lowered, from the outermost.
    pub frames: Vec<Frame>,
    /// What the code that has been lowered so far does, in order.
    pub events: Vec<Event>,
    /// The functions of recursions that have been lowered, or are being.
    pub recursive_funcs: FxHashMap<Context, Func>,
    /// The number of loops around the current point, in all frames.
    pub loop_depth: usize,
    /// The objects that a loop or a recursion may make again while a pointer to them is in memory.
    pub repeated: FxHashSet<Object>,
    /// How many events there were at the start of the OpenMP team around the current point.
    pub team_start: Option<usize>,
    /// The old value and the operand of the `Update` whose new value is being lowered.
    pub update: Option<[Datum; 2]>,
    notes: FxHashMap<String, Note>,
    loops: FxHashMap<[Span; 2], SourceLoop>,
}

/// Loops look through the events of their bodies, which include those of the functions they call.
#[derive(Clone, PartialEq)]
pub enum Event {
    Load(Target),
    Store(Target),
    Start(Object),
    /// A print or an allocation.
    Effect,
    /// A call of a function that is still being lowered, and so may do anything.
    Recursion,
    /// It keeps the parallel loops around it in order. The text names it.
    InOrder(String),
    ThreadNumber,
}

/// The state as a whole.
impl<'a> Lowerer<'a> {
    pub fn new(program: &'a Program) -> Lowerer<'a> {
        Lowerer {
            program,
            recursions: Recursions::of(program),
            math: MathLibrary::default(),
            objects: Objects::new(),
            facts: Facts::default(),
            round: Round::default(),
            work: 0,
            tables: FxHashMap::default(),
            table_contents: PrimaryMap::new(),
        }
    }

    pub fn frame(&mut self) -> &mut Frame {
        self.round
            .frames
            .last_mut()
            .expect("a call is being lowered")
    }

    pub fn current(&self) -> &Frame {
        self.round.frames.last().expect("a call is being lowered")
    }

    pub fn builder(&mut self) -> &mut Builder {
        &mut self.frame().builder
    }

    pub fn is_out_of_work(&mut self) -> bool {
        if self.round.frames.len() > MOST_FRAMES {
            self.work += MOST_WORK;
        }
        self.work > MOST_WORK
    }

    /// Sets the place at which an exception of the following instructions is reported.
    pub fn at(&mut self, span: Span) {
        let frame = self.frame();
        frame.builder.origin = frame.call_site.unwrap_or(span).into();
    }

    pub fn span(&self) -> Span {
        self.current().builder.origin.span
    }

    pub fn report(&mut self, error: Box<Diagnostic>) {
        if !self.round.errors.contains(&error) {
            self.round.errors.push(*error);
        }
    }

    pub fn note(&mut self, text: &str) -> Note {
        let round = &mut self.round;
        let entry = round.notes.entry(text.to_owned());
        *entry.or_insert_with_key(|text| round.output.notes.push(text.clone()))
    }

    /// Equal arrays share a table. A table keeps its id from round to round, since facts name it.
    pub fn table(&mut self, contents: Array) -> Table {
        let entry = self.tables.entry(contents);
        *entry.or_insert_with_key(|contents| self.table_contents.push(contents.clone()))
    }

    pub fn all_tables(&self) -> PrimaryMap<Table, Array> {
        self.table_contents.clone()
    }

    /// Returns the loop with this keyword. It is shown at the current origin.
    pub fn source_loop(&mut self, keyword: Span) -> SourceLoop {
        let shown_at = self.span();
        let round = &mut self.round;
        let entry = round.loops.entry([keyword, shown_at]);
        *entry.or_insert_with(|| round.output.loops.push(SourceLoopData::new(shown_at)))
    }
}

/// Words.
impl Lowerer<'_> {
    pub fn value(&mut self, word: Word) -> Value {
        self.frame().value(word)
    }

    pub fn values(&mut self, words: &[Word]) -> Vec<Value> {
        words.iter().map(|&word| self.value(word)).collect()
    }

    pub fn scalar_type(&self, word: Word) -> ScalarType {
        match word {
            Word::Constant(scalar) => scalar.ty,
            Word::Computed(value) => self.current().builder.scalar_type(value),
            Word::Target(_) | Word::Tag(..) => TAG_TYPE,
            Word::Table(_) | Word::NoBase => ir::Type::Base.representation(),
        }
    }

    /// Returns what a tag may be. Any other word has no targets.
    pub fn targets(&self, word: Word) -> Vec<Target> {
        match word {
            Word::Target(target) => vec![target],
            Word::Tag(_, set) => self.objects.sets.data[set].iter().copied().collect(),
            _ => Vec::new(),
        }
    }

    pub fn shape(&mut self, word: Word) -> Shape {
        self.shape_in(self.round.frames.len() - 1, word)
    }

    pub fn shape_in(&mut self, depth: usize, word: Word) -> Shape {
        match word {
            Word::Constant(scalar) => Shape::Plain(ir::Type::Scalar(scalar.ty)),
            Word::Computed(value) => Shape::Plain(self.round.frames[depth].builder.types[value]),
            Word::Target(target) => Shape::Tag(self.objects.sets.id(BTreeSet::from([target]))),
            Word::Tag(_, set) => Shape::Tag(set),
            Word::Table(_) | Word::NoBase => Shape::Plain(ir::Type::Base),
        }
    }

    /// Returns the shape of a word that has either of two shapes.
    pub fn join(&mut self, a: Shape, b: Shape) -> Shape {
        match (a, b) {
            (Shape::Tag(a), Shape::Tag(b)) if a != b => {
                let sets = &mut self.objects.sets;
                Shape::Tag(sets.id(&sets.data[a] | &sets.data[b]))
            }
            _ => a,
        }
    }

    /// Returns the word for an IR value. A tag with one target is known, whatever the value is.
    pub fn word_of(&self, value: Value, shape: Shape) -> Word {
        let Shape::Tag(set) = shape else {
            return Word::Computed(value);
        };
        let targets = &self.objects.sets.data[set];
        match targets.first() {
            Some(&only) if targets.len() == 1 => Word::Target(only),
            _ => Word::Tag(value, set),
        }
    }
}
