// Runs `csa`, opens its report in a browser, and uses the page with real mouse and keyboard events.
//
// `tests/report.rs` sets CSA to the binary, BROWSER to `chrome` or `firefox`, and BROWSER_PATH.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";

import puppeteer from "puppeteer-core";

/** Neither browser may reach the network. */
const LAUNCH_OPTIONS = {
  chrome: {
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
      "--host-resolver-rules=MAP * ~NOTFOUND",
      // Chromium will not start as root with its sandbox.
      ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
    ],
    ignoreDefaultArgs: ["--hide-scrollbars"],
  },
  firefox: { extraPrefsFirefox: { "network.dns.disabled": true } },
};

let browser;
let folder;
let report;

export async function startBrowser() {
  const { BROWSER, BROWSER_PATH } = process.env;
  const options = { browser: BROWSER, executablePath: BROWSER_PATH, timeout: 120_000 };
  browser = await puppeteer.launch({ ...options, ...LAUNCH_OPTIONS[BROWSER] });
  report = new Report(await browser.newPage());
}

export async function stopBrowser() {
  await browser.close();
}

/** Gives the test a folder of its own. */
export function startTest() {
  folder = fs.mkdtempSync(path.join(os.tmpdir(), "csa-report-"));
}

/** Fails the test if a script of the page has thrown. */
export function endTest() {
  fs.rmSync(folder, { recursive: true });
  assert.deepEqual(report.errors.splice(0), []);
}

export function example(name) {
  return fs.readFileSync(new URL(`../../examples/${name}`, import.meta.url), "utf8");
}

export function save(name, text) {
  fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
  fs.writeFileSync(path.join(folder, name), text);
}

/** Runs `csa` in the test's folder, and returns what it printed. */
export function csa(words, exitCode = 0) {
  const ran = spawnSync(process.env.CSA, words.trim().split(/ +/), { cwd: folder });
  assert.equal(ran.status, exitCode, `csa ${words}: ${ran.stdout}${ran.stderr}`);
  return ran.stdout.toString();
}

/** Runs a command with `--report`, and opens the page. `report.run` is what `--json` printed. */
export async function reportOn(words, exitCode = 0) {
  report.run = JSON.parse(csa(`${words} --report r.html --json`, exitCode));
  await report.page.setViewport({ width: 1400, height: 900 });
  await report.page.goto(pathToFileURL(path.join(folder, "r.html")).href);
  await report.settle();
  return report;
}

/** Saves a program as `p.csa`, runs it, and opens the page. */
export function open(source, words, exitCode = 0) {
  save("p.csa", source);
  return reportOn(`run p.csa ${words}`, exitCode);
}

/** Reads a figure such as `1,200` or `4.5%`. */
export function figure(text) {
  return parseFloat(text.replaceAll(",", ""));
}

class Report {
  constructor(page) {
    this.page = page;
    this.errors = [];
    page.on("pageerror", (error) => this.errors.push(error.message));
  }

  /** Waits until the page has been laid out, and has heard of any change of size. */
  settle() {
    const twoFrames = (done) => requestAnimationFrame(() => requestAnimationFrame(done));
    return this.page.evaluate(`new Promise(${twoFrames})`);
  }

  async resize(width, height) {
    await this.page.setViewport({ width, height });
    await this.settle();
  }

  /** Calls `read` in the page with a list of the elements of `selector`, and with `argument`. */
  evaluateOnAll(selector, read, argument) {
    // Puppeteer's `$$eval` does the same, but with a round trip for each element.
    const elements = `[...document.querySelectorAll(${JSON.stringify(selector)})]`;
    return this.page.evaluate(`(${read})(${elements}, ${JSON.stringify(argument)})`);
  }

  texts(selector) {
    return this.evaluateOnAll(selector, (all) => all.map((element) => element.textContent));
  }

  async text(selector) {
    const [first] = await this.texts(selector);
    return first;
  }

  async count(selector) {
    return (await this.texts(selector)).length;
  }

  attributes(selector, name) {
    const read = (all, name) => all.map((element) => element.getAttribute(name));
    return this.evaluateOnAll(selector, read, name);
  }

