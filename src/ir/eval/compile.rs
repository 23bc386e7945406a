//! Turns the functions that an entry can reach into bytecode.
//!
//! Invariant: a register is written only by the definition of one value (for a loop's state, at the end of
//! each trip too). So a value that only renames another can share its register.

use cranelift_entity::SecondaryMap;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::bytecode::{
    Address, Alloc, Binary, Call, Code, FirstTrip, Instr, Place, Register, Root, Roots, Routine,
    Update,
};
use super::heap::Heap;
use crate::base::value::{Argument, Operation, ScalarOp, ScalarType};
use crate::ir::{
    Access, AccessKind, Func, Function, Inst, LoopInfo, Op, Origin, Program, Region, Table, Type,
    Value,
};

/// Puts the tables that the code uses into `heap`.
pub fn flatten(
    program: &Program,
    entry: Func,
    argument: &dyn Fn(Argument) -> u64,
    heap: &mut Heap,
) -> Code {
    let mut linker = Linker {
        program,
        argument,
        heap,
        tables: FxHashMap::default(),
        routines: FxHashMap::default(),
        calls: DiGraph::new(),
        code: Code::default(),
    };
    linker.routine_of(entry);
    while let Some(&function) = linker
        .calls
        .node_weight(NodeIndex::new(linker.code.routines.len()))
    {
        let function = &program.functions[function];
        let flattener = Flattener {
            linker: &mut linker,
            function,
            registers: SecondaryMap::new(),
            used: 0,
            roots: None,
            loops: 0,
        };
        let routine = flattener.routine();
        linker.code.routines.push(routine);
    }
    for (cycle, members) in petgraph::algo::kosaraju_scc(&linker.calls)
        .into_iter()
        .enumerate()
    {
        for member in members {
            linker.code.routines[member.index()].cycle = cycle;
        }
    }
    linker.code
}

/// What all routines share.
struct Linker<'a> {
    program: &'a Program,
    argument: &'a dyn Fn(Argument) -> u64,
    heap: &'a mut Heap,
    tables: FxHashMap<Table, u64>,
    routines: FxHashMap<Func, NodeIndex>,
    /// Has a node for each routine, in their order.
    calls: DiGraph<Func, ()>,
    code: Code,
}

impl Linker<'_> {
    fn routine_of(&mut self, function: Func) -> NodeIndex {
        *self
            .routines
            .entry(function)
            .or_insert_with(|| self.calls.add_node(function))
    }

    /// The word that an operation gives, if it is known before the run.
    fn known_word(&mut self, op: Op) -> Option<u64> {
        match op {
            Op::Const(word) => Some(word),
            Op::Argument(argument) => Some((self.argument)(argument)),
            Op::Table(table) => {
                let adopt = || {
                    self.heap
                        .adopt(self.program.tables[table].bytes.clone(), false, None)
                };
                Some(*self.tables.entry(table).or_insert_with(adopt))
            }
            _ => None,
        }
    }
}

struct Flattener<'a, 'b> {
    linker: &'a mut Linker<'b>,
    function: &'a Function,
    registers: SecondaryMap<Value, Register>,
    used: u32,
    roots: Roots,
    /// How many loops are open.
    loops: usize,
}

impl Flattener<'_, '_> {
    fn routine(mut self) -> Routine {
        let (start, body) = (self.here(), &self.function.body);
        self.define_all(&body.params);
        let yields = self.region(body);
        self.emit(Instr::Return(yields.into()), None);
        Routine {
            start,
            registers: self.used,
            cycle: 0,
        }
    }

    fn here(&self) -> Address {
        self.linker.code.instrs.len() as Address
    }

    fn emit(&mut self, instr: Instr, origin: Option<Origin>) -> Address {
        self.linker.code.instrs.push(instr);
        self.linker.code.origins.push(origin);
        self.here() - 1
    }

    /// Aims the forward jump at `from` here.
    fn land(&mut self, from: Address) {
        let here = self.here();
        match &mut self.linker.code.instrs[from as usize] {
            Instr::Jump(target) | Instr::JumpUnless(_, target) => *target = here,
            Instr::FirstTrip(first) => first.exit = here,
            _ => unreachable!("not a jump"),
        }
    }

    fn fresh(&mut self) -> Register {
        self.used += 1;
        self.used - 1
    }

    fn bind(&mut self, value: Value, register: Register) {
        self.registers[value] = register;
        if self.function.types[value] == Type::Base {
            self.linker.code.roots.push(Root {
                register,
                rest: self.roots,
            });
            self.roots = Some(self.linker.code.roots.len() as u32 - 1);
        }
    }

