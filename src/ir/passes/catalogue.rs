//! Every pass: its name, and how to call it. To add a pass, add an entry here, and put it in its
//! place in `pipeline`.

use cranelift_entity::PrimaryMap;

use super::limits::{GrowthBudget, TooLarge};
use super::options::{Level, PassName, PassOptions};
use super::remarks::Remarks;
use super::{
    accumulate, allocate, bounds, carry, dead, double_buffers, fills, fold, fuse_checks,
    fuse_multiply_add, fusion, heap, hoist, if_convert, induction, irregular, lanes, nests, order,
    overlap, reassociate, reuse, serialise, short_loops, small_arrays, speculate, strength,
    strides, two_bounds, unroll, updates, widen, work_arrays,
};
use crate::base::value::{Array, Signature};
use crate::ir::{Function, Table};

pub struct Pass {
    pub name: PassName,
    pub action: Action,
}

pub enum Action {
    Transform(fn(&mut Function, &mut Context)),
    /// It copies code, so it may exceed the budget.
    Grow(fn(&mut Function, &mut Context) -> Result<(), TooLarge>),
    /// It returns whether it found something to do, so that the pipeline can repeat it.
    Search(fn(&mut Function, &mut Context) -> bool),
}

/// What a pass may need besides the function.
pub struct Context<'a> {
    pub signature: &'a Signature,
    pub tables: &'a PrimaryMap<Table, Array>,
    pub options: PassOptions<'a>,
    pub budget: GrowthBudget,
    pub frozen: fold::Frozen,
    pub has_unrolled_short_loops: bool,
    /// The share of the fabric that the program was estimated to take, with its copies.
    pub share_planned: f64,
    pub remarks: Remarks<'a>,
}

/// `flatten` has done this before the pipeline starts. The entry lets its result be printed.
pub const INLINE: Pass = Pass {
    name: PassName::required("inline", "inline every call, and turn recursion into loops"),
    action: Action::Transform(|_, _| {}),
};

pub const FOLD: Pass = Pass {
    name: PassName::optional("fold", "fold constants, and share common subexpressions"),
    action: Action::Transform(|function, cx| fold::fold(function, cx.tables, cx.frozen)),
};

pub const DEAD_CODE: Pass = Pass {
    name: PassName::optional("dead-code", "remove what nothing needs"),
    action: Action::Transform(|function, _| dead::remove_dead_code(function)),
};

pub const SERIALISE: Pass = Pass {
    name: PassName::required(
        "serialise",
        "make the parallel loops that share a variable sequential",
    ),
    action: Action::Transform(|function, cx| {
        serialise::keep_shared_variables_in_order(function, &mut cx.remarks)
    }),
};

pub const WIDEN: Pass = Pass {
    name: PassName::optional("widen", "compute narrow indices and bounds in i64"),
    action: Action::Transform(|function, cx| {
        let memory_bytes = cx.options.costs.memory_bytes();
        irregular::widen_worklists(function, cx.signature, memory_bytes);
        widen::widen(function, cx.signature);
    }),
};

pub const INDUCTION: Pass = Pass {
    name: PassName::optional(
        "induction",
        "compute moving indices from the loop's counter",
    ),
    action: Action::Search(|function, cx| induction::substitute_inductions(function, cx.signature)),
};

pub const BOUNDS: Pass = Pass {
    name: PassName::optional("bounds", "remove the checks that are proven to pass"),
    action: Action::Transform(|function, cx| bounds::remove_proven_checks(function, cx.signature)),
};

pub const HOIST: Pass = Pass {
    name: PassName::optional("hoist", "move invariant arithmetic out of loops"),
    action: Action::Transform(|function, cx| hoist::hoist_invariants(function, cx.tables)),
};

pub const IF_CONVERT: Pass = Pass {
    name: PassName::optional("if-convert", "turn cheap branches into selections"),
    action: Action::Transform(|function, cx| {
        if_convert::convert_branches(function, cx.options.costs)
    }),
};

pub const TWO_BOUNDS: Pass = Pass {
    name: PassName::optional("two-bounds", "count a loop up to the least of its bounds"),
    action: Action::Search(|function, _| two_bounds::count_to_least_bound(function)),
};

pub const FUSE_LOOPS: Pass = Pass {
    name: PassName::optional(
        "fuse-loops",
        "join a loop that fills an array to its reader",
    ),
    action: Action::Search(|function, _| fusion::fuse_loops(function)),
};

pub const FILLS: Pass = Pass {
    name: PassName::optional("fills", "do not fill an array that is written whole"),
    action: Action::Transform(|function, cx| fills::drop_needless_fills(function, cx.signature)),
};

pub const WORK_ARRAYS: Pass = Pass {
    name: PassName::optional("work-arrays", "fill a loop's large array only once"),
    action: Action::Transform(|function, _| work_arrays::hoist_work_arrays(function)),
};

pub const DOUBLE_BUFFERS: Pass = Pass {
    name: PassName::optional(
        "double-buffers",
        "unroll by two a loop that swaps two arrays",
    ),
    action: Action::Search(|function, _| double_buffers::unroll_swapping_loops(function)),
};

