//! The two ways in which a pass adds code to a function: `rewrite` goes instruction by instruction,
//! and `edit` leaves the traversal to the pass.

use std::mem::take;

use super::builder::Builder;
use super::copy::Renaming;
use super::function::{Function, Inst, Region};
use super::ids::Value;

/// What becomes of an instruction in a `rewrite`.
pub enum Rewrite {
    /// It stays, perhaps edited, after whatever the pass has added.
    Keep(Inst),
    /// The pass has added other code, and these values stand for the instruction's results.
    Replace(Vec<Value>),
}

/// Gives each instruction to `change`, in program order but after the instructions in its regions.
/// The builder is open just before the instruction, and has the instruction's origin.
pub fn rewrite(function: &mut Function, mut change: impl FnMut(&mut Builder, Inst) -> Rewrite) {
    edit(function, |builder, body| {
        rewrite_region(builder, body, &mut Renaming::default(), &mut change);
    });
}

/// Does the same as `rewrite`, until `change` fails. The function is of no further use after that.
pub fn try_rewrite<Error>(
    function: &mut Function,
    mut change: impl FnMut(&mut Builder, Inst) -> Result<Rewrite, Error>,
) -> Result<(), Error> {
    let mut failure = None;
    rewrite(function, |builder, inst| {
        if failure.is_some() {
            return Rewrite::Keep(inst);
        }
        change(builder, inst).unwrap_or_else(|error| {
            failure = Some(error);
            Rewrite::Replace(Vec::new())
        })
    });
    failure.map_or(Ok(()), Err)
}

fn rewrite_region(
    builder: &mut Builder,
    region: &mut Region,
    renaming: &mut Renaming,
    change: &mut impl FnMut(&mut Builder, Inst) -> Rewrite,
) {
    for mut inst in builder.reopen(region) {
        renaming.apply(&mut inst.args);
        for inner in &mut inst.regions {
            rewrite_region(builder, inner, renaming, change);
        }
        builder.origin = inst.origin;
        let results = inst.results.clone();
        match change(builder, inst) {
            Rewrite::Keep(inst) => builder.push(inst),
            Rewrite::Replace(values) => renaming.insert_all(&results, &values),
        }
    }
    builder.close_into(region);
    renaming.apply(&mut region.yields);
}

/// Gives `change` the function's body, and a builder for new values and instructions. No region is
/// open. A function without instructions is left as it is.
pub fn edit(function: &mut Function, change: impl FnOnce(&mut Builder, &mut Region)) {
    let Some(first) = function.body.insts.first() else {
        return;
    };
    let mut builder = Builder::new(first.origin);
    builder.types = take(&mut function.types);
    builder.ids = take(&mut function.ids);
    change(&mut builder, &mut function.body);
    function.types = builder.types;
    function.ids = builder.ids;
    function.dissolved_loops.extend(builder.dissolved_loops);
    function.fused_loops.extend(builder.fused_loops);
}