    fn bind_all(&mut self, values: &[Value], registers: &[Register]) {
        for (&value, &register) in values.iter().zip(registers) {
            self.bind(value, register);
        }
    }

    fn define(&mut self, value: Value) -> Register {
        let register = self.fresh();
        self.bind(value, register);
        register
    }

    fn define_all(&mut self, values: &[Value]) -> Vec<Register> {
        values.iter().map(|&value| self.define(value)).collect()
    }

    fn read_all(&self, values: &[Value]) -> Vec<Register> {
        values.iter().map(|&value| self.registers[value]).collect()
    }

    /// Copies as if all at once: a source that an earlier copy would overwrite is saved first.
    fn move_all(&mut self, targets: &[Register], sources: &[Register]) {
        let (mut overwritten, mut moves) = (FxHashSet::default(), Vec::new());
        for (&to, &source) in targets
            .iter()
            .zip(sources)
            .filter(|(to, source)| to != source)
        {
            let mut from = source;
            if overwritten.contains(&source) {
                from = self.fresh();
                self.emit(
                    Instr::Move {
                        to: from,
                        from: source,
                    },
                    None,
                );
            }
            overwritten.insert(to);
            moves.push(Instr::Move { to, from });
        }
        for instr in moves {
            self.emit(instr, None);
        }
    }

    /// Gives the registers of the yields. What the region defines stays among the roots.
    fn region(&mut self, region: &Region) -> Vec<Register> {
        for inst in &region.insts {
            self.inst(inst);
        }
        self.read_all(&region.yields)
    }

    fn inst(&mut self, inst: &Inst) {
        let (args, origin) = (self.read_all(&inst.args), Some(inst.origin));
        let operand = |index: usize| args.get(index).copied().unwrap_or(args[0]);
        match inst.op {
            Op::Const(_) | Op::Argument(_) | Op::Table(_) if self.loops > 0 => {}
            Op::Const(_) | Op::Argument(_) | Op::Table(_) => self.set_known_words(inst),
            Op::Scalar(op) => {
                let operands = Binary {
                    to: self.define(inst.results[0]),
                    a: args[0],
                    b: operand(1),
                };
                self.emit(scalar(op, operands, operand(2)), origin);
            }
            Op::Select => {
                let operands = Binary {
                    to: self.define(inst.results[0]),
                    a: args[1],
                    b: args[2],
                };
                self.emit(Instr::Select(args[0], operands), origin);
            }
            Op::Check(check) => {
                self.emit(
                    Instr::Check {
                        check,
                        value: args[0],
                        limit: args[1],
                    },
                    origin,
                );
                self.bind_all(&inst.results, &args);
            }
            Op::Alloc { element, rank } => {
                let (roots, rank) = (self.roots, usize::from(rank));
                let (base, offset) = (self.define(inst.results[0]), self.define(inst.results[1]));
                let (dimensions, fill) = (args[..rank].to_vec(), args.get(rank).copied());
                self.emit(
                    Instr::Alloc(Box::new(Alloc {
                        element,
                        dimensions,
                        fill,
                        base,
                        roots,
                    })),
                    origin,
                );
                self.emit(
                    Instr::Set {
                        to: offset,
                        word: 0,
                    },
                    None,
                );
            }
            Op::Access(Access {
                kind,
                element,
                shared,
                ..
            }) => {
                let place = Place {
                    base: args[0],
                    index: args[1],
                    element,
                    atomic: shared,
                };
                let old = self.fresh();
                self.bind_all(&inst.results, &[old]);
                let instr = match kind {
                    AccessKind::Load => Instr::Load { place, to: old },
                    AccessKind::Store => Instr::Store {
                        place,
                        value: args[2],
                    },
                    AccessKind::Update(atomic) => Instr::Update(Box::new(Update {
                        place,
                        atomic,
                        value: args[2],
                        expected: operand(3),
                        old,
                    })),
                };
                self.emit(instr, origin);
            }
            Op::Fence => {}
            Op::Cluster(op) => {
                let registers = [args, self.define_all(&inst.results)].concat();
                self.emit(Instr::Cluster(op, registers.into()), origin);
            }
            Op::Call { callee, tail } => {
                let (caller, callee) = (
                    self.linker.code.routines.len(),
                    self.linker.routine_of(callee),
                );
                self.linker
                    .calls
                    .add_edge(NodeIndex::new(caller), callee, ());
                let (roots, results) = (self.roots, self.define_all(&inst.results));
                let call = Call {
                    caller,
                    callee: callee.index(),
                    tail,
                    args,
                    results,
                    roots,
                };
                self.emit(Instr::Call(Box::new(call)), origin);
            }
            Op::If => self.branch(inst, args[0]),
            Op::For(how) => self.in_loop(inst, |this| this.counted_loop(inst, how, &args)),
            Op::While => self.in_loop(inst, |this| this.conditional_loop(inst, &args)),
            _ => unreachable!("only passes make {:?}", inst.op),
        }
    }

