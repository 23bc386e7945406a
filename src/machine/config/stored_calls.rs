//! The calls that lead to each operator, as `.csab` and `.csas` files hold them.
//!
//! They stand apart from the rest of an operator's debug information, whose layout is fixed.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::base::source::{CallSite, Calls};
use crate::machine::graph::DebugInfo;

/// Files hold these fields in this order.
#[derive(Default, Serialize, Deserialize)]
pub struct StoredCalls {
    /// The different chains of calls.
    chains: Vec<Vec<CallSite>>,
    /// The position of each operator's chain, for one phase after another.
    of_operators: Vec<u32>,
}

impl StoredCalls {
    /// Returns `None` if no call leads to any of the operators.
    pub fn of<'a>(operators: impl Iterator<Item = &'a DebugInfo>) -> Option<StoredCalls> {
        let mut stored = StoredCalls::default();
        let mut positions: FxHashMap<&[CallSite], u32> = FxHashMap::default();
        for debug in operators {
            let position = positions.entry(&debug.calls).or_insert_with(|| {
                stored.chains.push(debug.calls.to_vec());
                stored.chains.len() as u32 - 1
            });
            stored.of_operators.push(*position);
        }
        let has_calls = stored.chains.iter().any(|chain| !chain.is_empty());
        has_calls.then_some(stored)
    }

    /// Gives the operators their calls back, or says what is wrong with the file.
    pub fn restore<'a>(
        self,
        operators: impl Iterator<Item = &'a mut DebugInfo>,
    ) -> Result<(), String> {
        let chains: Vec<Calls> = self.chains.into_iter().map(Calls::from).collect();
        let mut positions = self.of_operators.into_iter();
        for debug in operators {
            let chain = positions.next().and_then(|it| chains.get(it as usize));
            debug.calls = chain
                .ok_or("its calls are those of other operators")?
                .clone();
        }
        Ok(())
    }
}
