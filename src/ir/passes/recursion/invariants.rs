//! Finds the parameters that a recursion only hands on, which then need neither state nor stack.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use crate::ir::{Func, Function, Op};

/// For each function of the group and each of its parameters, the parameter of `entry` that it always equals.
pub fn fixed_parameters(
    functions: &PrimaryMap<Func, Function>,
    entry: Func,
) -> FxHashMap<Func, Vec<Option<usize>>> {
    let mut sources: FxHashMap<Func, Vec<Option<usize>>> = FxHashMap::default();
    sources.insert(
        entry,
        (0..functions[entry].body.params.len()).map(Some).collect(),
    );
    let mut unsettled = vec![entry];
    while let Some(caller) = unsettled.pop() {
        let (body, known) = (&functions[caller].body, sources[&caller].clone());
        body.visit(&mut |inst| {
            let Op::Call { callee, .. } = inst.op else {
                return;
            };
            let source = |arg| {
                body.params
                    .iter()
                    .position(|param| param == arg)
                    .and_then(|position| known[position])
            };
            let mut passed: Vec<Option<usize>> = inst.args.iter().map(source).collect();
            if let Some(before) = sources.get(&callee) {
                passed
                    .iter_mut()
                    .zip(before)
                    .for_each(|(now, before)| *now = now.filter(|_| now == before));
            }
            if sources.insert(callee, passed.clone()) != Some(passed) {
                unsettled.push(callee);
            }
        });
    }
    sources
}