pub const ALLOCATE: Pass = Pass {
    name: PassName::required(
        "allocate",
        "choose where each fresh array's memory comes from",
    ),
    action: Action::Transform(|function, cx| allocate::allocate(function, cx.options.fresh_memory)),
};

pub const HEAP: Pass = Pass {
    name: PassName::required("heap", "compute the addresses of the arrays in the heap"),
    action: Action::Transform(|function, _| heap::place_in_heap(function)),
};

pub const UNROLL: Pass = Pass {
    name: PassName::optional(
        "unroll",
        "copy the bodies of the loops marked for unrolling",
    ),
    action: Action::Grow(|function, cx| {
        unroll::unroll(function, cx.signature, unroll::Which::All, &mut cx.budget)
    }),
};

/// The same pass, for the loops that disappear. The others keep their shape for `SCHEDULE`.
pub const UNROLL_WHOLE: Pass = Pass {
    name: UNROLL.name,
    action: Action::Grow(|function, cx| {
        unroll::unroll(function, cx.signature, unroll::Which::Whole, &mut cx.budget)
    }),
};

pub const ROW_POINTERS: Pass = Pass {
    name: PassName::optional(
        "row-pointers",
        "load a row's pointer before the loop along it",
    ),
    action: Action::Search(|function, cx| nests::hoist_row_pointers(function, cx.signature)),
};

pub const VERSION: Pass = Pass {
    name: PassName::optional("version", "replace a nest's checks with one test before it"),
    action: Action::Transform(|function, cx| {
        nests::make_versions(function, cx.signature, &mut cx.remarks)
    }),
};

pub const SMALL_ARRAYS: Pass = Pass {
    name: PassName::optional(
        "small-arrays",
        "turn small arrays with constant indices into values",
    ),
    action: Action::Transform(|function, cx| {
        small_arrays::replace_small_arrays(function, &mut cx.remarks)
    }),
};

pub const FUSE_NEIGHBOURS: Pass = Pass {
    name: PassName::optional(
        "fuse-neighbours",
        "join innermost loops that share elements",
    ),
    action: Action::Search(|function, cx| {
        nests::fuse_neighbours(function, cx.signature, &mut cx.remarks)
    }),
};

pub const COLUMNS: Pass = Pass {
    name: PassName::optional("columns", "go through a factorisation by columns"),
    action: Action::Transform(|function, cx| {
        nests::go_by_columns(function, cx.signature, &mut cx.remarks)
    }),
};

pub const TRIANGLES: Pass = Pass {
    name: PassName::optional("triangles", "run forward substitutions in blocks"),
    action: Action::Transform(|function, cx| {
        nests::block_triangles(function, cx.signature, &mut cx.remarks)
    }),
};

pub const SPLIT: Pass = Pass {
    name: PassName::optional("split", "cut a loop in two where a branch changes sides"),
    action: Action::Transform(|function, cx| {
        nests::split_at_branches(function, cx.signature, &mut cx.remarks)
    }),
};

pub const DISTRIBUTE: Pass = Pass {
    name: PassName::optional("distribute", "make perfect nests of an imperfect one"),
    action: Action::Search(|function, cx| {
        nests::distribute(function, cx.signature, &mut cx.remarks)
    }),
};

pub const FIND_PARALLEL: Pass = Pass {
    name: PassName::optional("find-parallel", "mark the loops that carry no dependence"),
    action: Action::Transform(|function, cx| nests::mark_parallel_loops(function, cx.signature)),
};

pub const SCHEDULE: Pass = Pass {
    name: PassName::optional("schedule", "reorder, skew, tile and jam the loops of nests"),
    action: Action::Transform(|function, cx| {
        nests::schedule_nests(
            function,
            cx.signature,
            cx.tables,
            cx.options,
            &mut cx.remarks,
        )
    }),
};

pub const CARRY_DISTANT: Pass = Pass {
    name: PassName::optional(
        "carry-distant",
        "keep stored elements for several iterations",
    ),
    action: Action::Transform(|function, cx| {
        nests::carry_distant_elements(function, cx.signature, &mut cx.remarks)
    }),
};

pub const SHORT_LOOPS: Pass = Pass {
    name: PassName::optional(
        "short-loops",
        "mark short constant loops for full unrolling",
    ),
    action: Action::Search(|function, cx| {
        let found = short_loops::mark_short_loops(function, cx.signature);
        cx.has_unrolled_short_loops |= found;
        found
    }),
};

pub const REUSE: Pass = Pass {
    name: PassName::optional(
        "reuse",
        "remove repeated loads, and stores that nothing reads",
    ),
    action: Action::Transform(|function, cx| reuse::reuse_loads(function, cx.signature)),
};

pub const CARRY_STORES: Pass = Pass {
    name: PassName::optional(
        "carry-stores",
        "keep a stored element for the next iteration",
    ),
    action: Action::Transform(|function, cx| {
        carry::carry_elements(function, cx.signature, carry::Reach::MovingStores);
    }),
};

