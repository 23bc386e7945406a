//! Orders accesses with dependency tokens, as ordinary values: one chain for each class of arrays that may alias.
//!
//! Invariant: two accesses whose order matters are joined by a path of tokens and data, unless they are the same
//! instruction, whose accesses the fabric keeps in order. An instruction's token comes only after the tokens that
//! it waited for. Later passes must keep every data dependence, since those stand in for tokens here.

use std::ops::Range;

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use crate::base::value::Signature;
use crate::ir::analysis::{Accesses, Root, Touch};
use crate::ir::walk::{State, edit};
use crate::ir::{Builder, Function, Inst, Op, Region, Type, Value};

/// With `precise` off, every two accesses to an array keep their order unless both read.
pub fn order_memory(function: &mut Function, signature: &Signature, precise: bool) {
    let accesses = Accesses::new(function, signature);
    let classes = classes(function, &accesses);
    edit(function, |builder, mut body| {
        for members in &classes {
            let mut chain = Chain {
                builder,
                accesses: &accesses,
                members,
                precise,
                next: 0,
                depth: 0,
            };
            chain.region(&mut body, &[]);
        }
        body
    });
    resolve_claims(&mut function.body);
}

/// The numbers of the touches in each class that needs tokens. A fence is in every class.
fn classes(function: &Function, accesses: &Accesses) -> Vec<Vec<usize>> {
    let mut stacks: Vec<Root> = Vec::new();
    function.body.visit(&mut |inst| {
        if matches!(inst.op, Op::Storage(storage) if storage.stack) {
            stacks.push(Root::Fresh(inst.results[0]));
        }
    });
    let mut sets: UnionFind<usize> = UnionFind::new(accesses.touches.len());
    let mut first_with: FxHashMap<Root, usize> = FxHashMap::default();
    let mut fences = Vec::new();
    for (number, touch) in accesses.touches.iter().enumerate() {
        let Some(base) = touch.base else {
            fences.push(number);
            continue;
        };
        for root in touch
            .target
            .into_iter()
            .chain([base])
            .flat_map(|base| accesses.roots.of(base))
        {
            let root = if stacks.contains(root) {
                stacks[0]
            } else {
                *root
            };
            sets.union(number, *first_with.entry(root).or_insert(number));
        }
    }
    let mut classes: Vec<Vec<usize>> = vec![Vec::new(); accesses.touches.len()];
    (0..classes.len())
        .filter(|number| !fences.contains(number))
        .for_each(|number| classes[sets.find(number)].push(number));
    for class in classes.iter_mut().filter(|class| !class.is_empty()) {
        class.extend(&fences);
        class.sort_unstable();
    }
    let changes = |&number: &usize| {
        accesses.touches[number].writes || accesses.touches[number].target.is_some()
    };
    classes.retain(|class| class.len() > 1 && class.iter().any(changes));
    if classes.is_empty() && fences.iter().any(|&number| accesses.touches[number].blocks) {
        classes.push(fences);
    }
    classes
}

/// A claim has done its work once it has a token, which needs only to wait for the size.
fn resolve_claims(region: &mut Region) {
    region
        .insts
        .retain(|inst| inst.op != Op::Claim || !inst.results.is_empty());
    for inst in &mut region.insts {
        inst.regions.iter_mut().for_each(resolve_claims);
        if inst.op == Op::Claim {
            inst.op = Op::After;
        }
    }
}

/// A set of a region's items, by their position among them.
#[derive(Clone, Default)]
struct Items(Vec<u64>);

impl Items {
    fn contains(&self, item: usize) -> bool {
        self.0
            .get(item / 64)
            .is_some_and(|word| word >> (item % 64) & 1 == 1)
    }

    fn insert(&mut self, item: usize) {
        self.0.resize(self.0.len().max(item / 64 + 1), 0);
        self.0[item / 64] |= 1 << (item % 64);
    }

    fn absorb(&mut self, other: &Items) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0
            .iter_mut()
            .zip(&other.0)
            .for_each(|(word, more)| *word |= more);
    }
}

/// An instruction of a region that holds touches of the class.
struct Item {
    touches: Range<usize>,
    /// Itself, and the items that are over before it is.
    covers: Items,
    tokens: Vec<Value>,
}

