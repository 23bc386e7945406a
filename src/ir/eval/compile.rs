//! Compiles the functions that an entry can reach to bytecode.
//!
//! Registers are never reused, which makes allocating them trivial.
//!
//! Invariant: a register is written only by the definition of one value, and for a loop's state
//! also at the end of each iteration. So a value that only renames another, such as the result of a
//! check, can share its register.

use cranelift_entity::SecondaryMap;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::bytecode::{
    Alloc, Call, ClusterCall, Code, Element, Instr, Operands, Pc, Print, Register, Roots, Routine,
    Shown, StartFor, Update,
};
use super::heap::Heap;
use crate::base::source::SourceLoop;
use crate::base::value::{Argument, ClusterOp, FormatString, Operation, ScalarOp, ScalarType};
use crate::ir::{
    AccessInst, AccessKind, AllocInst, Branch, ForLoop, Func, Function, Inst, Note, Op, Piece,
    Program, Region, Storage, Table, Type, Value, WhileLoop,
};

/// The target of a forward jump, until `patch_jump` sets it.
const UNPATCHED: Pc = 0;

/// Whether the code counts the runs and the iterations of its loops, which takes time.
#[derive(Clone, Copy, PartialEq)]
pub enum Loops {
    Counted,
    Uncounted,
}

/// `argument` gives the value of each `Op::Argument`. The tables that the code uses go into `heap`.
pub fn compile(
    program: &Program,
    entry: Func,
    argument: &dyn Fn(Argument) -> u64,
    heap: &mut Heap,
    loops: Loops,
) -> Code {
    let mut shared = Shared {
        program,
        argument,
        heap,
        loops,
        table_bases: FxHashMap::default(),
        routines: FxHashMap::default(),
        call_graph: DiGraph::new(),
        code: Code::default(),
    };
    shared.routine_of(entry);
    // Compiling a call adds its callee to the graph, so the graph serves as the worklist.
    while let Some(&function) = shared.call_graph.node_weight(shared.current_routine()) {
        let routine = RoutineCompiler::new(&mut shared, &program.functions[function]).compile();
        shared.code.routines.push(routine);
    }

    let components = petgraph::algo::kosaraju_scc(&shared.call_graph);
    for (component, members) in components.iter().enumerate() {
        for member in members {
            shared.code.routines[member.index()].component = component;
        }
    }
    shared.code
}

/// What the compilers of all routines share.
struct Shared<'a> {
    program: &'a Program,
    argument: &'a dyn Fn(Argument) -> u64,
    heap: &'a mut Heap,
    loops: Loops,
    table_bases: FxHashMap<Table, u64>,
    routines: FxHashMap<Func, NodeIndex>,
    /// A node's index is the position of its routine in `code.routines`.
    call_graph: DiGraph<Func, ()>,
    code: Code,
}

impl Shared<'_> {
    fn routine_of(&mut self, function: Func) -> NodeIndex {
        let entry = self.routines.entry(function);
        *entry.or_insert_with(|| self.call_graph.add_node(function))
    }

    /// Returns the first routine that is not finished yet.
    fn current_routine(&self) -> NodeIndex {
        NodeIndex::new(self.code.routines.len())
    }

    /// Returns the value of a leaf: an operation whose value is known before the run.
    fn leaf_word(&mut self, op: Op) -> Option<u64> {
        match op {
            Op::Const(word) => Some(word),
            Op::Argument(argument) => Some((self.argument)(argument)),
            Op::Table(table) => {
                let bytes = &self.program.tables[table].bytes;
                let entry = self.table_bases.entry(table);
                Some(*entry.or_insert_with(|| self.heap.add_table(bytes.clone())))
            }
            _ => None,
        }
    }
}

struct RoutineCompiler<'a, 'b> {
    shared: &'a mut Shared<'b>,
    function: &'a Function,
    registers: SecondaryMap<Value, Register>,
    frame_size: u32,
    /// The registers in scope that hold a base.
    roots: Roots,
    loop_depth: usize,
}

