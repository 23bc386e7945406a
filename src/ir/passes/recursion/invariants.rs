//! Finds the parameters that a recursion only hands on, such as the array in `sort(a, lo, hi)`.
//! Those are *fixed*: they need neither loop state nor a place on the stack.
//!
//! The analysis is optimistic, as constant propagation is. A parameter counts as fixed until some
//! call is seen to pass something else for it.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use crate::ir::{Func, Function, Op, Value};

/// For each parameter of a function, the position of the entry's parameter that it always equals.
pub type FixedParameters = FxHashMap<Func, Vec<Option<usize>>>;

/// The result has an entry for just those functions that `entry` can reach.
pub fn fixed_parameters(functions: &PrimaryMap<Func, Function>, entry: Func) -> FixedParameters {
    let mut fixed = FixedParameters::default();
    let entry_params = functions[entry].body.params.len();
    fixed.insert(entry, (0..entry_params).map(Some).collect());

    let mut worklist = vec![entry];
    while let Some(caller) = worklist.pop() {
        let body = &functions[caller].body;
        let callers_sources = fixed[&caller].clone();
        let source_of = |arg: &Value| {
            let position = body.params.iter().position(|param| param == arg)?;
            callers_sources[position]
        };
        body.visit(&mut |inst| {
            let Op::Call { callee, .. } = inst.op else {
                return;
            };
            let mut sources: Vec<Option<usize>> = inst.args.iter().map(source_of).collect();
            if let Some(earlier_sources) = fixed.get(&callee) {
                for (source, earlier) in sources.iter_mut().zip(earlier_sources) {
                    if source != earlier {
                        *source = None;
                    }
                }
            }
            if fixed.get(&callee) != Some(&sources) {
                fixed.insert(callee, sources);
                worklist.push(callee);
            }
        });
    }
    fixed
}
