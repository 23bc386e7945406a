//! Runs one node's bytecode.
//!
//! The frames of all active routines lie end to end in one vector, so a call takes no native stack.
//! There are two loops. The inner one, `run_in_frame`, is the hot one: it sees only the current
//! frame, as a slice. It returns to the outer one, `run`, for whatever needs the whole stack.

use std::convert::Infallible;

use cranelift_entity::PrimaryMap;

use super::bytecode::{
    Alloc, Call, ClusterCall, Code, Element, Instr, Operands, Pc, Print, Register, Shown,
};
use super::heap::Heap;
use super::node_races::NodeRaces;
use super::outcome::{Exception, Limits, Stop};
use super::par_races::{ParAccess, ParRaces};
use crate::base::source::{CallSite, Calls, LoopCount, SourceLoop};
use crate::base::value::Operation::{Add, Eq, Lt, Mul, Sub};
use crate::base::value::ScalarType::{F64, I64};
use crate::base::value::{
    Check, ClusterOp, Data, ExceptionKind, FormatString, MAX_DIMENSION, Request, ResultType,
    ScalarOp, WrittenText,
};
use crate::ir::{Origin, Program};

/// Filling this much of a new array counts as one step.
const BYTES_PER_STEP: u64 = 32;

/// `run` pauses after about so many steps, so that lines are shown as the run proceeds.
const STEPS_BETWEEN_POLLS: u64 = 1 << 20;

/// A node's place in its cluster.
#[derive(Clone, Copy)]
pub struct Node {
    pub rank: u32,
    pub count: u32,
}

/// Why `run` has returned.
pub enum Pause {
    Ended(Data),
    /// The caller must carry out this cluster operation, and may then call `run` again.
    Cluster(PendingCall),
    /// The caller may take the printed lines, and then call `run` again.
    Poll,
}

#[derive(Clone, Copy)]
pub struct PendingCall {
    pub request: Request,
    pub pc: Pc,
}

