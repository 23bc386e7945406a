// Runs all tests of the page in one browser, because starting one takes longer than most tests.

import { after, afterEach, before, beforeEach, describe } from "node:test";

import { endTest, startBrowser, startTest, stopBrowser } from "./harness.js";
import choosing from "./choosing.js";
import figures from "./figures.js";
import keyboard from "./keyboard.js";
import layout from "./layout.js";
import phases from "./phases.js";
import replay from "./replay.js";

describe(`the report page in ${process.env.BROWSER}`, () => {
  before(startBrowser);
  after(stopBrowser);
  beforeEach(startTest);
  afterEach(endTest);
  for (const addTests of [choosing, figures, keyboard, layout, phases, replay]) addTests();
});
