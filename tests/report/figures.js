// The page shows the right values and counts.

import assert from "node:assert/strict";
import { it } from "node:test";

import { csa, example, figure, open, reportOn, save } from "./harness.js";
import { INTEGRAL, RATIOS, SUM_OF_RATIOS } from "./programs.js";

/** A short loop, and then a long one in which the addition of line 5 waits for a division. */
const TWO_PHASES = `\
fn main(short: i64, long: i64) -> i64 {
    let seed = loop x = 1 for i in 0..short { x ^ (x + i) };
    loop y = seed for i in 0..long {
        let quotient = 1000000 / (y | 1);
        quotient + i
    }
}
`;

/** Returns the constants and the different values sent of each operator of a name. */
async function valuesOf(report, name) {
  const constants = [];
  const sent = new Set();
  for (const title of await report.texts(".operator title")) {
    if (!title.endsWith(` ${name}`)) continue;
    await report.click("#ranking td", title);
    constants.push(...(await report.texts("#details .hint")));
    for (const text of await report.firingsOfChoice()) sent.add(text.replace("sends ", ""));
  }
  return { constants: constants.join("; "), sent: [...sent].sort() };
}

export default function () {
  it("shows the weights of Simpson's rule as floats", async () => {
    const report = await open(example("integrate.csa"), INTEGRAL);
    const { constants, sent } = await valuesOf(report, "select");
    assert.deepEqual(sent, ["1.0", "2.0", "4.0"]);
    assert.match(constants, /if_false = 2\.0; if_true = 4\.0/);
    assert.match(constants, /if_true = 1\.0/);
  });

  it("shows constants in the type of the store or the result that they reach", async () => {
    const source = `use std::math::INF;
    fn main(a: [i64; n], out: mut [f32; n], c: bool) -> f64 {
      for i in 0..n { out[i] = if a[i] > 0 { 0.25 } else { -INF as f32 }; }
      if c { 1.5 } else { 1e300 }
    }`;
    const report = await open(source, "a=[1,0] c=true -Os");
    const { constants, sent } = await valuesOf(report, "select");
    assert.deepEqual(sent, ["-inf", "0.25", "1.5"]);
    assert.match(constants, /if_false = -inf; if_true = 0\.25/);
    assert.match(constants, /if_false = 1e300; if_true = 1\.5/);
  });

  it("shows constants that pass through branches and loops", async () => {
    const source = `fn main(n: i64) -> f64 {
      loop x = 0.5 for i in 0..n { if i & 1 == 0 { 2.5 } else { x } }
    }`;
    const report = await open(source, "n=2 -O0");
    assert.deepEqual((await valuesOf(report, "pick")).sent, ["2.5"]);
    assert.deepEqual((await valuesOf(report, "carry")).sent, ["0.5", "2.5"]);
  });

  it("does not count an operator as starved before its work starts or after it ends", async () => {
    const report = await open(TWO_PHASES, "short=3 long=300 -Os");
    await report.click("#modes button", "Starved");
    const starvedOn = async (line) => {
      await report.clickLine(line);
      return (await report.rows("#details tbody tr")).map((cells) => figure(cells[3]));
    };
    assert.ok(Math.max(...(await starvedOn(2))) < 2, "the short loop has finished");
    assert.ok(Math.max(...(await starvedOn(5))) > 80, "the addition waits for the division");
    assert.equal(Math.max(...(await starvedOn(1))), 0, "the result has no work until the end");
  });

  it("ranks all operators by the chosen colour", async () => {
    const report = await open(TWO_PHASES, "short=3 long=300 -Os");
    for (const [name, column] of [
      ["Starved", 3],
      ["Blocked", 4],
    ]) {
      await report.click("#modes button", name);
      assert.equal(await report.text("#ranking-title"), `Ranked by ${name}`);
      const rows = await report.rows("#ranking tbody tr");
      assert.equal(rows.length, await report.count(".operator"));
      const shares = rows.map((cells) => figure(cells[2]));
      assert.deepEqual(
        shares,
        [...shares].sort((a, b) => b - a),
      );
      assert.ok(shares[0] > 80);

      await report.click("#ranking tbody tr");
      assert.deepEqual(await report.texts(".operator.lit title"), [rows[0][0]]);
      assert.equal((await report.rows("#details tbody tr"))[0][column], rows[0][2]);
    }
    await report.click("#modes button", "Use");
    assert.equal((await report.rows("#ranking tbody tr")).at(-1)[1], "line 1");
  });

  it("shows the arguments and the result", async () => {
    const report = await open(SUM_OF_RATIOS, RATIOS);
    assert.equal(await report.text("#arguments"), "a = [84, 9, 8]\nb = [2, 3, 4]\nk = 6.25");
    assert.equal(await report.text("#results"), "result = (47, 2.5)");
    assert.ok(await report.isInSight("#values pre", "#values"));
  });

  it("shows a mut array before and after, and only the ends of a long one", async () => {
    const source = "fn main(a: mut [i32; n], b: [u8]) { for i in 0..n { a[i] = 2 * a[i]; } }";
    const report = await open(source, "a=[1,2] b=zeros:1000000");
    const long = "b = [0, 0, 0, ..., 0, 0, 0]  (1000000 of u8)";
    assert.equal(await report.text("#arguments"), `a = [1, 2]\n${long}`);
    assert.equal(await report.text("#results"), "a = [2, 4]");
  });

  it("starts a line for each row of a matrix, and for nothing else", async () => {
    const report = await open("fn main(m: [f64; _, _]) {}", "m=zeros:2x30");
    const row = `[${Array(30).fill("0.0").join(", ")}]`;
    assert.equal(await report.text("#arguments"), `m = [${row},\n     ${row}]`);
    assert.equal(await report.text("#results"), "none");
  });

  it("shows the arguments of a run that failed, and those of a snapshot", async () => {
    const report = await open(SUM_OF_RATIOS, "a=[1] b=[0] k=1", 3);
    assert.equal(await report.text("#arguments"), "a = [1]\nb = [0]\nk = 1.0");
    assert.equal(await report.text("#results"), "none: the run did not finish");
    csa(`run p.csa ${RATIOS} --extract-at 20`);
    await reportOn("resume p.csas");
    assert.deepEqual(await report.texts("#values h3"), ["Result", "Arguments in cycle 20"]);
    assert.equal(await report.text("#results"), "result = (47, 2.5)");
  });

  it("says which node of a cluster it shows", async () => {
    const source = `use std::cluster::rank;
      fn main(k: i64) -> i64 { 60 / (k - rank()) }`;
    const report = await open(source, "k=5 --nodes 4");
    assert.equal((await report.facts()).Showing, "node 0 of 4");
    assert.equal(figure((await report.facts())["Firings, all nodes"]), report.run.firings);
    assert.equal(await report.text("#results"), "result = 12");

    await open(source, "k=2 --nodes 4", 3);
    assert.match(await report.text("#ending"), /on node 2: .*those of node 0/s);
    assert.ok(!(await report.firingsOfChoice()).includes("halts"));

    await open(source, "k=5");
    assert.equal((await report.facts()).Showing, undefined);
  });

  it("opens on the operators that wait in a deadlock", async () => {
    const lines = ["hen = add.i64(egg, 1)", "egg = add.i64(hen, 1)", "out = result.0(egg)"];
    save("p.dfg", `version 1\nfn main() -> i64\n${lines.join("\n")}\n`);
    const report = await reportOn("run p.dfg", 4);
    assert.match(await report.text("#ending"), /^Deadlock[^`]*$/);
    assert.ok((await report.texts("#ending code")).includes("add.i64"));
    assert.deepEqual(await report.litLines(), [3, 4, 5]);
  });

  it("shows a limit's backticks as code", async () => {
    const source = "fn main(n: i64) -> i64 { loop x = 1 for i in 0..n { (x ^ i) & (x | 77) } }";
    const report = await open(source, "n=50 -Os --profile");
    const [{ limit }] = report.run.profile.loops;
    assert.match(limit, /`/);
    assert.equal(await report.text("#loops td:last-child"), limit.replaceAll("`", ""));
    assert.equal(await report.text("#loops code"), limit.split("`")[1]);
  });

  it("keeps the user's text as text", { skip: process.platform === "win32" }, async () => {
    const name = "a</script><!--\"b'&amp;\\N{{data}}.csa";
    const comment = '// </script><!-- <script> "one" `two` &lt; <b>three</b> {{script}} \\';
    const check = 'assert(k > 0, "`<i>k</i>` is <i>low</i> `");';
    save(name, `${comment}\nfn main(k: i64) { ${check} }`);
    const report = await reportOn(`run ${name} k=0`, 3);
    assert.equal(await report.text("#source h3"), name);
    assert.equal(await report.text(".line code"), comment);
    assert.match(await report.text("#ending"), /<i>k<\/i> is <i>low<\/i> `$/);
    assert.equal(await report.count("#source b, #ending i"), 0);
  });
}