pub const CARRY_LOADS: Pass = Pass {
    name: PassName::optional("carry-loads", "keep loaded and invariant elements too"),
    action: Action::Transform(|function, cx| {
        carry::carry_elements(function, cx.signature, carry::Reach::AllElements);
    }),
};

pub const REASSOCIATE: Pass = Pass {
    name: PassName::optional(
        "reassociate",
        "reorder sums and products to shorten recurrences",
    ),
    action: Action::Transform(|function, cx| reassociate::reassociate(function, cx.options)),
};

pub const MERGE_UPDATES: Pass = Pass {
    name: PassName::optional(
        "merge-updates",
        "make a load, an operation and a store one access",
    ),
    action: Action::Transform(|function, cx| updates::merge_updates(function, cx.signature)),
};

pub const ACCUMULATE: Pass = Pass {
    name: PassName::optional("accumulate", "make conditional accumulations unconditional"),
    action: Action::Transform(|function, _| accumulate::make_unconditional(function)),
};

pub const RESTART_SUMS: Pass = Pass {
    name: PassName::optional("restart-sums", "let an inner loop start a sum of its own"),
    action: Action::Transform(|function, cx| accumulate::restart_inner_sums(function, cx.options)),
};

pub const OVERLAP: Pass = Pass {
    name: PassName::optional(
        "overlap",
        "choose lanes, threads and unrolling for loops with no schedule",
    ),
    action: Action::Transform(|function, cx| {
        overlap::plan_overlap(function, cx.signature, cx.options, &mut cx.remarks);
    }),
};

pub const UNGUARD: Pass = Pass {
    name: PassName::optional("unguard", "take an irregular inner loop out of its branch"),
    action: Action::Search(|function, cx| {
        irregular::unguard_loops(function, cx.signature, cx.options.costs)
    }),
};

pub const COALESCE: Pass = Pass {
    name: PassName::optional(
        "coalesce",
        "make one loop of two parallel ones around an irregular loop",
    ),
    action: Action::Search(|function, cx| {
        irregular::coalesce_nests(function, cx.signature, cx.options.costs, &mut cx.remarks)
    }),
};

pub const WORKLIST: Pass = Pass {
    name: PassName::optional("worklist", "take the items of a growing list in batches"),
    action: Action::Transform(|function, cx| {
        irregular::batch_worklists(function, cx.signature, &mut cx.remarks)
    }),
};

pub const RUN_AHEAD: Pass = Pass {
    name: PassName::optional("run-ahead", "start iterations ahead of a loop's exit test"),
    action: Action::Transform(|function, cx| {
        let costs = cx.options.costs;
        irregular::run_ahead(function, cx.signature, cx.tables, costs, &mut cx.remarks);
    }),
};

pub const QUEUE: Pass = Pass {
    name: PassName::optional("queue", "order a loop's accesses with a load-store queue"),
    action: Action::Transform(|function, cx| {
        let costs = cx.options.costs;
        irregular::use_queues(function, cx.signature, cx.tables, costs, &mut cx.remarks);
    }),
};

pub const LANES: Pass = Pass {
    name: PassName::optional(
        "lanes",
        "split parallel loops into lanes that run side by side",
    ),
    action: Action::Grow(|function, cx| lanes::make_lanes(function, cx.signature, &mut cx.budget)),
};

pub const STRENGTH: Pass = Pass {
    name: PassName::optional(
        "strength",
        "replace multiplications and divisions by constants",
    ),
    action: Action::Transform(|function, cx| {
        strength::reduce_strength(function, cx.signature, cx.options.level);
    }),
};

pub const FUSE_MULTIPLY_ADD: Pass = Pass {
    name: PassName::optional(
        "fma",
        "fuse float multiplications and additions (--fast-math)",
    ),
    action: Action::Transform(|function, _| fuse_multiply_add::fuse_multiply_adds(function)),
};

pub const SPECULATE: Pass = Pass {
    name: PassName::optional("speculate", "run a while loop's arithmetic beside its test"),
    action: Action::Transform(|function, _| speculate::speculate(function)),
};

pub const ORDER: Pass = Pass {
    name: PassName::required("order", "order memory accesses with dependency tokens"),
    action: Action::Transform(|function, cx| {
        let precision = match cx.options.level {
            Level::Plain => order::Precision::Arrays,
            Level::Size | Level::Speed => order::Precision::Elements,
        };
        heap::remove_annotations(function, |_| false);
        order::order_memory(function, cx.signature, precision);
    }),
};

pub const FUSE_CHECKS: Pass = Pass {
    name: PassName::optional("fuse-checks", "let accesses check their own index"),
    action: Action::Transform(|function, _| fuse_checks::fuse_checks(function)),
};

pub const ORDER_PRINTS: Pass = Pass {
    name: PassName::required("order-prints", "order prints with dependency tokens"),
    action: Action::Transform(|function, _| order::order_prints(function)),
};

pub const STRIDES: Pass = Pass {
    name: PassName::optional(
        "strides",
        "turn evenly moving indices into strides and streams",
    ),
    action: Action::Transform(|function, cx| strides::make_strides(function, cx.signature)),
};
