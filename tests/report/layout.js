// The drawings are whole, and nothing is wider than its pane.

import assert from "node:assert/strict";
import { it } from "node:test";

import { example, open, reportOn, save } from "./harness.js";
import { TILED_PRODUCT } from "./programs.js";

/** Returns the ids of the panes that scroll sideways, and `page` if the page does. */
function overflowing(report) {
  return report.evaluateOnAll("html, .scroll", (all) =>
    all.filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.id || "page"),
  );
}

async function checkEveryWidth(report) {
  for (const width of [1920, 1400, 1100, 920, 700, 500]) {
    await report.resize(width, 800);
    assert.deepEqual(await overflowing(report), [], `at ${width} pixels`);
  }
}

export default function () {
  it("draws every route unbroken, over as many tracks as it has hops", async () => {
    const report = await open(example("mandelbrot.csa"), "h=4 w=8");
    /* global channels, views, PITCH */
    const seen = await report.page.evaluate(() => {
      const isShort = ([x0, y0], [x1, y1]) => Math.hypot(x1 - x0, y1 - y0) < 1.5 * PITCH;
      const isRight = ({ points }, id) =>
        points.length === 4 + 2 * channels[id].hops &&
        points.slice(1).every((point, at) => isShort(points[at], point));
      const boxes = views[0].marks.map((mark) => mark.box);
      const covers = (a, b) =>
        a !== b && a.x <= b.x && b.x < a.x + a.width && Math.abs(a.y - b.y) < a.height;
      return {
        isLarge: channels.length > 100,
        routesAreRight: views[1].wires.every(isRight),
        boxesOverlap: boxes.some((a) => boxes.some((b) => covers(a, b))),
      };
    });
    assert.deepEqual(seen, { isLarge: true, routesAreRight: true, boxesOverlap: false });
  });

  it("fits all four tables in their panes", async () => {
    const report = await open(example("gemm.csa"), TILED_PRODUCT);
    await report.click(".line.used", "*");
    await checkEveryWidth(report);
    await report.click("#grid-pane button", "Wide");
    await checkEveryWidth(report);
  });

  it("fits long names and long values in their panes", async () => {
    const module = "a_module_whose_name_is_far_longer_than_any_column_of_any_table_on_the_page";
    save(
      `${module}.csa`,
      "pub fn f(n: i64) -> f64 { loop x = -1e-300 for i in 0..n { x / 1.7 } }\n",
    );
    save("p.csa", `use ${module}::f;\nfn main(n: i64) -> f64 { f(n) }`);
    const report = await reportOn("run p.csa n=9 -Os");
    await report.click(".operator", "div.f64");
    await report.stepToToken("ArrowRight");
    await checkEveryWidth(report);
  });
}
