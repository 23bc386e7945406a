//! Runs bytecode. Frames lie end to end in one vector, so the depth of calls costs no native stack.

use std::convert::Infallible;

use super::bytecode::{Address, Alloc, Binary, Call, Code, Instr, Place, Register};
use super::heap::Heap;
use super::node_races::{Mark, Phases, Use};
use super::par_races::{Races, Touch, Trouble};
use super::{Exception, Limits, Stop};
use crate::base::value::Operation::{Add, Eq, Lt, Mul, Sub};
use crate::base::value::ScalarType::{F64, I64};
use crate::base::value::{
    Check, ClusterOp, Data, ExceptionKind, MAX_DIMENSION, Request, ResultType, ScalarOp,
};
use crate::ir::{Origin, Program};

/// Filling this much of a new array counts as a step.
const BYTES_PER_STEP: u64 = 32;

/// A routine that waits for a call to return.
struct Caller<'a> {
    call: &'a Call,
    frame: usize,
    resume: Address,
    recursion: u64,
}

/// What ends a stretch of work within one frame.
enum Event<'a> {
    Alloc(&'a Alloc),
    Call(&'a Call),
    Return(&'a [Register]),
    Cluster(ClusterOp, &'a [Register]),
}

pub enum Pause {
    Ended(Data),
    Calls(Request, Address),
}

impl Pause {
    pub fn into_result(self) -> Option<Data> {
        if let Pause::Ended(result) = self {
            Some(result)
        } else {
            None
        }
    }
}

pub struct Machine<'a> {
    program: &'a Program,
    code: &'a Code,
    stack_calls: u64,
    stack: Vec<u64>,
    callers: Vec<Caller<'a>>,
    /// Where the running routine's registers start in `stack`.
    frame: usize,
    /// The instruction after the one that is running.
    next: Address,
    /// How many of the callers made a recursive call.
    recursion: u64,
    pub heap: Heap,
    pub races: Races,
    pub rank: u32,
    pub phases: Phases,
    pub steps_left: u64,
}

impl<'a> Machine<'a> {
    pub fn new(
        program: &'a Program,
        code: &'a Code,
        heap: Heap,
        limits: &Limits,
        (rank, nodes): (u32, u32),
    ) -> Machine<'a> {
        Machine {
            program,
            code,
            stack_calls: limits.stack_calls,
            stack: vec![0; code.routines[0].registers as usize],
            callers: Vec::new(),
            frame: 0,
            next: code.routines[0].start,
            recursion: 0,
            heap,
            races: Races::new(code.instrs.len()),
            rank,
            phases: Phases::new(code.instrs.len(), nodes),
            steps_left: limits.steps,
        }
    }

    /// It may go on after a call.
    pub fn run(&mut self, result: &ResultType) -> Result<Pause, Stop> {
        let mut passed = Vec::new();
        loop {
            let mut stack = std::mem::take(&mut self.stack);
            let event = self.run_in_frame(&mut stack[self.frame..])?;
            self.stack = stack;
            match event {
                Event::Alloc(alloc) => self.allocate(alloc)?,
                Event::Cluster(op, registers) => {
                    self.gather(&registers[..op.exchange.operands()], &mut passed);
                    let operands = std::array::from_fn(|at| passed.get(at).copied().unwrap_or(0));
                    return Ok(Pause::Calls(Request { op, operands }, self.next - 1));
                }
                Event::Call(call) => {
                    self.gather(&call.args, &mut passed);
                    self.call(call, &passed)?;
                }
                Event::Return(registers) => {
                    self.gather(registers, &mut passed);
                    let Some(caller) = self.callers.pop() else {
                        break;
                    };
                    (self.frame, self.next, self.recursion) =
                        (caller.frame, caller.resume, caller.recursion);
                    for (&register, &word) in caller.call.results.iter().zip(&passed) {
                        self.stack[self.frame + register as usize] = word;
                    }
                }
            }
        }
        let Ok(data) = result
            .assemble::<Infallible>(&passed, &mut |element, base, offset, shape| {
                Ok(self.heap.view(element, base, offset, shape))
            });
        Ok(Pause::Ended(data))
    }

    /// Ends the call of a collective, which gave this word.
    pub fn pass_collective(&mut self, is_barrier: bool, word: u64) {
        self.phases.next(is_barrier);
        if let Instr::Cluster(op, registers) = &self.code.instrs[self.next as usize - 1]
            && let Some(&sum) = registers.get(op.exchange.operands())
        {
            self.stack[self.frame + sum as usize] = word;
        }
    }

    fn run_in_frame(&mut self, frame: &mut [u64]) -> Result<Event<'a>, Stop> {
        let (instrs, mut next, mut steps_left) =
            (&self.code.instrs[..], self.next, self.steps_left);
        macro_rules! word {
            ($register:expr) => {
                frame[$register as usize]
            };
        }
        let event = loop {
            let at = next;
            next += 1;
            steps_left = steps_left.checked_sub(1).ok_or(Stop::StepLimit)?;
            match instrs[at as usize] {
                Instr::Set { to, word } => word!(to) = word,
                Instr::Move { to, from } => word!(to) = word!(from),
                Instr::AddI64(operands) => self.compute(Add.on(I64), operands, 0, frame, at)?,
                Instr::SubI64(operands) => self.compute(Sub.on(I64), operands, 0, frame, at)?,
                Instr::MulI64(operands) => self.compute(Mul.on(I64), operands, 0, frame, at)?,
                Instr::LtI64(operands) => self.compute(Lt.on(I64), operands, 0, frame, at)?,
                Instr::EqI64(operands) => self.compute(Eq.on(I64), operands, 0, frame, at)?,
                Instr::AddF64(operands) => self.compute(Add.on(F64), operands, 0, frame, at)?,
                Instr::SubF64(operands) => self.compute(Sub.on(F64), operands, 0, frame, at)?,
                Instr::MulF64(operands) => self.compute(Mul.on(F64), operands, 0, frame, at)?,
                Instr::Scalar(op, operands, third) => {
                    self.compute(op, operands, word!(third), frame, at)?
                }
                Instr::Select(condition, Binary { to, a, b }) => {
                    word!(to) = word!(if word!(condition) != 0 { a } else { b });
                }
                Instr::Check {
                    check,
                    value,
                    limit,
                } => {
                    if !check.test.holds(word!(value), word!(limit)) {
                        return Err(self.failed(check, word!(value), word!(limit), at));
                    }
                }
                Instr::Load { place, to } => {
                    word!(to) = place.element.read(self.element(place, false, frame, at)?)
                }
                Instr::Store { place, value } => {
                    place
                        .element
                        .write(self.element(place, true, frame, at)?, word!(value));
                }
                Instr::Update(ref update) => {
                    let (ty, bytes) = (
                        update.place.element,
                        self.element(update.place, true, frame, at)?,
                    );
                    let old = ty.read(bytes);
                    ty.write(
                        bytes,
                        update
                            .atomic
                            .apply(ty, old, word!(update.value), word!(update.expected)),
                    );
                    word!(update.old) = old;
                }
                Instr::Jump(target) => next = target,
                Instr::JumpUnless(condition, target) => {
                    if word!(condition) == 0 {
                        // A branch that the processor can predict is faster here than a conditional move.
                        std::hint::cold_path();
                        next = target;
                    }
                }
                Instr::FirstTrip(ref first) => {
                    word!(first.trips) =
                        first
                            .counting
                            .trips(word!(first.lo), word!(first.hi), word!(first.step));
                    word!(first.counter) = word!(first.lo);
                    if word!(first.trips) == 0 {
                        next = first.exit;
                    }
                }
                Instr::NextTrip {
                    counter,
                    trips,
                    step,
                    body,
                } => {
                    word!(trips) -= 1;
                    if word!(trips) != 0 {
                        word!(counter) = word!(counter).wrapping_add(word!(step));
                        next = body;
                    }
                }
                Instr::EnterPar => self.races.enter_par(),
                Instr::NextIteration => self.races.next_iteration(),
                Instr::LeavePar => self.races.leave_par(),
                Instr::Alloc(ref alloc) => break Event::Alloc(alloc),
                Instr::Call(ref call) => break Event::Call(call),
                Instr::Cluster(op, ref registers) => break Event::Cluster(op, registers),
                Instr::Return(ref registers) => break Event::Return(registers),
            }
        };
        (self.next, self.steps_left) = (next, steps_left);
        Ok(event)
    }

    #[inline(always)]
    fn compute(
        &self,
        op: ScalarOp,
        operands: Binary,
        third: u64,
        frame: &mut [u64],
        at: Address,
    ) -> Result<(), Stop> {
        let (a, b) = (frame[operands.a as usize], frame[operands.b as usize]);
        match op.apply(a, b, third) {
            Ok(word) => frame[operands.to as usize] = word,
            Err(kind) => return Err(self.raise(kind, op.describe(kind, a, b), at, None)),
        }
        Ok(())
    }

    /// The bytes from an element on, once the access is known not to race.
    #[inline(always)]
    fn element(
        &mut self,
        place: Place,
        writes: bool,
        frame: &[u64],
        at: Address,
    ) -> Result<&mut [u8], Stop> {
        let (base, index) = (
            frame[place.base as usize],
            frame[place.index as usize] as usize,
        );
        self.watch(base, index, Touch::new(writes, place.atomic), at)?;
        Ok(&mut self.heap.get(base).bytes[index * place.element.bytes()..])
    }

    #[inline(always)]
    pub fn watch(
        &mut self,
        base: u64,
        index: usize,
        touch: Touch,
        at: Address,
    ) -> Result<(), Stop> {
        if self.heap.get(base).exposure.is_some() {
            let kind = if matches!(touch, Touch::Read | Touch::AtomicRead) {
                Use::Read
            } else {
                Use::Write
            };
            self.expose(
                (base, index as u64..index as u64 + 1),
                Mark {
                    kind,
                    node: Some(self.rank),
                    at,
                },
            )?;
        }
        if self.races.watches(self.heap.get(base).born) {
            self.record(base, index, touch, at)
        } else {
            Ok(())
        }
    }

    #[inline(never)]
    fn record(&mut self, base: u64, index: usize, touch: Touch, at: Address) -> Result<(), Stop> {
        let allocation = self.heap.get(base);
        let Err(trouble) = self.races.record(&mut allocation.history, index, touch, at) else {
            return Ok(());
        };
        let array = allocation
            .name
            .as_ref()
            .map_or("an array".to_owned(), |name| format!("`{name}`"));
        Err(match trouble {
            Trouble::Race { earlier, at: other } => {
                let (this, earlier) = (touch.name(), earlier.name());
                let message = format!(
                    "this {this} of element {index} of {array} races with another `par` iteration's {earlier} of it"
                );
                self.raise(ExceptionKind::DataRace, message, at, Some(other))
            }
            Trouble::NoRoom => {
                let message = format!("there is no room to watch {array} for data races");
                self.raise(ExceptionKind::OutOfMemory, message, at, None)
            }
        })
    }

    fn gather(&self, registers: &[Register], words: &mut Vec<u64>) {
        words.clear();
        words.extend(
            registers
                .iter()
                .map(|&register| self.stack[self.frame + register as usize]),
        );
    }

    fn call(&mut self, call: &'a Call, args: &[u64]) -> Result<(), Stop> {
        let (caller, callee, at) = (
            self.code.routines[call.caller],
            self.code.routines[call.callee],
            self.next - 1,
        );
        if !call.tail {
            self.callers.push(Caller {
                call,
                frame: self.frame,
                resume: self.next,
                recursion: self.recursion,
            });
            self.frame += caller.registers as usize;
            if caller.cycle == callee.cycle {
                self.check(Check::STACK, self.recursion, self.stack_calls, at)?;
                self.recursion += 1;
            }
        }
        let end = self.frame + callee.registers as usize;
        if end > self.stack.len() {
            if self.stack.try_reserve(end - self.stack.len()).is_err() {
                return Err(self.failed(Check::STACK, self.recursion, self.recursion, at));
            }
            self.stack.resize(end, 0);
        }
        self.stack[self.frame..][..args.len()].copy_from_slice(args);
        self.next = callee.start;
        Ok(())
    }

    fn allocate(&mut self, alloc: &Alloc) -> Result<(), Stop> {
        let (at, word) = (self.next - 1, |register: Register| {
            self.stack[self.frame + register as usize]
        });
        let mut dimensions = alloc.dimensions.iter().map(|&register| word(register));
        dimensions
            .clone()
            .try_for_each(|length| self.check(Check::SIZE, length, i64::MAX as u64, at))?;
        let count = dimensions
            .clone()
            .fold(1, u64::saturating_mul)
            .min(i64::MAX as u64);
        if count == 0 {
            dimensions
                .try_for_each(|length| self.check(Check::CAPACITY, length, MAX_DIMENSION, at))?;
        }
        let (code, stack) = (self.code, &self.stack);
        let frames = self
            .callers
            .iter()
            .map(|caller| (caller.frame, caller.call.roots));
        let roots = frames
            .chain([(self.frame, alloc.roots)])
            .flat_map(|(frame, roots)| {
                code.registers_of(roots)
                    .map(move |register| stack[frame + register as usize])
            });
        let fill = alloc.fill.map_or(0, word);
        let Some(base) = self
            .heap
            .allocate(alloc.element, count, fill, self.races.now(), roots)
        else {
            return Err(match self.heap.room(alloc.element) {
                room if count > room => self.failed(Check::CAPACITY, count, room, at),
                _ => {
                    let message =
                        format!("this machine has no room for an array of {count} elements");
                    self.raise(ExceptionKind::OutOfMemory, message, at, None)
                }
            });
        };
        self.stack[self.frame + alloc.base as usize] = base;
        self.steps_left = self
            .steps_left
            .saturating_sub(count * alloc.element.bytes() as u64 / BYTES_PER_STEP);
        Ok(())
    }

    fn check(&self, check: Check, value: u64, limit: u64, at: Address) -> Result<(), Stop> {
        if check.test.holds(value, limit) {
            Ok(())
        } else {
            Err(self.failed(check, value, limit, at))
        }
    }

    #[cold]
    fn failed(&self, check: Check, value: u64, limit: u64, at: Address) -> Stop {
        let note = self
            .origin(at)
            .note
            .map(|note| self.program.notes[note].as_str());
        self.raise(check.raises, check.describe(value, limit, note), at, None)
    }

    #[cold]
    pub fn raise(
        &self,
        kind: ExceptionKind,
        message: String,
        at: Address,
        other: Option<Address>,
    ) -> Stop {
        let other = other.map(|other| self.origin(other).span);
        Stop::Exception(Exception {
            kind,
            message,
            span: self.origin(at).span,
            other,
            node: None,
        })
    }

    pub fn origin(&self, at: Address) -> Origin {
        self.code.origins[at as usize].expect("an instruction that can raise has an origin")
    }
}
