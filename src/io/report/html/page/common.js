// The run's data, and helpers that format numbers and build elements.
//
// The user's text only ever becomes a text node, so it cannot add markup to the page.

/** @type {ReportData} */
const data = JSON.parse(byId("data").textContent);

// The panes show one phase at a time. `loadPhase` sets these for it.
let phaseNumber = 0;
let phase = data.phases[phaseNumber];
/** @type {Operator[]} */
let operators = [];
/** @type {Channel[]} */
let channels = [];
let loops = phase.loops;
/** It is aborted when another phase is shown, which ends all that was set up for this one. */
let whileShown = new AbortController();

/** The classes of site, in the order of `Class::ALL`. */
const CLASSES = [
  { name: "control", colour: "#d5dae3" },
  { name: "integer", colour: "#a9cdf5" },
  { name: "multiplier", colour: "#cdb8f0" },
  { name: "float", colour: "#a8dfb4" },
  { name: "storage", colour: "#f7dd8f" },
  { name: "port", colour: "#f8bf9c" },
];

/** @param {number} number */
function loadPhase(number) {
  whileShown.abort();
  whileShown = new AbortController();
  phaseNumber = number;
  phase = data.phases[number];
  operators = toRecords(phase.operators);
  channels = toRecords(phase.channels);
  loops = phase.loops;
  // Each operator and channel gets its number as `id`, and each operator its lists of channels.
  for (const [id, operator] of operators.entries()) {
    Object.assign(operator, { id, inputs: [], outputs: [] });
  }
  for (const [id, channel] of channels.entries()) {
    channel.id = id;
    operators[channel.from].outputs.push(channel);
    operators[channel.to].inputs.push(channel);
  }
}

/**
 * Has `action` called when another phase is shown.
 * @param {() => void} action
 */
function onLeavingPhase(action) {
  whileShown.signal.addEventListener("abort", action);
}

/**
 * @template T
 * @param {Columns<T>} columns
 * @returns {T[]}
 */
function toRecords(columns) {
  const fields = /** @type {[string, unknown[]][]} */ (Object.entries(columns));
  const length = fields[0]?.[1].length ?? 0;
  return Array.from({ length }, (_, index) => {
    const entries = fields.map(([key, values]) => [key, values[index]]);
    return /** @type {T} */ (Object.fromEntries(entries));
  });
}

/**
 * Returns the operators that are in any of the loops `copies`, at any depth.
 * @param {number[]} copies
 */
function operatorsIn(copies) {
  /** @type {(loop: number | null) => boolean} */
  const isInside = (loop) =>
    loop !== null && (copies.includes(loop) || isInside(loops[loop].parent));
  return operators.filter((operator) => isInside(operator.loop));
}

/** @param {Operator} operator */
function operatorName(operator) {
  return `n${operator.id} ${operator.name}`;
}

/**
 * Names a line of the source. File 0 is the main file, and its name is left out.
 * @param {Place} place
 */
function placeName({ file, line }) {
  if (file === 0) return `line ${line}`;
  const baseName = data.files[file].name.split(/[\\/]/).pop();
  return `${baseName}:${line}`;
}

/** @param {number} loop */
function loopTitle(loop) {
  return `Loop at ${placeName(loops[loop].at)}`;
}

const formatCount = new Intl.NumberFormat("en-US").format;

/** @param {number} fraction */
function formatPercent(fraction) {
  const decimals = fraction > 0 && fraction < 0.1 ? 1 : 0;
  return `${(100 * fraction).toFixed(decimals)}%`;
}

/**
 * Formats some cycles as a share of all that were observed of the phase.
 * @param {number} cycles
 */
function formatShare(cycles) {
  return formatPercent(Math.min(1, cycles / Math.max(1, phase.cycles)));
}

/**
 * Returns the pieces of a message, with what stands between backticks as code.
 * @param {string} message
 * @returns {(HTMLElement | string)[]}
 */
function withCode(message) {
  // The pattern has one group, so `split` puts the matches at the odd positions.
  const pieces = message.split(/`([^`\n]+)`/);
  return pieces.map((piece, position) => (position % 2 === 0 ? piece : html("code", {}, piece)));
}

// These take a list, because spreading a long one into `Math.max` overflows the stack.
/** @param {number[]} numbers */
const largest = (numbers, atLeast = 0) => numbers.reduce((a, b) => Math.max(a, b), atLeast);
/** @param {number[]} numbers */
const smallest = (numbers) => numbers.reduce((a, b) => Math.min(a, b), Infinity);
/** @param {number[]} numbers */
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Makes an HTML element. Each child is an element, a text, or a list of those.
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {...(Child | Child[])} children
 */
function html(tag, attributes = {}, ...children) {
  return fillElement(document.createElement(tag), attributes, children);
}

/**
 * Makes an SVG element. The namespace is read from the page, so that the page holds no URL.
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {...(Child | Child[])} children
 */
function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS(byId("graph").namespaceURI, tag);
  return fillElement(/** @type {SVGElement} */ (element), attributes, children);
}

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function fillElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  for (const child of children.flat()) element.append(child instanceof Node ? child : `${child}`);
  return element;
}

/**
 * Makes a click on `element` call `action` and reach nothing behind it. Returns the element.
 * @template {Element} T
 * @param {T} element
 * @param {() => void} action
 */
function onClick(element, action) {
  element.addEventListener("click", (event) => {
    event.stopPropagation();
    action();
  });
  return element;
}
