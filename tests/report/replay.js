// The replay shows the right cycles, and the page stays usable while it plays.

import assert from "node:assert/strict";
import { it } from "node:test";

import { csa, example, open, reportOn, save } from "./harness.js";
import { RATIOS, SUM_OF_RATIOS } from "./programs.js";

/** The first loop divides by zero when `i` is `at`. The second goes on without it. */
const LATE_FAULT = `\
fn main(at: i64, other: i64) -> (i64, i64) {
    let sum = loop sum = 0 for i in 0..100000 { sum + 60 / (at - i) };
    (sum, loop x = 1 for i in 0..other { x ^ (x + i) })
}
`;

function faultCycle(report) {
  return report.run.exception.cycle;
}

/** Holds the mouse down on an element until the replay has moved on by two cycles. */
async function clickAcrossCycles(report, selector, text) {
  await report.pointAt(selector, text);
  await report.page.mouse.down();
  await report.playOn();
  await report.page.mouse.up();
}

export default function () {
  it("replays the values that were sent", async () => {
    const report = await open(SUM_OF_RATIOS, `${RATIOS} --unmapped -O0`);
    assert.equal(await report.count("#fabric[hidden]"), 1);
    await report.click(".operator", "sqrt");
    assert.deepEqual(await report.firingsOfChoice(), ["sends 2.5"]);
    await report.click(".operator", "div.i64");
    assert.deepEqual(await report.firingsOfChoice(), ["sends 42", "sends 3", "sends 2"]);

    await report.stepToToken("ArrowLeft");
    assert.notEqual((await report.attributes("#graph .tokens", "d"))[0], "");
  });

  it("replays a resumed run from the cycle that is asked for", async () => {
    save("p.csa", example("collatz.csa"));
    csa("run p.csa limit=100 --extract-at 500");
    const report = await reportOn("resume p.csas --report-from 2000");
    assert.equal(await report.cycle(), 2000);
    await report.page.focus("#cycle");
    await report.press("End");
    assert.equal(await report.cycle(), 2999);
  });

  it("takes a click whose press and release are in different cycles of Play", async () => {
    const report = await open(example("collatz.csa"), "limit=100");
    await report.click("#play");
    await clickAcrossCycles(report, '.line[data-line="13"]');
    assert.equal(await report.text("#chosen"), "Operators of line 13");
    await clickAcrossCycles(report, "#details td", "shl.i64");
    assert.match(await report.text("#chosen"), /shl\.i64$/);
    await clickAcrossCycles(report, "#details table:last-child td");
    assert.match(await report.text("#chosen"), /pick$/);
    await clickAcrossCycles(report, ".operator", "shr.i64");
    assert.match(await report.text("#chosen"), /shr\.i64$/);
    await clickAcrossCycles(report, "#loops td:first-child", "line 12");
    assert.equal(await report.text("#chosen"), "Loop at line 12");
    await clickAcrossCycles(report, "#play");
    assert.equal(await report.text("#play"), "Play");
  });

  it("moves no row while it plays", async () => {
    const source = "fn main(n: i64) -> f64 { loop x = -1e-300 for i in 0..n { x * 1.7 } }";
    const report = await open(source, "n=500 -Os");
    await report.clickLine(1);
    await report.click("#play");
    const layouts = new Set();
    const texts = new Set();
    const boxes = (all) => JSON.stringify(all.map((cell) => cell.getBoundingClientRect()));
    const look = async () => {
      layouts.add(await report.evaluateOnAll("#details td", boxes));
      texts.add(await report.text("#details"));
      await report.settle();
    };
    await report.repeatUntil(() => texts.size >= 4, look);
    assert.equal(layouts.size, 1);
  });

  for (const [when, words] of [
    ["long after the start", "at=3000 other=0"],
    ["long before the other operators stop", "at=3000 other=20000"],
  ]) {
    it(`leads up to a fault that comes ${when}`, async () => {
      const report = await open(LATE_FAULT, `${words} -Os`, 3);
      assert.ok(faultCycle(report) > 3000);
      assert.equal(await report.cycle(), faultCycle(report));
      const lastFirings = (await report.firingsOfChoice()).slice(-4);
      assert.deepEqual(lastFirings, ["sends 20", "sends 30", "sends 60", "halts"]);
      await report.page.focus("#cycle");
      await report.press("Home");
      assert.equal(await report.cycle(), faultCycle(report) - 999);
    });
  }

  it("leads up to a fault that comes during configuration", async () => {
    const report = await open(LATE_FAULT, "at=0 other=0", 3);
    assert.equal(await report.cycle(), faultCycle(report));
    assert.deepEqual(await report.firingsOfChoice(), ["halts"]);
  });

  it("leads up to the fault that ended the run, and not to one that was serviced", async () => {
    const source = `fn main(n: i64) -> i64 {
      let sum = loop sum = 0 for i in 0..n { sum + 60 / (5 - i) };
      assert(sum == 1000000);
      sum
    }`;
    const report = await open(source, "n=4000 --on-exception supply=0", 3);
    assert.equal(report.run.supplied, 1);
    assert.equal(await report.cycle(), faultCycle(report));
    assert.deepEqual(await report.litLines(), [3]);
  });

  it("replays the cycles that are asked for, even after a fault", async () => {
    const report = await open(LATE_FAULT, "at=3000 other=0 --report-from 100", 3);
    assert.equal(await report.cycle(), 100);
  });

  it("opens on an exception's line even with nothing to replay", async () => {
    const report = await open(SUM_OF_RATIOS, "a=[1,2] b=[1,0] k=1 --report-from 1000000", 3);
    assert.match(await report.text("#ending"), /^Exception divide-by-zero/);
    assert.deepEqual(await report.litLines(), [3]);
    assert.equal(await report.count(".site.fault"), 1);
    assert.equal(await report.count("#play:disabled"), 1);
  });
}
