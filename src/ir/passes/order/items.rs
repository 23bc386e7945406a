//! Decides which tokens each instruction of one region must wait for.
//!
//! An *item* is an instruction of the region that holds accesses of the alias class: one access, or
//! a whole branch or loop. A new item must come after every earlier item that it conflicts with.
//! But it needs no token from an item that is sure to be complete already, because the new item
//! waits for a later one, or for a value that the item loaded. Leaving those out is a transitive
//! reduction of the dependence graph.
//!
//! A guarded access waits for nothing when its guard fails. So it vouches for no other item.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use crate::ir::Value;
use crate::ir::analysis::MemoryAccess;

/// A set of a region's items, by their position among them.
pub type ItemSet = FixedBitSet;

struct Item<'a> {
    accesses: Vec<&'a MemoryAccess>,
    /// The item is complete once all of these have arrived.
    tokens: Vec<Value>,
    /// The item itself, and the items that are complete before it is.
    implies: ItemSet,
}

/// The items of a region so far.
#[derive(Default)]
pub struct Items<'a> {
    items: Vec<Item<'a>>,
    /// For each value, the items that are complete before it exists.
    implied_by_value: FxHashMap<Value, ItemSet>,
    /// The items that some later item comes after.
    followed: ItemSet,
    guarded: ItemSet,
}

impl<'a> Items<'a> {
    /// Returns the items that are complete once all of `values` exist.
    pub fn implied_by(&self, values: &[Value]) -> ItemSet {
        let mut complete = ItemSet::new();
        for implied in values
            .iter()
            .filter_map(|value| self.implied_by_value.get(value))
        {
            complete.union_with(implied);
        }
        complete
    }

    /// Records that `values` exist only after the `complete` items.
    pub fn record_values(&mut self, values: &[Value], complete: &ItemSet) {
        if !complete.is_clear() {
            for &value in values {
                self.implied_by_value.insert(value, complete.clone());
            }
        }
    }

    /// Returns the tokens of the items that pass `conflicts`, but for those known to be `complete`.
    /// Adds to `complete` what waiting for the tokens guarantees.
    pub fn tokens_to_wait_for(
        &self,
        complete: &mut ItemSet,
        conflicts: impl Fn(&[&MemoryAccess]) -> bool,
    ) -> Vec<Value> {
        let mut tokens = Vec::new();
        // The latest item goes first, because waiting for it may make earlier ones needless.
        for (position, item) in self.items.iter().enumerate().rev() {
            if !complete.contains(position) && conflicts(&item.accesses) {
                tokens.extend(&item.tokens);
                complete.union_with(&item.implies);
            }
        }
        tokens
    }

    /// Adds an item that starts after the `complete` ones, and puts it into that set.
    pub fn push(
        &mut self,
        accesses: Vec<&'a MemoryAccess>,
        tokens: Vec<Value>,
        complete: &mut ItemSet,
    ) {
        self.followed.union_with(complete);
        complete.grow_and_insert(self.items.len());
        self.items.push(Item {
            accesses,
            tokens,
            implies: complete.clone(),
        });
    }

    /// Adds a guarded access, and returns the items that are complete once it is: itself alone.
    pub fn push_guarded(&mut self, accesses: Vec<&'a MemoryAccess>, tokens: Vec<Value>) -> ItemSet {
        let mut complete = ItemSet::new();
        self.guarded.grow_and_insert(self.items.len());
        self.push(accesses, tokens, &mut complete);
        complete
    }

    /// Returns whether one of `items` is sure to have waited for what came before the region.
    pub fn any_unguarded(&self, items: &ItemSet) -> bool {
        !items.is_subset(&self.guarded)
    }

    /// Returns whether no item is sure to wait for what came before the region.
    pub fn are_all_guarded(&self) -> bool {
        self.guarded.count_ones(..) == self.items.len()
    }

    /// Returns tokens that together come after every item: those of the items that nothing follows.
    pub fn final_tokens(&self) -> Vec<Value> {
        let mut tokens = Vec::new();
        for (position, item) in self.items.iter().enumerate() {
            if !self.followed.contains(position) {
                tokens.extend(&item.tokens);
            }
        }
        tokens
    }
}