/// Registers and the emitting of code.
impl<'a, 'b> RoutineCompiler<'a, 'b> {
    fn new(shared: &'a mut Shared<'b>, function: &'a Function) -> RoutineCompiler<'a, 'b> {
        RoutineCompiler {
            shared,
            function,
            registers: SecondaryMap::new(),
            frame_size: 0,
            roots: Roots::default(),
            loop_depth: 0,
        }
    }

    fn next_pc(&self) -> Pc {
        self.shared.code.instrs.len() as Pc
    }

    /// Appends an instruction that has no origin, and so must not raise.
    fn emit(&mut self, instr: Instr) -> Pc {
        let pc = self.next_pc();
        self.shared.code.instrs.push(instr);
        self.shared.code.origins.push(None);
        pc
    }

    /// Appends an instruction with the origin of `inst`.
    fn emit_for(&mut self, inst: &Inst, instr: Instr) {
        let pc = self.emit(instr);
        self.shared.code.origins[pc as usize] = Some(inst.origin);
    }

    /// Appends an instruction that counts for the loop `inst`, if loops are counted.
    fn emit_count(&mut self, inst: &Inst, count: fn(SourceLoop) -> Instr) {
        if self.shared.loops == Loops::Counted
            && let Some(source_loop) = inst.origin.source_loop
        {
            self.emit(count(source_loop));
        }
    }

    fn emit_jump_unless(&mut self, condition: Value) -> Pc {
        self.emit(Instr::JumpUnless {
            condition: self.registers[condition],
            target: UNPATCHED,
        })
    }

    /// Makes the forward jump at `jump` go to the next instruction that is emitted.
    fn patch_jump(&mut self, jump: Pc) {
        let here = self.next_pc();
        match &mut self.shared.code.instrs[jump as usize] {
            Instr::Jump(target) | Instr::JumpUnless { target, .. } => *target = here,
            Instr::StartFor(start) => start.exit = here,
            _ => unreachable!("not a jump"),
        }
    }

    fn new_register(&mut self) -> Register {
        let register = self.frame_size;
        self.frame_size += 1;
        register
    }

    fn bind(&mut self, value: Value, register: Register) {
        self.registers[value] = register;
        if self.function.types[value] == Type::Base {
            self.roots = self.shared.code.add_root(register, self.roots);
        }
    }

    fn bind_all(&mut self, values: &[Value], registers: &[Register]) {
        for (&value, &register) in values.iter().zip(registers) {
            self.bind(value, register);
        }
    }

    /// Gives `value` a register of its own.
    fn define(&mut self, value: Value) -> Register {
        let register = self.new_register();
        self.bind(value, register);
        register
    }

    fn define_all(&mut self, values: &[Value]) -> Vec<Register> {
        values.iter().map(|&value| self.define(value)).collect()
    }

    fn registers_of(&self, values: &[Value]) -> Vec<Register> {
        values.iter().map(|&value| self.registers[value]).collect()
    }

    /// Copies the values into the registers as if all at once, so that a loop can swap two state
    /// variables. A source that an earlier move would overwrite is first saved in a new register.
    fn parallel_move(&mut self, targets: &[Register], sources: &[Value]) {
        let mut overwritten = FxHashSet::default();
        let mut moves = Vec::new();
        for (&to, mut from) in targets.iter().zip(self.registers_of(sources)) {
            if to == from {
                continue;
            }
            if overwritten.contains(&from) {
                let saved = self.new_register();
                self.emit(Instr::Move { to: saved, from });
                from = saved;
            }
            overwritten.insert(to);
            moves.push(Instr::Move { to, from });
        }
        for instr in moves {
            self.emit(instr);
        }
    }
}

