// All of the page can be used with no mouse.

import assert from "node:assert/strict";
import { it } from "node:test";

import { example, open } from "./harness.js";
import { RATIOS, SUM_OF_RATIOS, TILED_PRODUCT } from "./programs.js";

function focusedLabel(report) {
  return report.page.evaluate(() => document.activeElement.getAttribute("aria-label"));
}

async function viewBox(report, drawing) {
  const [text] = await report.attributes(drawing, "viewBox");
  const [x, y, width] = text.split(" ").map(Number);
  return { x, y, width };
}

export default function () {
  it("goes through every pane with a few presses of Tab, and shows the focus", async () => {
    const report = await open(example("gemm.csa"), TILED_PRODUCT);
    const stops = ["#modes button", ".line", "#values", "#graph-pane button", "#graph g"];
    stops.push("#grid g", "#network tr", "#play", "#cycle", "#loops tr", "#ranking tr");
    for (const stop of stops) {
      await report.tabTo(stop);
      const showsFocus = await report.page.$eval(":focus", (focused) => {
        const shape = focused.querySelector(":scope > rect");
        if (shape) return getComputedStyle(shape).strokeWidth === "4px";
        return getComputedStyle(focused).outlineStyle !== "none";
      });
      assert.ok(showsFocus, stop);
    }
  });

  it("chooses lines and rows by key", async () => {
    const report = await open(SUM_OF_RATIOS, RATIOS);
    await report.tabTo(".line");
    await report.press("End", "Enter");
    assert.deepEqual(await report.litLines(), [6]);
    await report.press("Home", "ArrowDown", "ArrowDown", " ");
    assert.deepEqual(await report.litLines(), [3]);
    await report.press("Escape");
    assert.deepEqual(await report.litLines(), []);

    await report.tabTo("#loops tr");
    await report.press("Enter");
    assert.equal(await report.text("#chosen"), "Loop at line 2");
    await report.tabTo("#ranking tr");
    await report.press("End", "ArrowUp", "Enter");
    const ranked = await report.texts("#ranking td:first-child");
    assert.equal(await report.text("#chosen"), ranked.at(-2));
    assert.ok(await report.isInSight("#ranking tr:focus", "#ranking"));
  });

  it("follows an operator's inputs without losing the focus", async () => {
    const report = await open(SUM_OF_RATIOS, "a=[1] b=[0] k=1", 3);
    await report.tabTo("#details table:last-child tr");
    await report.press("Enter");
    assert.match(await report.text("#chosen"), /load/);
    assert.ok(await report.hasFocus("#details tr"));
    await report.press("Escape");
    await report.tabTo("#ending", "Shift+Tab");
    await report.press("Enter");
    assert.deepEqual(await report.litLines(), [3]);
  });

  it("reaches every operator, loop and PE with the arrow keys", async () => {
    const report = await open(SUM_OF_RATIOS, `${RATIOS} -Os`);
    for (const drawing of ["#graph", "#grid"]) {
      const labels = await report.attributes(`${drawing} g[role=button]`, "aria-label");
      assert.ok(labels.length >= report.run.operators);
      await report.tabTo(`${drawing} g`);
      await report.press("+", "Home");
      const reached = [];
      while (reached.length < labels.length) {
        reached.push(await focusedLabel(report));
        assert.ok(await report.isInSight(":focus text", drawing), reached.at(-1));
        await report.press("ArrowRight");
      }
      assert.deepEqual(reached.sort(), labels.sort());
      await report.press("Enter");
      assert.equal(await report.text("#chosen"), await focusedLabel(report));

      const top = () => report.page.$eval(":focus rect", (shape) => shape.y.baseVal.value);
      const lowest = await top();
      await report.press("ArrowUp");
      const higher = await top();
      await report.press("ArrowDown");
      assert.ok(higher < lowest && (await top()) > higher);
    }
  });

  it("zooms, moves and fits a drawing by key", async () => {
    const report = await open(SUM_OF_RATIOS, RATIOS);
    await report.tabTo("#grid g");
    await report.press("0");
    const whole = await viewBox(report, "#grid");
    await report.press("+");
    const zoomed = await viewBox(report, "#grid");
    assert.ok(zoomed.width < whole.width);
    await report.press("Shift+ArrowRight", "Shift+ArrowDown");
    const moved = await viewBox(report, "#grid");
    assert.ok(moved.x > zoomed.x && moved.y > zoomed.y);
    await report.press("-");
    assert.ok((await viewBox(report, "#grid")).width > zoomed.width);
    await report.press("0");
    assert.deepEqual(await viewBox(report, "#grid"), whole);
  });

  it("changes the colour, plays and steps by key, and keeps the focus during Play", async () => {
    const report = await open(example("collatz.csa"), "limit=100");
    await report.tabTo("#modes button:last-child");
    await report.press("Enter");
    assert.equal(await report.text("[aria-pressed=true]"), "Blocked");
    await report.tabTo("#cycle");
    const first = await report.cycle();
    await report.press("ArrowRight", "ArrowRight");
    assert.equal(await report.cycle(), first + 2);

    await report.press("Shift+Tab", " ");
    await report.tabTo("#loops tr");
    await report.press("Enter");
    await report.tabTo("#details tr");
    await report.playOn();
    assert.ok(await report.hasFocus("#details tr"));
  });
}
