//! The state of lowering. Each kind of code adds its methods to [`Lowerer`] in a file of its own.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::PrimaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::Facts;
use super::math::MathLibrary;
use super::objects::{Context, Object, Objects, Target};
use super::recursion::Recursions;
use super::slots::{Field, Slot, Slots};
use super::words::{Datum, Shape, TAG_TYPE, Word};
use crate::base::source::{Diagnostic, SourceLoop, SourceLoopData, Span};
use crate::base::value::{Array, Operation, ScalarType};
use crate::front::c::tree::Program;
use crate::ir::{self, Builder, Func, Inst, Note, Op, Table, Value};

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

/// One call, whose IR function is being built.
pub struct Frame {
    pub context: Context,
    /// For a function of a recursion, the context of the call that has entered that recursion.
    pub recursion: Option<Context>,
    /// In the library, the call in the user's code that is every instruction's origin.
    pub call_site: Option<Span>,
    pub builder: Builder,
    pub slots: Slots,
    /// The words of the caller's slots that the function has read.
    pub inputs: BTreeMap<Slot, Word>,
    /// Those of them that are no constants.
    pub parameters: Vec<(Slot, Value)>,
    pub definitions: FxHashMap<Value, (Operation, Vec<Word>)>,
    /// The constants, which go at the top of the function.
    prologue: Vec<Inst>,
    leaves: FxHashMap<(Op, ir::Type), Value>,
}

impl Frame {
    pub fn new(context: Context, span: Span) -> Frame {
        let mut builder = Builder::new(span.into());
        builder.open(Vec::new());
        Frame {
            context,
            recursion: None,
            call_site: None,
            builder,
            slots: Slots::default(),
            inputs: BTreeMap::new(),
            parameters: Vec::new(),
            definitions: FxHashMap::default(),
            prologue: Vec::new(),
            leaves: FxHashMap::default(),
        }
    }

    pub fn value(&mut self, word: Word) -> Value {
        let (op, ty) = match word {
            Word::Computed(value) | Word::Tag(value, _) => return value,
            Word::Constant(it) => (Op::Const(it.word), ir::Type::Scalar(it.ty)),
            Word::Target(it) => (Op::Const(it.as_u32().into()), ir::Type::Scalar(TAG_TYPE)),
            Word::Table(table) => (Op::Table(table), ir::Type::Base),
            Word::NoBase => (Op::Const(0), ir::Type::Base),
        };
        *self.leaves.entry((op, ty)).or_insert_with(|| {
            let value = self.builder.value(ty);
            self.prologue.push(self.builder.new_inst(op, &[], &[value]));
            value
        })
    }

    pub fn finish(mut self, name: String, results: &[Word]) -> ir::Function {
        let yields = results.iter().map(|&word| self.value(word)).collect();
        let mut body = self.builder.close(yields);
        body.params = self.parameters.iter().map(|&(_, value)| value).collect();
        body.insts.splice(0..0, self.prologue);
        self.builder.finish(name, body)
    }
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

    fn shape_in(&mut self, depth: usize, word: Word) -> Shape {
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

/// Slots.
impl Lowerer<'_> {
    pub fn write(&mut self, slot: Slot, word: Word) {
        self.frame().slots.set(slot, word);
    }

    pub fn read(&mut self, slot: Slot) -> Word {
        self.read_in(self.round.frames.len() - 1, slot)
    }

    /// Returns the word of a slot at another point of the current function.
    pub fn read_from(&mut self, slots: &Slots, slot: Slot) -> Word {
        let depth = self.round.frames.len() - 1;
        slots.get(slot).unwrap_or_else(|| self.input(depth, slot))
    }

    fn read_in(&mut self, depth: usize, slot: Slot) -> Word {
        let own = self.round.frames[depth].slots.get(slot);
        own.unwrap_or_else(|| self.input(depth, slot))
    }

    /// Returns the word that a slot has at the start of a call. If that comes from the caller and
    /// is no constant, the function gets a parameter for it.
    fn input(&mut self, depth: usize, slot: Slot) -> Word {
        let frame = &self.round.frames[depth];
        if let Some(&known) = frame.inputs.get(&slot) {
            return known;
        }
        if depth == 0 || self.starts_afresh(frame, slot) {
            return self.zero_of(slot);
        }
        let outer = self.read_in(depth - 1, slot);
        let shape = self.shape_in(depth - 1, outer);
        let frame = &self.round.frames[depth];
        if frame.recursion.is_some() {
            self.learn_input(frame.context, slot, outer, shape);
        }
        match outer.computed() {
            Some(_) => self.add_parameter(depth, slot, shape),
            None => *self.round.frames[depth].inputs.entry(slot).or_insert(outer),
        }
    }

    pub fn add_parameter(&mut self, depth: usize, slot: Slot, shape: Shape) -> Word {
        let value = self.round.frames[depth].builder.value(shape.ty());
        let word = self.word_of(value, shape);
        let frame = &mut self.round.frames[depth];
        frame.parameters.push((slot, value));
        frame.inputs.insert(slot, word);
        word
    }

    /// Returns whether each call has the slot anew, so that it takes no word from the caller.
    pub fn starts_afresh(&self, frame: &Frame, slot: Slot) -> bool {
        match slot {
            Slot::Leaving(_) | Slot::ExitStatus | Slot::Result(_) => true,
            Slot::Argument(..) => false,
            Slot::Of(_, Field::Start) => true,
            Slot::Of(object, _) => {
                let own = frame.recursion.unwrap_or(frame.context);
                !self.facts.in_arena.contains(&object) && self.objects.is_within(object, own)
            }
        }
    }

    fn zero_of(&self, slot: Slot) -> Word {
        match slot {
            Slot::Leaving(_) => Word::FALSE,
            Slot::ExitStatus => Word::constant(ScalarType::I32, 0),
            Slot::Of(_, Field::Value(plane)) => plane.part.zero(self.type_of(plane.cell)),
            Slot::Of(_, Field::Base(_) | Field::Lengths) => Word::NoBase,
            _ => Word::ZERO,
        }
    }
}
