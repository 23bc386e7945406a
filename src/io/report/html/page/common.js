// The run's data, and helpers that build elements. The user's text only ever becomes a text node.

const data = JSON.parse(document.getElementById("data").textContent);
const { operators, channels, loops } = data;
const byId = (id) => document.getElementById(id);
const count = new Intl.NumberFormat("en-US").format;
const share = (cycles) => Math.min(1, cycles / Math.max(1, data.observed));
const percent = (fraction) => `${(100 * fraction).toFixed(fraction > 0 && fraction < 0.1 ? 1 : 0)}%`;
const largest = (numbers, least = 0) => numbers.reduce((a, b) => Math.max(a, b), least);

const CLASSES = [
  ["control", "#d5dae3"], ["integer", "#a9cdf5"], ["multiplier", "#cdb8f0"],
  ["float", "#a8dfb4"], ["storage", "#f7dd8f"], ["port", "#f8bf9c"],
].map(([name, colour]) => ({ name, colour }));

operators.forEach((operator, id) => Object.assign(operator, { id, inputs: [], outputs: [] }));
for (const [id, channel] of channels.entries()) {
  channel.id = id;
  operators[channel.from].outputs.push(channel);
  operators[channel.to].inputs.push(channel);
}

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat()) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS(byId("graph").namespaceURI, tag), attributes, children);

function onClick(element, action) {
  element.addEventListener("click", (event) => {
    event.stopPropagation();
    action();
  });
  return element;
}

/** Each row has `cells`, and the operators that a click on it chooses. A heading that starts with # is of figures. */
function fillTable(table, headings, rows) {
  const kind = (column) => ({ class: headings[column].startsWith("#") ? "figure" : "" });
  const head = headings.map((heading, column) => html("th", kind(column), heading.replace("#", "")));
  const row = ({ cells, title, members }) =>
    onClick(html("tr", {}, cells.map((cell, column) => html("td", kind(column), cell))), () => choose(title, members));
  table.replaceChildren(html("thead", {}, html("tr", {}, head)), html("tbody", {}, rows.map(row)));
  return table;
}

const nameOf = (operator) => `n${operator.id} ${operator.name}`;
const placeOf = (at) => (at.file ? `${data.files[at.file].name.split(/[\\/]/).pop()}:${at.line}` : `line ${at.line}`);
const loopTitle = (loop) => `Loop at ${placeOf(loops[loop].at)}`;

function operatorsIn(copies) {
  const isInside = (inner) => inner !== null && (copies.includes(inner) || isInside(loops[inner].parent));
  return operators.filter((operator) => isInside(operator.loop));
}

const polyline = (points) => `M${points.map(([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L")}`;
const disc = ([x, y], r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

/** The rectangle round some boxes. */
function around(boxes, margin) {
  const x = -largest(boxes.map((box) => -box.x), -Infinity) - margin;
  const y = -largest(boxes.map((box) => -box.y), -Infinity) - margin;
  const width = largest(boxes.map((box) => box.x + box.width - x)) + margin;
  return { x, y, width, height: largest(boxes.map((box) => box.y + box.height - y)) + margin };
}
