//! `csa sweep --plot` puts each point where its figures say.

use pretty_assertions::assert_eq;

use crate::{Project, text};

/// Draws a plot of a program whose result is `table[i]`, and returns the file.
fn plot(words: &str) -> String {
    let project = Project::new("fn main(table: [i64], i: i64) -> i64 { table[i % len(table)] }");
    let output = project.csa(&format!("sweep p.csa --unmapped --plot p.svg {words}"));
    assert!(output.status.success(), "{}", text(&output.stderr));
    text(&project.read("p.svg")).to_owned()
}

/// Returns the `cx` of each circle whose line has these words.
fn centres(svg: &str, words: &str) -> Vec<f64> {
    let circles = svg
        .lines()
        .filter(|line| line.starts_with("<circle") && line.contains(words));
    let cx = |line: &str| line.split('"').nth(1).unwrap().parse().unwrap();
    circles.map(cx).collect()
}

#[test]
fn equal_ratios_are_equal_steps_on_a_logarithmic_axis() {
    let svg = plot("table=[5] --vary i=1,2,4,1000");
    let [one, two, four, thousand] = centres(&svg, "<title>")[..] else {
        panic!("{svg}");
    };
    assert!(((four - two) / (two - one) - 1.0).abs() < 0.01);
    assert!(((thousand - one) / (two - one) - 1000f64.log2()).abs() < 0.05);
    assert!(svg.contains(">i, log scale<") && svg.contains(">time (cycles)<"));
}

#[test]
fn the_pareto_front_has_the_points_that_no_other_beats() {
    let svg = plot("table=[9,7,8,3,3] --vary i=0,1,2,3,4 --x i --y result --pareto");
    let points = centres(&svg, "<title>");
    let mut rings = centres(&svg, r#"fill="none""#);
    // The last ring is that of the legend.
    rings.pop();
    assert_eq!(rings, [points[0], points[1], points[3]]);
}

#[test]
fn the_legend_has_each_setting_that_is_on_no_axis() {
    let svg = plot("table=[5] i=0 --fabric small,default --set cache.bytes=4096,8192 --pareto");
    let labels = [
        "fabric",
        "small",
        "default",
        "cache.bytes (bytes)",
        "8192",
        "Pareto front",
    ];
    for label in labels {
        assert!(svg.contains(&format!(">{label}</text>")), "{label}");
    }
    assert!(svg.contains(">area (kGE)"));
}
