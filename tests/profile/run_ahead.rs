//! The profile of loops that run ahead of their exit, read through a cursor, or are interleaved.

use super::*;

const GRAPH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored/3-irregular.dfg");

fn graph_profile(input: &str) -> Value {
    let without_misses = "--set=memory.model=fixed";
    csa_json(&["run", GRAPH, input, without_misses, "--profile"])["profile"].clone()
}

#[test]
fn work_in_vain_is_counted_apart_from_iterations() {
    let profile = graph_profile("a=[5,9,2,7,1,8,3,0,6,4]");
    let column = |key: &str| -> Value {
        let rows = profile["loops"].as_array().unwrap().iter();
        rows.map(|row| row[key].clone()).collect()
    };
    // The elements have 25 bits in all.
    assert_eq!(column("iterations"), json!([7, 10, 10, 25]));
    // Seven tests bring the lead from 2 to 5. The cursor is 3 values ahead.
    let in_vain =
        |iterations: u64, values: u64| json!({"iterations": iterations, "values": values});
    let expected = [in_vain(4, 0), in_vain(0, 3), in_vain(0, 0), in_vain(0, 0)];
    assert_eq!(column("in_vain"), json!(expected));
    assert_eq!(profile["in_vain"], in_vain(4, 3));
}

#[test]
fn too_short_a_lead_and_too_few_threads_are_named() {
    let bytes = format!("a={}", json!(vec![255; 2000]));
    let profile = graph_profile(&bytes);
    assert_row(&profile["loops"][0], 2000, "its exit test");
    assert_row(&profile["loops"][3], 8 * 2000, "too few threads");
}
