//! The two rules that all forced cuts follow: how large a part may be, and where none should end.

use rustc_hash::FxHashSet;

use crate::base::value::Check;
use crate::ir::passes::resources::Resources;
use crate::ir::{Inst, Op, Value};

/// Returns the share of the fabric that each part of some code is planned for. The code has failed
/// to map, so its parts are clearly smaller than itself, whatever the estimate says.
pub fn share_for_each_part(whole: Resources, budget: Resources) -> f64 {
    const OF_THE_FABRIC: f64 = 0.9;
    const OF_THE_WHOLE: f64 = 0.65;
    OF_THE_FABRIC.min(OF_THE_WHOLE * whole.share_of(budget))
}

/// Returns, for each instruction, whether it checks an index or goes on to compute with one. A cut
/// there would part the check from its access, and the host could supply no value for that.
pub fn leads_to_access<'a>(insts: impl IntoIterator<Item = &'a Inst>) -> Vec<bool> {
    let mut indices: FxHashSet<Value> = FxHashSet::default();
    let mut flags = Vec::new();
    for inst in insts {
        let takes_index = inst.args.iter().any(|arg| indices.contains(arg));
        let is_index = inst.op == Op::Check(Check::INDEX) || inst.op.is_expression() && takes_index;
        if is_index {
            indices.insert(inst.result());
        }
        flags.push(is_index);
    }
    flags
}
