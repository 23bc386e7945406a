//! Orders prints with dependency tokens: among themselves, and against all that may stop the run.
//!
//! ```text
//! x = div a, b            x = div a, b
//! print "one"       =>    t = print "one", x
//! y = div c, d            y = div (after c, t), d
//! ```
//!
//! A *print* here is any `Op::Print`, so a piece of an `assert`'s message is one too.
//!
//! A *hazard* is an instruction that may raise, or a `While`, which may never end. A print waits
//! for every earlier print and hazard. An instruction that may raise waits for every earlier print,
//! because its fault would stop the fabric. So the text is that of step-by-step evaluation, up to
//! its first fault. Hazards do not wait for each other, and other code waits for nothing.
//!
//! No earlier pass moves a hazard past a print. To them a print is a fence. This pass runs after
//! `fuse-checks`, so that it orders whichever instruction makes each check in the end.

use crate::ir::analysis::Definitions;
use crate::ir::passes::dead::remove_dead_code;
use crate::ir::rewrite::edit;
use crate::ir::{Builder, Function, Inst, Op, Pace, Region, State, Type, Value};

pub fn order_prints(function: &mut Function) {
    if !function.body.any(&is_print) {
        return;
    }
    let definitions = Definitions::of(&function.body);
    edit(function, |builder, body| {
        let mut threader = Threader {
            builder,
            definitions,
        };
        threader.thread_region(body, Earlier::default());
    });
    // This removes the tokens of the hazards that no print follows.
    remove_dead_code(function);
}

fn is_print(inst: &Inst) -> bool {
    inst.op.is_print()
}

/// The tokens that stand for the code before some point.
#[derive(Clone, Default)]
struct Earlier {
    /// It comes after every earlier print.
    printed: Option<Value>,
    /// With `printed`, these come after every earlier hazard.
    hazards: Vec<Value>,
}

impl Earlier {
    fn after_print(token: Value) -> Earlier {
        Earlier {
            printed: Some(token),
            hazards: Vec::new(),
        }
    }

    fn all_tokens(&self) -> Vec<Value> {
        self.printed.iter().chain(&self.hazards).copied().collect()
    }
}

/// The two tokens of an [`Earlier`], as they pass into or out of a region.
#[derive(Clone, Copy)]
struct Tokens {
    printed: Value,
    hazards: Value,
}

impl From<Tokens> for Earlier {
    fn from(tokens: Tokens) -> Earlier {
        Earlier {
            printed: Some(tokens.printed),
            hazards: vec![tokens.hazards],
        }
    }
}

struct Threader<'a> {
    builder: &'a mut Builder,
    definitions: Definitions,
}

/// Any instruction.
impl Threader<'_> {
    fn thread_region(&mut self, region: &mut Region, mut earlier: Earlier) -> Earlier {
        for mut inst in self.builder.reopen(region) {
            self.builder.origin = inst.origin;
            let mut checked_value = None;
            if inst.any(&is_print) {
                earlier = self.thread_printing(&mut inst, &earlier);
            } else if self.definitions.is_raising_expression(&inst) {
                inst.args[0] = self.value_after(inst.args[0], earlier.printed);
                checked_value = Some(inst.result());
            } else if inst.any(&|inner| self.definitions.is_hazard(inner)) {
                let tokens = self.thread_hazards(&mut inst, earlier.printed);
                earlier.hazards.extend(tokens);
            }
            self.builder.push(inst);
            if let Some(value) = checked_value {
                earlier.hazards.push(self.token_after(value));
            }
        }
        self.builder.close_into(region);
        earlier
    }

    /// An expression has no token, but its result shows that it has not raised. A word is first
    /// turned into a bit, because `sim/host/supply` refuses a value for an index that may reach
    /// anything but loads.
    fn token_after(&mut self, mut result: Value) -> Value {
        if self.builder.types[result] != Type::BOOL {
            let bit = self.builder.zero(Type::BOOL);
            result = self.value_after(bit, Some(result));
        }
        let token = self.builder.zero(Type::Token);
        self.value_after(token, Some(result))
    }

    fn value_after(&mut self, value: Value, awaited: Option<Value>) -> Value {
        let Some(awaited) = awaited else {
            return value;
        };
        let ty = self.builder.types[value];
        self.builder.simple(Op::After, &[value, awaited], ty)
    }
}