/// The instructions of the IR.
impl RoutineCompiler<'_, '_> {
    fn compile(mut self) -> Routine {
        let start = self.next_pc();
        let body = &self.function.body;
        self.define_all(&body.params);
        self.compile_region(body);
        self.emit(Instr::Return(self.registers_of(&body.yields).into()));
        Routine {
            start,
            frame_size: self.frame_size,
            component: 0,
        }
    }

    /// The bases that the region defines stay among the roots, until the caller restores those.
    fn compile_region(&mut self, region: &Region) {
        for inst in &region.insts {
            self.compile_inst(inst);
        }
    }

    fn compile_inst(&mut self, inst: &Inst) {
        const VIEW: &str = "the view matches the operation";
        match inst.op {
            Op::Const(_) | Op::Argument(_) | Op::Table(_) => {
                // The leaves inside a loop have been set before it.
                if self.loop_depth == 0 {
                    self.set_leaves(inst);
                }
            }
            Op::Scalar(op) => self.compile_arithmetic(inst, op),
            Op::Select => self.compile_select(inst),
            Op::Check(_) => self.compile_check(inst),
            Op::Alloc { .. } => self.compile_alloc(inst, inst.as_alloc().expect(VIEW)),
            Op::Storage(storage) if storage.capacity.is_none() => self.compile_arena(inst, storage),
            Op::Access(_) => self.compile_access(inst, inst.as_access().expect(VIEW)),
            // Accesses run in program order here, so a fence has nothing to wait for.
            Op::Fence => {}
            Op::Cluster(op) => self.compile_cluster_call(inst, op),
            Op::Print(piece) => self.compile_print(inst, piece),
            Op::After => self.bind(inst.result(), self.registers[inst.args[0]]),
            Op::Call { callee, tail, name } => self.compile_call(inst, callee, tail, name),
            Op::If => self.compile_branch(inst.as_branch().expect(VIEW)),
            Op::For(_) => self.in_loop(inst, |this| {
                this.compile_for(inst, inst.as_for().expect(VIEW))
            }),
            Op::While(_) => self.in_loop(inst, |this| {
                this.compile_while(inst, inst.as_while().expect(VIEW))
            }),
            _ => unreachable!("only passes make {:?}", inst.op),
        }
    }

    /// Sets the register of `inst` if it is a leaf, and those of all the leaves in its regions.
    fn set_leaves(&mut self, inst: &Inst) {
        if let Some(word) = self.shared.leaf_word(inst.op) {
            let to = self.define(inst.result());
            self.emit(Instr::Set { to, word });
        }
        for inner in inst.regions.iter().flat_map(|region| &region.insts) {
            self.set_leaves(inner);
        }
    }

    fn compile_arithmetic(&mut self, inst: &Inst, op: ScalarOp) {
        // An operand that the operation lacks is read but ignored, so any valid register will do.
        let args = self.registers_of(&inst.args);
        let [a, b, third] = std::array::from_fn(|at| *args.get(at).unwrap_or(&args[0]));
        let to = self.define(inst.result());
        let operands = Operands { to, a, b };
        let instr = match (op.operation, op.ty) {
            (Operation::Add, ScalarType::I64) => Instr::AddI64(operands),
            (Operation::Sub, ScalarType::I64) => Instr::SubI64(operands),
            (Operation::Mul, ScalarType::I64) => Instr::MulI64(operands),
            (Operation::Lt, ScalarType::I64) => Instr::LtI64(operands),
            (Operation::Eq, ScalarType::I64) => Instr::EqI64(operands),
            (Operation::Add, ScalarType::F64) => Instr::AddF64(operands),
            (Operation::Sub, ScalarType::F64) => Instr::SubF64(operands),
            (Operation::Mul, ScalarType::F64) => Instr::MulF64(operands),
            _ => Instr::Scalar {
                op,
                operands,
                third,
            },
        };
        self.emit_for(inst, instr);
    }