    /// Sets the known words of an instruction and of all in its regions.
    fn set_known_words(&mut self, inst: &Inst) {
        if let Some(word) = self.linker.known_word(inst.op) {
            let to = self.define(inst.results[0]);
            self.emit(Instr::Set { to, word }, None);
        }
        for inner in inst.regions.iter().flat_map(|region| &region.insts) {
            self.set_known_words(inner);
        }
    }

    fn branch(&mut self, inst: &Inst, condition: Register) {
        let results: Vec<Register> = inst.results.iter().map(|_| self.fresh()).collect();
        let arm = |this: &mut Self, region| {
            let outer = this.roots;
            let yields = this.region(region);
            this.move_all(&results, &yields);
            this.roots = outer;
        };
        let to_otherwise = self.emit(Instr::JumpUnless(condition, 0), None);
        arm(self, &inst.regions[0]);
        let to_end = self.emit(Instr::Jump(0), None);
        self.land(to_otherwise);
        arm(self, &inst.regions[1]);
        self.land(to_end);
        self.bind_all(&inst.results, &results);
    }

    /// `emit_loop` gives the registers of the results. Known words are set once, before the outermost loop.
    fn in_loop(&mut self, inst: &Inst, emit_loop: impl FnOnce(&mut Self) -> Vec<Register>) {
        let outer = self.roots;
        if self.loops == 0 {
            self.set_known_words(inst);
        }
        self.loops += 1;
        let results = emit_loop(self);
        self.loops -= 1;
        self.roots = outer;
        self.bind_all(&inst.results, &results);
    }

    fn counted_loop(&mut self, inst: &Inst, how: LoopInfo, args: &[Register]) -> Vec<Register> {
        let mark_par = |this: &mut Self, instr| {
            if how.parallel {
                this.emit(instr, None);
            }
        };
        let (region, trips, step) = (&inst.regions[0], self.fresh(), args[2]);
        let (counter, state) = (
            self.define(region.params[0]),
            self.define_all(&region.params[1..]),
        );
        self.move_all(&state, &args[3..]);
        mark_par(self, Instr::EnterPar);
        let first = FirstTrip {
            counting: how.counting,
            lo: args[0],
            hi: args[1],
            step,
            counter,
            trips,
            exit: 0,
        };
        let to_exit = self.emit(Instr::FirstTrip(Box::new(first)), None);
        let body = self.here();
        mark_par(self, Instr::NextIteration);
        let yields = self.region(region);
        self.move_all(&state, &yields);
        self.emit(
            Instr::NextTrip {
                counter,
                trips,
                step,
                body,
            },
            None,
        );
        self.land(to_exit);
        mark_par(self, Instr::LeavePar);
        state
    }

    fn conditional_loop(&mut self, inst: &Inst, args: &[Register]) -> Vec<Register> {
        let state = self.define_all(&inst.regions[0].params);
        self.move_all(&state, args);
        let header = self.here();
        let mut exits = self.region(&inst.regions[0]);
        let to_exit = self.emit(Instr::JumpUnless(exits.remove(0), 0), None);
        let yields = self.region(&inst.regions[1]);
        self.move_all(&state, &yields);
        self.emit(Instr::Jump(header), None);
        self.land(to_exit);
        exits
    }
}

fn scalar(op: ScalarOp, operands: Binary, third: Register) -> Instr {
    match (op.operation, op.ty) {
        (Operation::Add, ScalarType::I64) => Instr::AddI64(operands),
        (Operation::Sub, ScalarType::I64) => Instr::SubI64(operands),
        (Operation::Mul, ScalarType::I64) => Instr::MulI64(operands),
        (Operation::Lt, ScalarType::I64) => Instr::LtI64(operands),
        (Operation::Eq, ScalarType::I64) => Instr::EqI64(operands),
        (Operation::Add, ScalarType::F64) => Instr::AddF64(operands),
        (Operation::Sub, ScalarType::F64) => Instr::SubF64(operands),
        (Operation::Mul, ScalarType::F64) => Instr::MulF64(operands),
        _ => Instr::Scalar(op, operands, third),
    }
}