/// Instructions that hold hazards, but no print. Each function returns tokens that together come
/// after those hazards.
impl Threader<'_> {
    fn thread_hazards(&mut self, inst: &mut Inst, printed: Option<Value>) -> Vec<Value> {
        match inst.op {
            Op::If => {
                for arm in inst.arms_mut() {
                    let token = self.thread_and_join(arm, printed, &[]);
                    arm.yields.push(token);
                }
                vec![self.builder.add_token_result(inst)]
            }
            Op::Lanes => {
                let mut results = Vec::new();
                for lane in 0..inst.regions.len() {
                    let token = self.thread_and_join(&mut inst.regions[lane], printed, &[]);
                    results.push(self.builder.yield_from_lane(inst, lane, token));
                }
                results
            }
            Op::For(_) => self.thread_overlapping_for(inst, printed.as_slice()),
            Op::While(_) => vec![self.thread_while_of_hazards(inst, printed)],
            _ => {
                inst.args.extend(printed);
                vec![self.builder.token_of(inst)]
            }
        }
    }

    /// The loop as a whole waits, and its end collects the tokens of all iterations.
    fn thread_overlapping_for(&mut self, inst: &mut Inst, before: &[Value]) -> Vec<Value> {
        inst.args.extend(before.iter().copied());
        let after = self.thread_region(inst.body_mut(), Earlier::default());
        let tokens = after.all_tokens();
        inst.body_mut().yields.extend(&tokens);
        let add_result = |_| self.builder.add_token_result(inst);
        tokens.iter().map(add_result).collect()
    }

    /// The state collects the tokens, and its exit also shows that the loop has ended.
    fn thread_while_of_hazards(&mut self, inst: &mut Inst, printed: Option<Value>) -> Value {
        let first = self.builder.zero(Type::Token);
        let param = self.builder.value(Type::Token);
        let runs_ahead = matches!(inst.op, Op::While(Pace::Ahead { .. }));
        let [header, body] = inst.header_and_body_mut();
        // A header that runs ahead has no hazard.
        let exit = if runs_ahead {
            param
        } else {
            self.thread_and_join(header, printed, &[param])
        };
        let next = self.thread_and_join(body, printed, &[exit]);

        let result = self.builder.value(Type::Token);
        inst.add_while_state(State { first, param, next }, exit, result);
        result
    }

    /// Returns a token that comes after the region's hazards, and after `collected`.
    fn thread_and_join(
        &mut self,
        region: &mut Region,
        printed: Option<Value>,
        collected: &[Value],
    ) -> Value {
        let earlier = Earlier {
            printed,
            hazards: collected.to_vec(),
        };
        let after = self.thread_region(region, earlier);
        self.builder.join_tokens_at_end(region, &after.hazards)
    }
}

/// Instructions that are prints, or hold one. Each function returns the tokens that stand for the
/// instruction and all before it.
impl Threader<'_> {
    fn thread_printing(&mut self, inst: &mut Inst, earlier: &Earlier) -> Earlier {
        match inst.op {
            Op::Print(_) => {
                inst.args.extend(earlier.all_tokens());
                Earlier::after_print(self.builder.token_of(inst))
            }
            Op::For(_) if self.has_one_print_and_no_hazard(inst) => {
                let tokens = self.thread_overlapping_for(inst, &earlier.all_tokens());
                Earlier::after_print(tokens[0])
            }
            Op::If => self.thread_printing_branch(inst, earlier).into(),
            Op::For(_) => self.thread_printing_for(inst, earlier).into(),
            Op::While(_) => self.thread_printing_while(inst, earlier).into(),
            _ => unreachable!("a loop that prints has no lanes"),
        }
    }

    /// One operator keeps its own accesses in order, so such a loop can print in every cycle.
    fn has_one_print_and_no_hazard(&self, for_loop: &Inst) -> bool {
        let body = &for_loop.regions[0];
        body.insts.iter().any(is_print)
            && body.count(|inst| is_print(inst) || self.definitions.is_hazard(inst)) == 1
    }

    fn thread_printing_branch(&mut self, inst: &mut Inst, earlier: &Earlier) -> Tokens {
        let entry = join_each(self.builder, earlier);
        for arm in inst.arms_mut() {
            let exit = self.thread_tokens(arm, entry);
            arm.yields.extend([exit.printed, exit.hazards]);
        }
        Tokens {
            printed: self.builder.add_token_result(inst),
            hazards: self.builder.add_token_result(inst),
        }
    }

    fn thread_printing_for(&mut self, inst: &mut Inst, earlier: &Earlier) -> Tokens {
        let first = join_each(self.builder, earlier);
        let param = self.new_tokens();
        let next = self.thread_tokens(inst.body_mut(), param);
        let result = self.new_tokens();
        let [printed, hazards] = states(first, param, next);
        inst.add_for_state(printed, result.printed);
        inst.add_for_state(hazards, result.hazards);
        result
    }

    fn thread_printing_while(&mut self, inst: &mut Inst, earlier: &Earlier) -> Tokens {
        let first = join_each(self.builder, earlier);
        let param = self.new_tokens();
        let [header, body] = inst.header_and_body_mut();
        let exit = self.thread_tokens(header, param);
        let next = self.thread_tokens(body, exit);
        let result = self.new_tokens();
        let [printed, hazards] = states(first, param, next);
        inst.add_while_state(printed, exit.printed, result.printed);
        inst.add_while_state(hazards, exit.hazards, result.hazards);
        result
    }

    fn thread_tokens(&mut self, region: &mut Region, entry: Tokens) -> Tokens {
        let after = self.thread_region(region, entry.into());
        self.builder
            .append_to(&mut region.insts, |builder| join_each(builder, &after))
    }

    fn new_tokens(&mut self) -> Tokens {
        Tokens {
            printed: self.builder.value(Type::Token),
            hazards: self.builder.value(Type::Token),
        }
    }
}

fn join_each(builder: &mut Builder, earlier: &Earlier) -> Tokens {
    Tokens {
        printed: builder.join_tokens(earlier.printed.as_slice()),
        hazards: builder.join_tokens(&earlier.hazards),
    }
}

/// Returns the loop state for `printed`, and that for `hazards`.
fn states(first: Tokens, param: Tokens, next: Tokens) -> [State; 2] {
    let printed = State {
        first: first.printed,
        param: param.printed,
        next: next.printed,
    };
    let hazards = State {
        first: first.hazards,
        param: param.hazards,
        next: next.hazards,
    };
    [printed, hazards]
}