  /** Returns the texts of the cells of each row. */
  rows(selector) {
    const read = (rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent));
    return this.evaluateOnAll(selector, read);
  }

  async litLines() {
    return (await this.attributes(".line.lit", "data-line")).map(Number);
  }

  /** Returns the header's figures by their names. */
  async facts() {
    const values = await this.texts("#facts dd");
    return Object.fromEntries(
      (await this.texts("#facts dt")).map((name, at) => [name, values[at]]),
    );
  }

  /** Returns the cycle that the replay shows. */
  async cycle() {
    return figure((await this.text("#now")).replace("cycle ", ""));
  }

  /** Moves the mouse to the first element of `selector` whose text holds `text`. */
  async pointAt(selector, text = "") {
    const locate = (all, text) => {
      const element = all.find((candidate) => candidate.textContent.includes(text));
      element.scrollIntoView({ block: "center" });
      const { left, top, width, height } = element.getBoundingClientRect();
      return [left + width / 2, top + height / 2].map(Math.round);
    };
    await this.page.mouse.move(...(await this.evaluateOnAll(selector, locate, text)));
  }

  async click(selector, text = "") {
    await this.pointAt(selector, text);
    await this.page.mouse.down();
    await this.page.mouse.up();
    await this.settle();
  }

  clickLine(number) {
    return this.click(`.line[data-line="${number}"]`);
  }

  /** Presses each key in turn. A key may be a chord such as `Shift+Tab`. */
  async press(...keys) {
    for (const chord of keys) {
      const isShifted = chord.startsWith("Shift+");
      if (isShifted) await this.page.keyboard.down("Shift");
      await this.page.keyboard.press(chord.replace("Shift+", ""));
      if (isShifted) await this.page.keyboard.up("Shift");
    }
  }

  /** Calls `step` until `isDone` returns true. It gives up in the end, so that no test hangs. */
  async repeatUntil(isDone, step) {
    for (let steps = 0; !(await isDone()); steps++) {
      assert.ok(steps < 1000, `it never happens that ${isDone}`);
      await step();
    }
  }

  /** Waits until Play has moved on by two cycles. */
  async playOn() {
    const start = await this.cycle();
    await this.repeatUntil(
      async () => (await this.cycle()) >= start + 2,
      () => this.settle(),
    );
  }

  /** Steps the replay with an arrow key until a chosen operator sends a token. */
  async stepToToken(key) {
    await this.page.focus("#cycle");
    const sends = async () => (await this.text("#details")).includes("sends");
    await this.repeatUntil(sends, () => this.press(key));
  }

  hasFocus(selector) {
    return this.page.evaluate((selector) => document.activeElement.matches(selector), selector);
  }

  /** Presses Tab until an element of `selector` has the focus. */
  async tabTo(selector, key = "Tab") {
    for (let presses = 0; !(await this.hasFocus(selector)); presses++) {
      assert.ok(presses < 30, `Tab does not reach ${selector}`);
      await this.press(key);
    }
  }

  /** Whether `selector` matches something, and all that it matches shows inside `pane`. */
  isInSight(selector, pane) {
    const check = (all, pane) => {
      const outer = document.querySelector(pane).getBoundingClientRect();
      const isInside = ({ left, right, top, bottom, width }) =>
        width > 0 &&
        left >= outer.left - 1 &&
        right <= outer.right + 1 &&
        top >= outer.top - 1 &&
        bottom <= outer.bottom + 1;
      return all.length > 0 && all.every((element) => isInside(element.getBoundingClientRect()));
    };
    return this.evaluateOnAll(selector, check, pane);
  }

  /** Moves the slider over all its cycles, and returns what the first chosen operator did. */
  firingsOfChoice() {
    return this.page.$eval("#cycle", (slider) => {
      const texts = [];
      for (let cycle = 0; cycle <= slider.max; cycle++) {
        slider.value = cycle;
        slider.dispatchEvent(new Event("input"));
        texts.push(document.querySelectorAll("#details td")[5].textContent);
      }
      return texts.filter(Boolean);
    });
  }
}