    fn compile_select(&mut self, inst: &Inst) {
        let select = inst.as_select().expect("it is a selection");
        let instr = Instr::Select {
            condition: self.registers[select.condition],
            operands: Operands {
                to: self.define(inst.result()),
                a: self.registers[select.if_true],
                b: self.registers[select.if_false],
            },
        };
        self.emit_for(inst, instr);
    }

    fn compile_check(&mut self, inst: &Inst) {
        let operands = inst.as_check().expect("it is a check");
        let value = self.registers[operands.value];
        let instr = match inst.shown_values() {
            [] => Instr::Check {
                check: operands.check,
                value,
                limit: self.registers[operands.limit],
            },
            values => Instr::Assert {
                condition: value,
                shown: values.iter().map(|&value| self.shown(value)).collect(),
            },
        };
        self.emit_for(inst, instr);
        self.bind(inst.result(), value);
    }

    fn compile_alloc(&mut self, inst: &Inst, alloc: AllocInst) {
        // The new base is not yet a root while the allocation runs.
        let roots = self.roots;
        let instr = Instr::Alloc(Box::new(Alloc {
            description: inst
                .origin
                .note
                .map(|it| self.shared.program.notes[it].as_str().into()),
            element: alloc.element(),
            dimensions: self.registers_of(alloc.dimensions()),
            fill: alloc.fill().map(|fill| self.registers[fill]),
            base: self.define(alloc.base()),
            roots,
        }));
        self.emit_for(inst, instr);
        // Each array is an allocation of its own, so it starts at the offset 0.
        let to = self.define(alloc.offset());
        self.emit(Instr::Set { to, word: 0 });
    }

    /// An arena is one piece of memory for the whole run, so its base and capacity are constants.
    fn compile_arena(&mut self, inst: &Inst, storage: Storage) {
        let is_arena = |inst: &Inst| matches!(inst.op, Op::Storage(_));
        let functions = self.shared.program.functions.values();
        let sharers: usize = functions.map(|it| it.body.count(is_arena)).sum();
        let arena = self.shared.heap.add_arena(storage.element, sharers as u64);
        let results = inst.as_storage().expect("it is a storage");
        for (value, word) in [(results.base, arena.base), (results.capacity, arena.count)] {
            let to = self.define(value);
            self.emit(Instr::Set { to, word });
        }
    }

    fn compile_access(&mut self, inst: &Inst, access: AccessInst) {
        let element = Element {
            base: self.registers[access.base()],
            index: self.registers[access.index()],
            ty: access.access().element,
            atomic: access.access().shared,
        };
        let instr = match access.kind() {
            AccessKind::Load => Instr::Load {
                element,
                to: self.define(access.loaded()),
            },
            AccessKind::Store => Instr::Store {
                element,
                value: self.registers[access.value()],
            },
            AccessKind::Update(operation) => {
                let expected = access.operands().get(1).copied();
                Instr::Update(Box::new(Update {
                    element,
                    operation,
                    value: self.registers[access.value()],
                    expected: self.registers[expected.unwrap_or(access.value())],
                    old: self.define(access.loaded()),
                }))
            }
        };
        self.emit_for(inst, instr);
    }

    fn shown(&self, value: Value) -> Shown {
        Shown {
            register: self.registers[value],
            ty: self.function.types[value].representation(),
        }
    }

    fn compile_print(&mut self, inst: &Inst, piece: Piece) {
        let format = &self.shared.program.notes[piece.format];
        let print = Print {
            to: piece.to,
            format: FormatString::parse_compiled(format).expect("a front end writes valid pieces"),
            value: self.shown(inst.args[0]),
        };
        self.emit_for(inst, Instr::Print(Box::new(print)));
    }

    fn compile_cluster_call(&mut self, inst: &Inst, op: ClusterOp) {
        let call = ClusterCall {
            op,
            operands: self.registers_of(&inst.args),
            result: inst.results.first().map(|&sum| self.define(sum)),
        };
        self.emit_for(inst, Instr::Cluster(Box::new(call)));
    }

