//! The calls that lead to each operator, as `.csab` and `.csas` files hold them.
//!
//! They stand apart from the rest of an operator's debug information, whose layout is fixed.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::base::source::CallPath;
use crate::machine::graph::DebugInfo;

/// Files hold these fields in this order.
#[derive(Default, Serialize, Deserialize)]
pub struct StoredCalls {
    /// The different lists of paths that operators have.
    lists: Vec<Vec<CallPath>>,
    /// The position of each operator's list, for one phase after another.
    of_operators: Vec<u32>,
}

impl StoredCalls {
    /// Returns `None` if no call leads to any of the operators.
    pub fn of<'a>(operators: impl Iterator<Item = &'a DebugInfo>) -> Option<StoredCalls> {
        let mut stored = StoredCalls::default();
        let mut positions: FxHashMap<&[CallPath], u32> = FxHashMap::default();
        for debug in operators {
            let position = positions.entry(&debug.call_paths).or_insert_with(|| {
                stored.lists.push(debug.call_paths.to_vec());
                stored.lists.len() as u32 - 1
            });
            stored.of_operators.push(*position);
        }
        let has_calls = stored.lists.iter().any(|list| !list.is_empty());
        has_calls.then_some(stored)
    }

    /// Gives the operators their calls back, or says what is wrong with the file.
    pub fn restore<'a>(
        self,
        operators: impl Iterator<Item = &'a mut DebugInfo>,
    ) -> Result<(), String> {
        let lists: Vec<Arc<[CallPath]>> = self.lists.into_iter().map(Arc::from).collect();
        let mut positions = self.of_operators.into_iter();
        for debug in operators {
            let list = positions.next().and_then(|it| lists.get(it as usize));
            debug.call_paths = list
                .ok_or("its calls are those of other operators")?
                .clone();
        }
        Ok(())
    }
}
