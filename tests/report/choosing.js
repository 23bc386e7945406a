// A choice in one pane lights the same operators in all the others.

import assert from "node:assert/strict";
import { it } from "node:test";

import { csa, example, open } from "./harness.js";
import { INTEGRAL, RATIOS, SUM_OF_RATIOS, TILED_PRODUCT } from "./programs.js";

/** The loop of line 2 is written first, and runs inside those of lines 5 and 9. */
const SHARED_LOOP = `\
fn steps(start: i64) -> i64 {
    loop x = start while x > 1 { x / 3 }
}
fn main(n: i64) -> (i64, i64) {
    let first = loop s = 1 while s < n {
        s + 1 + steps(s)
    };
    let second = loop t = 1 while t < n {
        loop u = t while u < t + 5 { u + 1 + steps(u) }
    };
    (first, second)
}
`;

/** Returns each row of the Loops pane as its name, after a dot for each step of its indent. */
function loopOutline(report) {
  return report.evaluateOnAll("#loops td:first-child", (cells) => {
    const lefts = cells.map((cell) => {
      const text = new Range();
      text.selectNodeContents(cell.firstElementChild ?? cell);
      return text.getBoundingClientRect().left;
    });
    const indents = [...new Set(lefts)].sort((a, b) => a - b);
    return cells.map((cell, row) => ".".repeat(indents.indexOf(lefts[row])) + cell.textContent);
  });
}

export default function () {
  it("lights a line's PEs, and a PE's line", async () => {
    const report = await open(SUM_OF_RATIOS, `${RATIOS} -Os`);
    assert.equal(await report.count(".lit"), 0);
    await report.clickLine(3);

    // The listing has lines such as `n4 (2, 2) div.i64  p.csa:3:21`.
    const listing = csa("build p.csa -Os --emit placement").split("\n");
    const onLine = listing.filter((line) => line.includes("p.csa:3:"));
    const sites = await report.texts(".site.lit title");
    assert.equal(sites.length, onLine.length);
    assert.equal(await report.count(".operator.lit"), onLine.length);
    const division = onLine.find((line) => line.includes("div.i64"));
    const [, name, row, column] = division.match(/(n\d+) +\((\d+), +(\d+)\)/);
    assert.ok(sites.includes(`PE at row ${row}, column ${column}\n${name} div.i64`));
    const outline = (selector) => report.page.$eval(selector, (it) => getComputedStyle(it).stroke);
    assert.notEqual(await outline(".site.lit rect"), await outline(".site:not(.lit) rect"));

    await report.click("#grid-pane button", "Fit");
    await report.click(".site", "sqrt");
    assert.deepEqual(await report.litLines(), [6]);
    assert.equal(await report.count(".operator.lit"), 1);
    await report.click(".operator", "div.i64");
    assert.deepEqual(await report.litLines(), [3]);
  });

  it("lists a loop under the loop that runs it, wherever it is written", async () => {
    const report = await open(example("integrate.csa"), INTEGRAL);
    assert.deepEqual(await loopOutline(report), ["line 28", ".line 18"]);
  });

  it("lists a function's loop under each of its callers", async () => {
    const report = await open(SHARED_LOOP, "n=40");
    const outline = ["line 5", ".line 2", "line 8", ".line 9", "..line 2"];
    assert.deepEqual(await loopOutline(report), outline);
  });

  it("nests the loops of one library call", async () => {
    const source = `use std::linalg::gemv;
      fn main(a: [f64; n, m], x: [f64; m], y: mut [f64; n]) { gemv(a, x, y); }`;
    const report = await open(source, "a=random:3x3 x=random:3 -O0");
    assert.deepEqual(await loopOutline(report), ["line 2", ".line 2"]);
  });

  it("lights the loops of the choice, and scrolls to them", async () => {
    const report = await open(SHARED_LOOP, "n=40");
    const litLoops = () => report.texts("#loops tr.lit td:first-child");
    await report.resize(1400, 600);
    await report.clickLine(9);
    assert.ok((await litLoops()).includes("line 9"));
    assert.ok(!(await litLoops()).includes("line 5"));
    await report.click("#ranking tr", "div.i64");
    assert.deepEqual(await litLoops(), ["line 2"]);
    assert.ok(await report.isInSight("#loops tr.lit td:first-child span", "#loops"));
    await report.click("#loops td:first-child", "line 5");
    assert.deepEqual(await litLoops(), ["line 5", "line 2"]);
    await report.press("Escape");
    assert.deepEqual(await litLoops(), []);
  });

  it("lights each link's own traffic", async () => {
    const report = await open(example("gemm.csa"), `${TILED_PRODUCT} --profile`);
    const links = report.run.profile.network.busiest_links.map(({ link }) => link);
    assert.deepEqual((await report.texts("#network td:first-child")).slice(0, 5), links);
    const pictures = new Set();
    const litOperators = new Set();
    for (const [index, link] of links.entries()) {
      await report.click(`#network tbody tr:nth-child(${index + 1})`);
      assert.deepEqual(await report.texts("#network tr.lit td:first-child"), [link]);
      assert.ok((await report.count(".site.lit")) > 0);
      pictures.add((await report.attributes("#grid .link", "d"))[0]);
      litOperators.add((await report.texts(".operator.lit title")).join());
    }
    assert.equal(pictures.size, links.length);
    assert.ok(litOperators.size > 1);
  });

  it("lights the tiles whose packets must cross a link", async () => {
    const source = "fn main(a: [i64]) -> i64 { loop sum = 0 for x in a { sum ^ x } }";
    const flags = "--fabric tiled --set network.topology=line:16 -Os";
    // The array has a cache line at each of the 16 homes.
    const report = await open(source, `a=random:128 ${flags}`);
    const tiles = async (kind) =>
      (await report.attributes(`.tile.${kind}`, "data-tile")).map(Number);

    // On a line, only the requests for the last two homes go from 13 to 14.
    await report.click("#network tr", "13 → 14");
    assert.deepEqual(await tiles("destination"), [14, 15]);
    assert.match((await report.texts(".operator.lit title")).join(), /^n\d+ load\w*\.i64$/);
    await report.click("#network tr", "14 → 13");
    assert.deepEqual(await tiles("source"), [14, 15]);

    await report.click("#ranking tr", "result");
    assert.equal(await report.count("#network tr.lit"), 0);
    await report.click("#ranking tr", "load");
    assert.equal(await report.count("#network tr.lit"), 30);
  });

  it("keeps the choice in sight through Wide", async () => {
    const report = await open(example("mandelbrot.csa"), "h=4 w=8");
    for (const [wide, other] of [
      ["#graph", "#grid"],
      ["#grid", "#graph"],
    ]) {
      await report.click(`${wide}-pane button`, "Wide");
      await report.click(".line.used", "*");
      await report.click(`${wide}-pane button`, "Wide");
      assert.ok(await report.isInSight(`${other} g.lit`, other), `${other} after it was hidden`);
      assert.ok(await report.isInSight(`${wide} g.lit`, wide), `${wide} after it was wide`);
      await report.press("Escape");
    }
  });

  it("moves a drawing by a drag, which leaves the choice alone", async () => {
    const report = await open(SUM_OF_RATIOS, `${RATIOS} -Os`);
    await report.clickLine(3);
    const [before] = await report.attributes("#graph", "viewBox");
    await report.pointAt(".operator", "sqrt");
    await report.page.mouse.down();
    await report.pointAt(".operator", "div.i64");
    await report.page.mouse.up();
    assert.notEqual((await report.attributes("#graph", "viewBox"))[0], before);
    assert.deepEqual(await report.litLines(), [3]);
  });
}