/// Threads the tokens of one class.
struct Chain<'a> {
    builder: &'a mut Builder,
    accesses: &'a Accesses,
    members: &'a [usize],
    precise: bool,
    /// The number of the next touch in program order.
    next: usize,
    depth: usize,
}

impl<'a> Chain<'a> {
    /// Positions in `members` of the touches with these numbers.
    fn among(&self, numbers: Range<usize>) -> Range<usize> {
        let position = |number: usize| self.members.partition_point(|&member| member < number);
        position(numbers.start)..position(numbers.end)
    }

    fn touch(&self, position: usize) -> &'a Touch {
        &self.accesses.touches[self.members[position]]
    }

    fn clash(&self, earlier: Range<usize>, later: Range<usize>) -> bool {
        let test = if self.precise {
            Accesses::clash_within
        } else {
            Accesses::may_clash
        };
        earlier.into_iter().any(|a| {
            later
                .clone()
                .any(|b| test(self.accesses, self.touch(a), self.touch(b)))
        })
    }

    fn iterations_clash(&self, touches: Range<usize>, parallel: bool) -> bool {
        touches.clone().any(|a| {
            (a + 1..touches.end).any(|b| match self.precise {
                true => {
                    self.accesses
                        .clash_across(self.touch(a), self.touch(b), self.depth, parallel)
                }
                false => self.accesses.may_clash(self.touch(a), self.touch(b)),
            })
        })
    }

    /// Makes the class's touches wait for `before`, and gives tokens that together come after all of them.
    fn region(&mut self, region: &mut Region, before: &[Value]) -> Vec<Value> {
        let mut items: Vec<Item> = Vec::new();
        // For each value, the items that are over before it exists.
        let mut implies: FxHashMap<Value, Items> = FxHashMap::default();
        let mut followed = Items::default();
        self.builder.open(std::mem::take(&mut region.params));
        for mut inst in std::mem::take(&mut region.insts) {
            let numbers = self.next..self.next + Accesses::count(&inst);
            let touches = self.among(numbers.clone());
            let mut over = Items::default();
            if self.precise {
                awaited(&inst)
                    .iter()
                    .filter_map(|arg| implies.get(arg))
                    .for_each(|items| over.absorb(items));
            }
            let is_item = !touches.is_empty();
            if is_item {
                let mut waits = Vec::new();
                for (position, item) in items.iter().enumerate().rev() {
                    if !over.contains(position) && self.clash(item.touches.clone(), touches.clone())
                    {
                        waits.extend(&item.tokens);
                        over.absorb(&item.covers);
                    }
                }
                if over.0.is_empty() {
                    waits.extend(before);
                }
                followed.absorb(&over);
                self.builder.origin = inst.origin;
                let tokens = self.thread(&mut inst, touches.clone(), &waits);
                let mut covers = over.clone();
                covers.insert(items.len());
                items.push(Item {
                    touches,
                    covers,
                    tokens,
                });
            }
            match inst.op.as_access() {
                Some(fused) if is_item && fused.access.reads() => {
                    implies.insert(inst.results[0], items[items.len() - 1].covers.clone());
                }
                _ if inst.regions.is_empty() && !over.0.is_empty() => {
                    implies.extend(inst.results.iter().map(|&result| (result, over.clone())));
                }
                _ => {}
            }
            self.next = numbers.end;
            self.builder.push(inst);
        }
        *region = self.builder.close(std::mem::take(&mut region.yields));
        if items.is_empty() {
            return before.to_vec();
        }
        items
            .into_iter()
            .enumerate()
            .filter(|(position, _)| !followed.contains(*position))
            .flat_map(|(_, item)| item.tokens)
            .collect()
    }

    /// One token for all of `tokens`, made in the open region.
    fn join(&mut self, tokens: &[Value]) -> Value {
        match tokens {
            [] => self.builder.simple(Op::Const(0), &[], Type::Token),
            [token] => *token,
            _ => self.builder.simple(Op::After, tokens, Type::Token),
        }
    }

    /// The same, made at the end of `region`.
    fn join_in(&mut self, region: &mut Region, tokens: &[Value]) -> Value {
        self.builder.open(Vec::new());
        let token = self.join(tokens);
        region.insts.extend(self.builder.close(Vec::new()).insts);
        token
    }

    /// At most one token for all of `tokens`, since each costs operators to steer.
    fn gather(&mut self, tokens: &[Value]) -> Vec<Value> {
        if tokens.is_empty() {
            Vec::new()
        } else {
            vec![self.join(tokens)]
        }
    }

    fn new_result(&mut self, inst: &mut Inst) -> Value {
        let token = self.builder.value(Type::Token);
        inst.results.push(token);
        token
    }

    /// Makes an item wait for `waits`, and gives its tokens.
    fn thread(&mut self, inst: &mut Inst, touches: Range<usize>, waits: &[Value]) -> Vec<Value> {
        match inst.op {
            Op::If => {
                let before = self.gather(waits);
                for arm in &mut inst.regions {
                    let after = self.region(arm, &before);
                    let token = self.join_in(arm, &after);
                    arm.yields.push(token);
                }
                vec![self.new_result(inst)]
            }
            Op::Lanes => self.thread_lanes(inst, waits),
            Op::For(this) if !self.iterations_clash(touches.clone(), this.parallel) => {
                inst.args.extend(waits.iter().copied());
                let after = self.inside_loop(&mut inst.regions[0], &[]);
                inst.regions[0].yields.extend(&after);
                after.iter().map(|_| self.new_result(inst)).collect()
            }
            Op::For(_) => {
                let (first, param, result) = (
                    self.join(waits),
                    self.builder.value(Type::Token),
                    self.builder.value(Type::Token),
                );
                let after = self.inside_loop(&mut inst.regions[0], &[param]);
                let next = self.join_in(&mut inst.regions[0], &after);
                inst.add_state(State { first, param, next }, result);
                vec![result]
            }
            Op::While => self.thread_while(inst, touches, waits),
            _ => {
                if inst.op == Op::Claim {
                    inst.args[0] = self.join(&[]);
                }
                inst.args.extend(waits.iter().copied());
                match inst.results.last() {
                    Some(&token) if self.builder.types[token] == Type::Token => vec![token],
                    _ => vec![self.new_result(inst)],
                }
            }
        }
    }

    fn inside_loop(&mut self, region: &mut Region, before: &[Value]) -> Vec<Value> {
        self.depth += 1;
        let after = self.region(region, before);
        self.depth -= 1;
        after
    }

    fn thread_lanes(&mut self, inst: &mut Inst, waits: &[Value]) -> Vec<Value> {
        let (before, mut tokens, mut position) = (self.gather(waits), Vec::new(), 0);
        for lane in &mut inst.regions {
            position += lane.yields.len();
            for token in self.region(lane, &before) {
                tokens.push(self.builder.value(Type::Token));
                lane.yields.push(token);
                inst.results.insert(position, tokens[tokens.len() - 1]);
                position += 1;
            }
        }
        tokens
    }

    fn thread_while(
        &mut self,
        inst: &mut Inst,
        touches: Range<usize>,
        waits: &[Value],
    ) -> Vec<Value> {
        let serial = self.iterations_clash(touches, false);
        let (first, param) = (self.join(waits), self.builder.value(Type::Token));
        let [header, body] = &mut inst.regions[..] else {
            unreachable!("a while has two regions")
        };
        // Where iterations do not clash, the state only collects their tokens, and none waits for it.
        let before = if serial {
            vec![param]
        } else {
            Vec::from_iter((!waits.is_empty()).then_some(first))
        };
        let collect = |mut tokens: Vec<Value>, so_far: Value| {
            if !serial {
                tokens.retain(|token| !before.contains(token));
                tokens.push(so_far);
            }
            tokens
        };
        let after_header = collect(self.inside_loop(header, &before), param);
        let exit = self.join_in(header, &after_header);
        let after_body = collect(
            self.inside_loop(
                body,
                if serial {
                    std::slice::from_ref(&exit)
                } else {
                    &before
                },
            ),
            exit,
        );
        let next = self.join_in(body, &after_body);
        inst.args.push(first);
        header.params.push(param);
        header.yields.push(exit);
        body.yields.push(next);
        vec![self.new_result(inst)]
    }
}

/// The arguments without which nothing in an instruction can start.
fn awaited(inst: &Inst) -> &[Value] {
    match inst.op {
        // A loop's streams need only its number of iterations, which may be known before its bounds are.
        Op::For(_) | Op::While => &[],
        Op::Claim => &inst.args[1..],
        _ => &inst.args,
    }
}