/// An instruction that `run_in_frame` leaves to `run`.
enum FrameExit<'a> {
    Alloc(&'a Alloc),
    Call(&'a Call),
    Return(&'a [Register]),
    Cluster(&'a ClusterCall),
    Print(&'a Print),
    /// The steps until the next poll are used up.
    OutOfSteps,
}

#[derive(Clone, Copy)]
enum Direction {
    Read,
    Write,
}

/// A routine that waits for a call to return, with the interpreter's state to restore then.
struct Caller<'a> {
    call: &'a Call,
    frame_start: usize,
    next_pc: Pc,
    recursion_depth: u64,
}

pub struct Interpreter<'a> {
    program: &'a Program,
    code: &'a Code,
    stack: Vec<u64>,
    callers: Vec<Caller<'a>>,
    /// Where the running routine's registers start in `stack`.
    frame_start: usize,
    /// The instruction after the one that is running.
    next_pc: Pc,
    /// How many of the callers made a recursive call. Only those take stack space on the fabric.
    recursion_depth: u64,
    max_recursion_depth: u64,
    pub steps_left: u64,
    /// The value of `steps_left` at which the next poll is due.
    next_poll: u64,
    pub text: WrittenText,
    pub rank: u32,
    pub heap: Heap,
    pub par_races: ParRaces,
    pub node_races: NodeRaces,
    pub loop_counts: PrimaryMap<SourceLoop, LoopCount>,
}

impl<'a> Interpreter<'a> {
    pub fn new(
        program: &'a Program,
        code: &'a Code,
        heap: Heap,
        limits: &Limits,
        node: Node,
    ) -> Interpreter<'a> {
        let entry = code.routines[0];
        Interpreter {
            program,
            code,
            stack: vec![0; entry.frame_size as usize],
            callers: Vec::new(),
            frame_start: 0,
            next_pc: entry.start,
            recursion_depth: 0,
            max_recursion_depth: limits.stack_calls,
            steps_left: limits.steps,
            next_poll: limits.steps.saturating_sub(STEPS_BETWEEN_POLLS),
            text: WrittenText::default(),
            rank: node.rank,
            heap,
            par_races: ParRaces::new(code.instrs.len()),
            node_races: NodeRaces::new(code.instrs.len(), node.count),
            loop_counts: program.loops.keys().map(|_| LoopCount::default()).collect(),
        }
    }

    /// Runs until the program ends with a value of the type `result`, calls a cluster operation, or
    /// is due for a poll.
    pub fn run(&mut self, result: &ResultType) -> Result<Pause, Stop> {
        // The words that pass from one frame to another. The buffer is reused for every call.
        let mut words = Vec::new();
        loop {
            // The stack is moved out for a moment, so that the frame is borrowed apart from `self`.
            let mut stack = std::mem::take(&mut self.stack);
            let exit = self.run_in_frame(&mut stack[self.frame_start..])?;
            self.stack = stack;
            match exit {
                FrameExit::Alloc(alloc) => self.allocate(alloc)?,
                FrameExit::Cluster(call) => return Ok(Pause::Cluster(self.pending_call(call))),
                FrameExit::Print(print) => self.print(print),
                FrameExit::OutOfSteps if self.steps_left == 0 => return Err(Stop::StepLimit),
                FrameExit::OutOfSteps => {
                    self.next_poll = self.steps_left.saturating_sub(STEPS_BETWEEN_POLLS);
                    return Ok(Pause::Poll);
                }
                FrameExit::Call(call) => {
                    self.read_registers(&call.args, &mut words);
                    self.call(call, &words)?;
                }
                FrameExit::Return(registers) => {
                    self.read_registers(registers, &mut words);
                    match self.callers.pop() {
                        Some(caller) => self.return_to(caller, &words),
                        None => return Ok(Pause::Ended(self.assemble(result, &words))),
                    }
                }
            }
        }
    }

    fn run_in_frame(&mut self, frame: &mut [u64]) -> Result<FrameExit<'a>, Stop> {
        // These are copied into locals, so that they can stay in the processor's registers.
        let instrs = &self.code.instrs[..];
        let mut next_pc = self.next_pc;
        let allowance = self.steps_left.saturating_sub(self.next_poll);
        let mut steps_left = allowance;
        macro_rules! reg {
            ($register:expr) => {
                frame[$register as usize]
            };
        }
        let exit = loop {
            if steps_left == 0 {
                break FrameExit::OutOfSteps;
            }
            steps_left -= 1;
            let pc = next_pc;
            next_pc += 1;
            match instrs[pc as usize] {
                Instr::Set { to, word } => reg!(to) = word,
                Instr::Move { to, from } => reg!(to) = reg!(from),
                Instr::AddI64(operands) => self.compute(Add.on(I64), operands, 0, frame, pc)?,
                Instr::SubI64(operands) => self.compute(Sub.on(I64), operands, 0, frame, pc)?,
                Instr::MulI64(operands) => self.compute(Mul.on(I64), operands, 0, frame, pc)?,
                Instr::LtI64(operands) => self.compute(Lt.on(I64), operands, 0, frame, pc)?,
                Instr::EqI64(operands) => self.compute(Eq.on(I64), operands, 0, frame, pc)?,
                Instr::AddF64(operands) => self.compute(Add.on(F64), operands, 0, frame, pc)?,
                Instr::SubF64(operands) => self.compute(Sub.on(F64), operands, 0, frame, pc)?,
                Instr::MulF64(operands) => self.compute(Mul.on(F64), operands, 0, frame, pc)?,
                Instr::Scalar {
                    op,
                    operands,
                    third,
                } => self.compute(op, operands, reg!(third), frame, pc)?,
                Instr::Select {
                    condition,
                    operands: Operands { to, a, b },
                } => reg!(to) = reg!(if reg!(condition) != 0 { a } else { b }),
                Instr::Check {
                    check,
                    value,
                    limit,
                } => self.check(check, reg!(value), reg!(limit), pc)?,
                Instr::Assert {
                    condition,
                    ref shown,
                } => {
                    if reg!(condition) == 0 {
                        return Err(self.assertion_failed(shown, frame, pc));
                    }
                }

                Instr::Load { element, to } => {
                    let bytes = self.access(element, Direction::Read, frame, pc)?;
                    reg!(to) = element.ty.read(bytes);
                }
                Instr::Store { element, value } => {
                    let bytes = self.access(element, Direction::Write, frame, pc)?;
                    element.ty.write(bytes, reg!(value));
                }
                Instr::Update(ref update) => {
                    let ty = update.element.ty;
                    let bytes = self.access(update.element, Direction::Write, frame, pc)?;
                    let old = ty.read(bytes);
                    let value = reg!(update.value);
                    let expected = reg!(update.expected);
                    ty.write(bytes, update.operation.apply(ty, old, value, expected));
                    reg!(update.old) = old;
                }

                Instr::Jump(target) => next_pc = target,
                Instr::JumpUnless { condition, target } => {
                    if reg!(condition) == 0 {
                        // The hint keeps this a branch, which the processor can predict. As a
                        // conditional move, it would make the next instruction wait.
                        std::hint::cold_path();
                        next_pc = target;
                    }
                }
                Instr::StartFor(ref header) => {
                    let start = reg!(header.start);
                    let end = reg!(header.end);
                    let trips = header.counting.trips(start, end, reg!(header.step));
                    reg!(header.trips_left) = trips;
                    reg!(header.counter) = start;
                    if trips == 0 {
                        next_pc = header.exit;
                    }
                }
                Instr::RepeatFor {
                    counter,
                    trips_left,
                    step,
                    body,
                } => {
                    reg!(trips_left) -= 1;
                    if reg!(trips_left) != 0 {
                        reg!(counter) = reg!(counter).wrapping_add(reg!(step));
                        next_pc = body;
                    }
                }
                Instr::EnterPar => self.par_races.enter_loop(),
                Instr::BeginParIteration => self.par_races.begin_iteration(),
                Instr::LeavePar => self.par_races.leave_loop(),
                Instr::CountRun(id) => self.loop_counts[id].runs += 1,
                Instr::CountIteration(id) => self.loop_counts[id].iterations += 1,

                Instr::Alloc(ref alloc) => break FrameExit::Alloc(alloc),
                Instr::Print(ref print) => break FrameExit::Print(print),
                Instr::Call(ref call) => break FrameExit::Call(call),
                Instr::Return(ref registers) => break FrameExit::Return(registers),
                Instr::Cluster(ref call) => break FrameExit::Cluster(call),
            }
        };
        self.next_pc = next_pc;
        self.steps_left -= allowance - steps_left;
        Ok(exit)
    }

    /// Where `op` is a constant, inlining reduces this to the one operation.
    #[inline(always)]
    fn compute(
        &self,
        op: ScalarOp,
        operands: Operands,
        third: u64,
        frame: &mut [u64],
        pc: Pc,
    ) -> Result<(), Stop> {
        let a = frame[operands.a as usize];
        let b = frame[operands.b as usize];
        match op.apply(a, b, third) {
            Ok(word) => frame[operands.to as usize] = word,
            Err(kind) => return Err(self.raise(kind, op.describe(kind, a, b), pc)),
        }
        Ok(())
    }

    /// Checks an access for races, and returns the array's bytes from that element on. The index
    /// is in bounds, because the IR has checked it.
    #[inline(always)]
    fn access(
        &mut self,
        element: Element,
        direction: Direction,
        frame: &[u64],
        pc: Pc,
    ) -> Result<&mut [u8], Stop> {
        let base = frame[element.base as usize];
        let index = frame[element.index as usize] as usize;
        let kind = match direction {
            Direction::Read if element.atomic => ParAccess::AtomicRead,
            Direction::Write if element.atomic => ParAccess::AtomicWrite,
            Direction::Read => ParAccess::Read,
            Direction::Write => ParAccess::Write,
        };
        self.check_access(base, index, kind, pc)?;
        Ok(&mut self.heap.get(base).bytes[index * element.ty.bytes()..])
    }

    /// Returns the instruction that `run_in_frame` stopped at.
    fn current_pc(&self) -> Pc {
        self.next_pc - 1
    }

    fn read(&self, register: Register) -> u64 {
        self.stack[self.frame_start + register as usize]
    }

    fn write(&mut self, register: Register, word: u64) {
        self.stack[self.frame_start + register as usize] = word;
    }

    fn read_registers(&self, registers: &[Register], words: &mut Vec<u64>) {
        words.clear();
        words.extend(registers.iter().map(|&register| self.read(register)));
    }

    fn print(&mut self, print: &Print) {
        let value = print.value.value_in(&self.stack[self.frame_start..]);
        self.text.write(print.to, &print.format, value);
    }

    /// A tail call within a recursion reuses the caller's frame. Any other call puts a new frame
    /// after it, so that an exception can name the call.
    fn call(&mut self, call: &'a Call, args: &[u64]) -> Result<(), Stop> {
        let caller = self.code.routines[call.caller];
        let callee = self.code.routines[call.callee];
        let pc = self.current_pc();
        let is_recursive = self.is_recursive(call);
        if !(call.tail && is_recursive) {
            self.callers.push(Caller {
                call,
                frame_start: self.frame_start,
                next_pc: self.next_pc,
                recursion_depth: self.recursion_depth,
            });
            self.frame_start += caller.frame_size as usize;
            if is_recursive {
                let limit = self.max_recursion_depth;
                self.check(Check::STACK, self.recursion_depth, limit, pc)?;
                self.recursion_depth += 1;
            }
        }

        let frame_end = self.frame_start + callee.frame_size as usize;
        if frame_end > self.stack.len() {
            let missing = frame_end - self.stack.len();
            if self.stack.try_reserve(missing).is_err() {
                // The computer's memory has made the present depth the limit.
                let depth = self.recursion_depth;
                return Err(self.check_failed(Check::STACK, depth, depth, pc));
            }
            self.stack.resize(frame_end, 0);
        }
        self.stack[self.frame_start..][..args.len()].copy_from_slice(args);
        self.next_pc = callee.start;
        Ok(())
    }

    fn is_recursive(&self, call: &Call) -> bool {
        self.code.routines[call.caller].component == self.code.routines[call.callee].component
    }

    fn return_to(&mut self, caller: Caller, results: &[u64]) {
        self.frame_start = caller.frame_start;
        self.next_pc = caller.next_pc;
        self.recursion_depth = caller.recursion_depth;
        for (&register, &word) in caller.call.results.iter().zip(results) {
            self.write(register, word);
        }
    }

    /// Builds the program's result from the words that its entry has returned.
    fn assemble(&self, result: &ResultType, words: &[u64]) -> Data {
        let Ok(data) = result.assemble::<Infallible>(words, &mut |element, base, offset, shape| {
            Ok(self.heap.read_view(element, base, offset, shape))
        });
        data
    }

    fn pending_call(&self, call: &ClusterCall) -> PendingCall {
        let mut operands = [0; ClusterOp::MOST_OPERANDS];
        for (operand, &register) in operands.iter_mut().zip(&call.operands) {
            *operand = self.read(register);
        }
        PendingCall {
            request: Request {
                op: call.op,
                operands,
            },
            pc: self.current_pc(),
        }
    }

    /// Completes the collective at which this node has paused. `result` is the sum of an `all_sum`.
    pub fn finish_collective(&mut self, result: u64) {
        let Instr::Cluster(call) = &self.code.instrs[self.current_pc() as usize] else {
            unreachable!("the node has paused at a cluster operation")
        };
        self.node_races.start_phase(call.op.exchange);
        if let Some(register) = call.result {
            self.write(register, result);
        }
    }

    fn allocate(&mut self, alloc: &Alloc) -> Result<(), Stop> {
        let count = self.element_count(alloc)?;
        let fill = alloc.fill.map_or(0, |register| self.read(register));

        let roots_in = |frame_start: usize, roots| {
            let frame = &self.stack[frame_start..];
            let registers = self.code.root_registers(roots);
            registers.map(move |register| frame[register as usize])
        };
        // The caller of a tail call has no more use for its arrays.
        let callers = self.callers.iter().filter(|caller| !caller.call.tail);
        let roots = callers
            .flat_map(|caller| roots_in(caller.frame_start, caller.call.roots))
            .chain(roots_in(self.frame_start, alloc.roots));

        let now = self.par_races.now();
        let Some(base) = self.heap.allocate(alloc.element, count, fill, now, roots) else {
            return Err(self.allocation_failed(alloc, count));
        };
        self.heap.get(base).description = alloc.description.clone();
        self.write(alloc.base, base);
        let steps = count * alloc.element.bytes() as u64 / BYTES_PER_STEP;
        self.steps_left = self.steps_left.saturating_sub(steps);
        Ok(())
    }

    /// Checks the lengths of a new array, and returns their product, which saturates.
    fn element_count(&self, alloc: &Alloc) -> Result<u64, Stop> {
        const MAX_LENGTH: u64 = i64::MAX as u64;
        let pc = self.current_pc();
        let lengths = alloc.dimensions.iter().map(|&register| self.read(register));
        for length in lengths.clone() {
            self.check(Check::SIZE, length, MAX_LENGTH, pc)?;
        }
        let count = lengths.clone().fold(1, u64::saturating_mul);
        // An empty array always fits the heap, so its other lengths need a limit of their own.
        if count == 0 {
            for length in lengths {
                self.check(Check::CAPACITY, length, MAX_DIMENSION, pc)?;
            }
        }
        Ok(count.min(MAX_LENGTH))
    }

    fn allocation_failed(&self, alloc: &Alloc, count: u64) -> Stop {
        let pc = self.current_pc();
        let capacity = self.heap.capacity_left(alloc.element);
        if count > capacity {
            return self.check_failed(Check::CAPACITY, count, capacity, pc);
        }
        let message = format!("this machine has no room for an array of {count} elements");
        self.raise(ExceptionKind::OutOfMemory, message, pc)
    }

    #[inline(always)]
    fn check(&self, check: Check, value: u64, limit: u64, pc: Pc) -> Result<(), Stop> {
        if check.test.holds(value, limit) {
            Ok(())
        } else {
            Err(self.check_failed(check, value, limit, pc))
        }
    }

    #[cold]
    fn check_failed(&self, check: Check, value: u64, limit: u64, pc: Pc) -> Stop {
        let note = self.origin(pc).note;
        let note = note.map(|note| self.text.resolve(&self.program.notes[note]));
        self.raise(
            check.raises,
            check.describe(value, limit, note.as_deref()),
            pc,
        )
    }

    #[cold]
    fn assertion_failed(&self, shown: &[Shown], frame: &[u64], pc: Pc) -> Stop {
        let note = self.origin(pc).note.expect("it has a message");
        let format = FormatString::parse_compiled(&self.program.notes[note]);
        let format = format.expect("it has been checked");
        let message = format.show(|at| Some(shown[at].value_in(frame)));
        self.raise(ExceptionKind::AssertionFailed, message, pc)
    }

    #[cold]
    pub fn raise(&self, kind: ExceptionKind, message: String, pc: Pc) -> Stop {
        Stop::Exception(self.exception(kind, message, pc))
    }

    pub fn exception(&self, kind: ExceptionKind, message: String, pc: Pc) -> Exception {
        Exception {
            calls: self.calls_under_way(),
            ..Exception::new(kind, message, self.origin(pc).span)
        }
    }

    fn calls_under_way(&self) -> Calls {
        let call_site = |caller: &Caller| {
            let name = caller
                .call
                .name
                .filter(|_| !self.is_recursive(caller.call))?;
            Some(CallSite {
                function: self.program.notes[name].clone(),
                span: self.origin(caller.next_pc - 1).span,
            })
        };
        self.callers.iter().rev().filter_map(call_site).collect()
    }

    pub fn origin(&self, pc: Pc) -> Origin {
        self.code.origins[pc as usize].expect("an instruction that can raise has an origin")
    }
}
