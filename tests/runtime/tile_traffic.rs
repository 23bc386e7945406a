//! The compiler keeps the flits of a loop few, and spreads them over the tiles.
//!
//! Each bound comes from the rules of `docs/tiles.md`: a load sends one flit and a store two, each
//! reply is one flit, and an interface or a gateway carries one flit a cycle each way.

use super::*;

const NESTED: &str = "--set network.topology=mesh:2x2/crossbar:4";
const TRIAD: &str = "fn main(b: [f64; n], c: [f64; n], a: mut [f64; n]) {
    for i in 0..n { a[i] = b[i] + 2.0 * c[i]; }
}";
const TRIAD_ARGUMENTS: &str = "b=random:8000 c=random:8000 a=zeros:8000";

fn on_tiles(source: &str, arguments: &str) -> Value {
    let command = format!("run p.csa {arguments} --fabric tiled --profile");
    Folder::with(source).csa(&command, "ok")
}

#[track_caller]
fn assert_below(found: &Value, bound: u64) {
    assert!(
        found.as_u64().unwrap() < bound,
        "{found} is not below {bound}"
    );
}

#[test]
fn streams_get_lanes_in_many_tiles() {
    // An element's requests have 4 flits, so this needs more than four interfaces.
    let answer = on_tiles(TRIAD, TRIAD_ARGUMENTS);
    assert_below(&answer["cycles"]["total"], 8000);
}

#[test]
fn streams_use_every_gateway() {
    // Three in four accesses leave their group. With the ports in two groups, each of those
    // gateways would send 1.5 flits of requests for each element, and 0.375 of replies.
    let answer = on_tiles(TRIAD, &format!("{TRIAD_ARGUMENTS} {NESTED}"));
    assert_below(&answer["cycles"]["total"], 8000 * 15 / 8);
}

#[test]
fn the_ports_of_one_busy_loop_are_spread_out() {
    let fills = "fn main(a: mut [i64; n], b: mut [i64; n], c: mut [i64; n], d: mut [i64; n]) {
        par(1) for i in 0..n { a[i] = i; b[i] = i; c[i] = i; d[i] = i; }
    }";
    // The loop would fit one tile, which would then send 7.5 flits in an iteration.
    let answer = on_tiles(fills, "a=zeros:2000 b=zeros:2000 c=zeros:2000 d=zeros:2000");
    assert_below(&answer["cycles"]["total"], 6 * 2000);
}

#[test]
fn a_product_shares_its_loads_within_a_tile() {
    let product = "fn main(a: [f64; n, p], b: [f64; p, m], c: mut [f64; n, m]) {
        for i in 0..n {
            for j in 0..m { c[i, j] = loop sum = 0.0 for k in 0..p { sum + a[i, k] * b[k, j] }; }
        }
    }";
    let arguments = "a=random:40x48 b=random:48x64";
    let answer = on_tiles(product, arguments);
    // With a load for each multiplication there would be nearly twice as many flits, and the mesh
    // saturates at 12 a cycle.
    let multiplications = 40 * 48 * 64;
    assert_below(&answer["profile"]["network"]["flits"], multiplications);
    assert_below(&answer["cycles"]["total"], multiplications * 15 / 8 / 12);

    // A bus leaves storage PEs to spare, but the queues must not outgrow their lane's tile.
    let on_bus = on_tiles(
        product,
        &format!("{arguments} --set network.topology=bus:16"),
    );
    assert_below(&on_bus["profile"]["network"]["flits"], multiplications);
}

#[test]
fn a_recurrence_that_outgrows_a_tile_stays_in_one_group() {
    // A tile has 8 float PEs, and a group has 32.
    let steps = "let x = x * 0.5 + 1.0; ".repeat(12);
    let source = format!("fn main(n: i64) -> f64 {{ loop x = 0.0 for _ in 0..n {{ {steps} x }} }}");
    let answer = on_tiles(&source, &format!("n=100 {NESTED}"));
    let levels = &answer["profile"]["network"]["levels"];
    assert_eq!(levels[0]["flits"], 0, "{levels}");
    // The chain needs three tiles, and so three packets in an iteration.
    assert_below(&levels[1]["flits"], 4 * 100);
}
