// The page shows one phase at a time, and has several ways to choose which.

import assert from "node:assert/strict";
import { it } from "node:test";

import { example, figure, open, reportOn, save } from "./harness.js";
import { RATIOS, SUM_OF_RATIOS } from "./programs.js";

function openRounds(words, exitCode = 0) {
  save("p.dfg", example("rounds.dfg"));
  return reportOn(`run p.dfg ${words}`, exitCode);
}

function shownPhase(report) {
  return report.page.$eval("#phase", (menu) => Number(menu.value));
}

/** Returns a program that goes round `count` phases for ever. */
function ringOfPhases(count) {
  const phase = (_, number) => `phase ${number}\ngo = next([@${(number + 1) % count}])`;
  return ["version 2", "fn main()", ...Array.from({ length: count }, phase)].join("\n");
}

export default function () {
  it("has no bar of phases for a program of one", async () => {
    const report = await open(SUM_OF_RATIOS, RATIOS);
    assert.equal(await report.count("#phases[hidden]"), 1);
  });

  it("opens on the longest phase, and draws each one that is chosen", async () => {
    const report = await openRounds("rounds=3 n=200 d=1");
    const facts = await report.facts();
    assert.deepEqual([facts.Phases, facts.Operators], ["5", "14"]);
    assert.equal(await shownPhase(report), 1);
    assert.match(await report.text("#phase-figures"), /^5 operator\(s\), 3 run\(s\)/);
    await report.click("#modes button", "Use");

    for (const operators of [5, 1, 2, 1, 5]) {
      await report.click("#next-phase");
      assert.equal(await report.count("#graph .operator"), operators);
      assert.equal(await report.count("#grid .site"), operators);
    }
    assert.deepEqual(await report.texts('#modes [aria-pressed="true"]'), ["Use"]);
    await report.page.select("#phase", "3");
    assert.match(await report.text("#now"), /this phase did not run$/);
  });

  it("replays the first turn of each phase", async () => {
    const report = await openRounds("rounds=3 n=4 d=2");
    await report.page.select("#phase", "1");
    await report.click(".operator", "mul.i64");
    const sends = (values) => values.map((value) => `sends ${value}`);
    assert.deepEqual(await report.firingsOfChoice(), sends([0, 1, 4, 9]));
    await report.page.select("#phase", "4");
    await report.click(".operator", "div.i64");
    assert.deepEqual(await report.firingsOfChoice(), sends([21]));
  });

  it("goes to the phase of a line, of a loop and of a part of the timeline", async () => {
    const report = await openRounds("rounds=1 n=300 d=1");
    await report.clickLine(27);
    assert.equal(await shownPhase(report), 4);
    assert.deepEqual(await report.litLines(), [27]);

    await report.click("#loops tbody tr");
    assert.equal(await shownPhase(report), 1);
    assert.deepEqual(await report.litLines(), [10, 11, 12]);
    assert.ok(await report.hasFocus("#loops tr"));

    await report.click('#turns [data-phase="4"]');
    assert.equal(await shownPhase(report), 4);
    assert.deepEqual(await report.attributes("#turns .lit", "data-phase"), ["4"]);
  });

  it("opens on the phase of an exception, and blames no operator of another", async () => {
    const report = await openRounds("rounds=2 n=300 d=0", 3);
    assert.equal(await shownPhase(report), 4);
    assert.deepEqual(await report.litLines(), [27]);
    assert.equal(await report.cycle(), report.run.exception.cycle);
    await report.click("#next-phase");
    assert.equal(await report.count(".operator.fault"), 0);
    await report.click("#ending");
    assert.equal(await report.count(".operator.fault.lit"), 1);
  });

  it("stays small with many phases and many changes", async () => {
    save("p.dfg", ringOfPhases(200));
    const report = await reportOn("run p.dfg --unmapped --max-cycles 1000000", 4);
    assert.equal(await report.count("#phase option"), 200);
    await report.page.select("#phase", "199");
    const runs = (await report.text("#phase-figures")).split(", ")[1];
    assert.equal(figure(runs), report.run.phases[199].runs);
    assert.ok((await report.page.$eval("#data", (data) => data.textContent.length)) < 2e6);
  });
}
