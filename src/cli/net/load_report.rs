//! Presents the results of `csa net load`: as JSON, as a table, in sentences, and as a plot.

use serde_json::{Value, json};

use super::links;
use crate::api::internal::plot::{Axis, Factor, Plot, Point};
use crate::api::network::LoadPoint;

pub fn to_json(point: &LoadPoint) -> Value {
    let mut object = json!({
        "offered": point.offered,
        "accepted": point.accepted,
        "latency": point.latency,
        "source_latency": point.source_latency,
        "network_latency": point.network_latency(),
        "hops": point.hops,
        "packets": point.packets,
        "saturated": point.is_saturated(),
        "links": links::to_json(&point.links),
    });
    if let Some(load) = point.accepted_others {
        object["accepted_others"] = load.into();
    }
    object
}

/// Returns a heading, and a line for each point.
pub fn table(points: &[LoadPoint]) -> Vec<String> {
    let mut lines = vec!["offered  accepted   latency  at source  in network    hops".to_owned()];
    lines.extend(points.iter().map(table_row));
    lines
}

fn table_row(point: &LoadPoint) -> String {
    let cell = |mean: Option<f64>| mean.map_or("-".to_owned(), |mean| format!("{mean:.2}"));
    let mut row = format!(
        "{:7.3}  {:8.3}  {:>8}  {:>9}  {:>10}  {:>6}",
        point.offered,
        point.accepted,
        cell(point.latency),
        cell(point.source_latency),
        cell(point.network_latency()),
        cell(point.hops),
    );
    if point.is_saturated() {
        row += "  saturated";
    }
    row
}

/// Comments on one point: the lowest load that saturates the network, or else the highest load.
pub fn findings(points: &[LoadPoint], nodes: u32) -> Vec<String> {
    let by_load = |a: &&LoadPoint, b: &&LoadPoint| a.offered.total_cmp(&b.offered);
    let saturated = points.iter().filter(|point| point.is_saturated());
    let Some(point) = saturated.min_by(by_load).or(points.iter().max_by(by_load)) else {
        return Vec::new();
    };
    let mut lines = Vec::new();
    if point.is_saturated() {
        lines.push(format!(
            "Saturated at {}: the queues keep growing at {} of the {nodes} sources, and latency \
             with them.",
            point.offered, point.growing_queues
        ));
        lines.push(format!(
            "This is not a deadlock: packets keep arriving, at a load of {:.3}.",
            point.accepted
        ));
    }
    if let Some(load) = point.accepted_others {
        lines.push(format!(
            "At {}, the traffic that is not bound for the hot node is accepted at {load:.3}.",
            point.offered
        ));
    }
    lines.extend(describe_busiest_links(point));
    lines
}

/// Returns `None` if no link carried a flit.
fn describe_busiest_links(point: &LoadPoint) -> Option<String> {
    let busiest = links::list_busiest(&point.links)?;
    Some(format!("The busiest links at {}: {busiest}", point.offered))
}

/// Plots latency against load. A saturated network has no steady latency, so such a load gets no
/// point, and the title of the axis names it.
pub fn plot(points: &[LoadPoint], title: String) -> Plot {
    let mut x_title = "offered load (share of a node's bandwidth)".to_owned();
    let saturated = points.iter().filter(|point| point.is_saturated());
    if let Some(load) = saturated.map(|point| point.offered).reduce(f64::min) {
        x_title += &format!("; saturated at {load}");
    }
    let mut plotted = Vec::new();
    for point in points {
        let latencies = [point.latency, point.network_latency()];
        for (level, latency) in latencies.into_iter().enumerate() {
            plotted.push(Point {
                x: Some(point.offered),
                y: latency.filter(|_| !point.is_saturated()),
                levels: vec![level],
            });
        }
    }
    Plot {
        title,
        x: Axis::numeric(x_title),
        y: Axis::numeric("latency (cycles)".to_owned()),
        factors: vec![Factor {
            name: "latency".to_owned(),
            levels: vec!["in all".to_owned(), "in the network".to_owned()],
        }],
        points: plotted,
        has_lines: true,
        marks_pareto_front: false,
    }
}