    fn compile_call(&mut self, inst: &Inst, callee: Func, tail: bool, name: Option<Note>) {
        let caller = self.shared.current_routine();
        let callee = self.shared.routine_of(callee);
        self.shared.call_graph.add_edge(caller, callee, ());
        // The results are not yet roots while the callee runs.
        let roots = self.roots;
        let call = Call {
            caller: caller.index(),
            callee: callee.index(),
            tail,
            name,
            args: self.registers_of(&inst.args),
            results: self.define_all(&inst.results),
            roots,
        };
        self.emit_for(inst, Instr::Call(Box::new(call)));
    }

    fn compile_branch(&mut self, branch: Branch) {
        let values = branch.results();
        let results: Vec<Register> = values.iter().map(|_| self.new_register()).collect();
        let to_else = self.emit_jump_unless(branch.condition());
        self.compile_arm(branch.then_arm(), &results);
        let to_end = self.emit(Instr::Jump(UNPATCHED));
        self.patch_jump(to_else);
        self.compile_arm(branch.else_arm(), &results);
        self.patch_jump(to_end);
        self.bind_all(values, &results);
    }

    fn compile_arm(&mut self, arm: &Region, results: &[Register]) {
        let outer_roots = self.roots;
        self.compile_region(arm);
        self.parallel_move(results, &arm.yields);
        self.roots = outer_roots;
    }

    /// Does what both kinds of loop need. `compile_loop` returns the registers of the results.
    fn in_loop(&mut self, inst: &Inst, compile_loop: impl FnOnce(&mut Self) -> Vec<Register>) {
        let outer_roots = self.roots;
        // Leaves are set once, before the outermost loop, and not in each iteration.
        if self.loop_depth == 0 {
            self.set_leaves(inst);
        }
        self.emit_count(inst, Instr::CountRun);
        self.loop_depth += 1;
        let results = compile_loop(self);
        self.loop_depth -= 1;
        self.roots = outer_roots;
        self.bind_all(&inst.results, &results);
    }

    fn compile_for(&mut self, inst: &Inst, for_loop: ForLoop) -> Vec<Register> {
        let emit_if_parallel = |this: &mut Self, instr| {
            if for_loop.info().parallel {
                this.emit(instr);
            }
        };
        let step = self.registers[for_loop.step()];
        let trips_left = self.new_register();
        let counter = self.define(for_loop.counter());
        let state = self.define_all(for_loop.state_params());
        self.parallel_move(&state, for_loop.first_state());
        emit_if_parallel(self, Instr::EnterPar);
        let to_exit = self.emit(Instr::StartFor(Box::new(StartFor {
            counting: for_loop.counting(),
            start: self.registers[for_loop.start()],
            end: self.registers[for_loop.end()],
            step,
            counter,
            trips_left,
            exit: UNPATCHED,
        })));

        let body = self.next_pc();
        emit_if_parallel(self, Instr::BeginParIteration);
        self.emit_count(inst, Instr::CountIteration);
        self.compile_region(for_loop.body());
        self.parallel_move(&state, for_loop.next_state());
        self.emit(Instr::RepeatFor {
            counter,
            trips_left,
            step,
            body,
        });

        self.patch_jump(to_exit);
        emit_if_parallel(self, Instr::LeavePar);
        state
    }

    fn compile_while(&mut self, inst: &Inst, while_loop: WhileLoop) -> Vec<Register> {
        let state = self.define_all(while_loop.state_params());
        self.parallel_move(&state, while_loop.first_state());

        let header = self.next_pc();
        self.compile_region(while_loop.header());
        let to_exit = self.emit_jump_unless(while_loop.condition());
        self.emit_count(inst, Instr::CountIteration);
        self.compile_region(while_loop.body());
        self.parallel_move(&state, while_loop.next_state());
        self.emit(Instr::Jump(header));

        self.patch_jump(to_exit);
        self.registers_of(while_loop.exits())
    }
}
