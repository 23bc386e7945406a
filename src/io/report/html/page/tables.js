// Fills the tables at the bottom of the page: the loops, the network and the chosen operators.

const MAX_OPERATOR_ROWS = 200;

/**
 * Fills `table`, and returns it. A heading that starts with `#` is that of a column of figures.
 * Each row has its `cells`, and the `title` and `members` of the choice that a click on it makes.
 */
function fillTable(table, headings, rows) {
  const attributes = (column) => ({ class: headings[column].startsWith("#") ? "figure" : "" });
  const headCell = (heading, column) => html("th", attributes(column), heading.replace("#", ""));
  const bodyCell = (cell, column) => html("td", attributes(column), cell);
  const bodyRow = ({ cells, title, members }) =>
    onClick(html("tr", {}, cells.map(bodyCell)), () => choose(title, members));
  const head = html("thead", {}, html("tr", {}, headings.map(headCell)));
  table.replaceChildren(head, html("tbody", {}, rows.map(bodyRow)));
  return table;
}

function hint(text) {
  return html("p", { class: "hint" }, text);
}

function showLoops() {
  if (data.profile.length === 0) {
    byId("loops").replaceWith(hint("The program has no loops."));
    return;
  }
  const depth = (loop) => (loops[loop].parent === null ? 0 : 1 + depth(loops[loop].parent));
  const rows = data.profile.map(({ copies, iterations, interval, limit }) => {
    const loop = copies[0];
    const indentedPlace = "   ".repeat(depth(loop)) + placeName(loops[loop].at);
    return {
      cells: [indentedPlace, formatCount(iterations), interval?.toFixed(2) ?? "", limit],
      title: loopTitle(loop),
      members: operatorsIn(copies),
    };
  });
  fillTable(byId("loops"), ["Loop", "#Iterations", "#Cycles each", "Limit"], rows);
}

function showNetwork({ name, tiles, packets, latency, queueing, busiest_links: links }) {
  const summary =
    `${name}. ${tiles.used} of ${tiles.present} tiles. ${formatCount(packets)} packets took ` +
    `${latency.toFixed(1)} cycles each, ${queueing.toFixed(1)} at the source.`;
  // The page does not know which links a channel uses, so every row chooses the same operators.
  const members = channels.filter((channel) => channel.packets).map(({ to }) => operators[to]);
  const rows = links.map(({ link, busy }) => ({
    cells: [link, formatPercent(busy)],
    title: "Fed by packets",
    members,
  }));
  byId("network").append(hint(summary), fillTable(html("table"), ["Link", "#Busy"], rows));
  byId("network-pane").hidden = false;
}

function showChosenOperators() {
  const { title, members } = choice;
  byId("chosen").textContent = members.length > 0 ? title : "Operators";
  if (members.length === 0) {
    const text =
      "Choose a line, a loop, an operator or a PE to light it everywhere. " +
      "Drag to move, and scroll to zoom.";
    byId("details").replaceChildren(hint(text));
    return;
  }
  const busiestFirst = [...members].sort((a, b) => b.firings - a.firings);
  const parts = [operatorsTable(busiestFirst.slice(0, MAX_OPERATOR_ROWS))];
  const leftOut = members.length - MAX_OPERATOR_ROWS;
  if (leftOut > 0) parts.push(hint(`${formatCount(leftOut)} more fire no more often.`));
  if (members.length === 1) {
    const { inputs, constants } = members[0];
    if (inputs.length > 0) parts.push(inputsTable(inputs));
    parts.push(hint(constants.join("; ")));
  }
  byId("details").replaceChildren(...parts);
}

function operatorsTable(shown) {
  const rows = shown.map((operator) => ({
    cells: [
      operatorName(operator),
      siteName(operator.seat),
      formatCount(operator.firings),
      formatShare(operator.starved),
      formatShare(operator.blocked),
      describeFiring(operator),
    ],
    title: operatorName(operator),
    members: [operator],
  }));
  const headings = ["Operator", "Site", "#Firings", "#Starved", "#Blocked", "In this cycle"];
  return fillTable(html("table"), headings, rows);
}

function siteName(seat) {
  if (seat === null) return "";
  return seat.port === null ? `${seat.row}, ${seat.column}` : `port ${seat.port}`;
}

/** A click on an input's row chooses its producer. */
function inputsTable(inputs) {
  const rows = inputs.map(({ input, from, output, hops, stages, room: capacity, packets }) => {
    const producer = operators[from];
    const title = operatorName(producer);
    return {
      cells: [input, `${title}, ${output}`, packets ? "packets" : hops, stages, capacity],
      title,
      members: [producer],
    };
  });
  return fillTable(html("table"), ["Input", "From", "#Hops", "#Stages", "#Room"], rows);
}
