// Fills the Operators pane: the counts of the chosen operators, and what they do in the replay.

const MAX_OPERATOR_ROWS = 200;
const INSTRUCTIONS = [
  "Choose a line, a loop, an operator or a PE to light it everywhere. " +
    "Drag to move, and scroll to zoom.",
  "`Tab` goes from pane to pane, and the arrow keys move within one. `Enter` chooses, and " +
    "`Escape` clears the choice. In a drawing, `+` and `-` zoom, `0` fits, and `Shift` with an " +
    "arrow key moves the view.",
];

/**
 * The text of the column "In this cycle" for each operator that is listed.
 * @type {Map<Operator, Text>}
 */
const firingTexts = new Map();

function showChosenOperators() {
  const pane = byId("details");
  const hadFocus = pane.contains(document.activeElement);
  firingTexts.clear();
  byId("chosen").textContent = choice.members.length > 0 ? choice.title : "Operators";
  pane.replaceChildren(...describeChoice(pane));
  pane.scrollTop = 0;
  showFirings();
  // The row that had the focus is gone, and the keyboard must not lose its place.
  if (hadFocus) (pane.querySelector("tbody")?.rows[0] ?? pane).focus();
}

/**
 * Changes only text. If the replay replaced a row between the press and the release of the mouse,
 * the browser would report no click.
 */
function showFirings() {
  for (const [operator, text] of firingTexts) text.data = describeFiring(operator);
}

/** @param {HTMLElement} pane */
function describeChoice(pane) {
  const { members } = choice;
  if (members.length === 0) return INSTRUCTIONS.map(hint);
  const busiestFirst = [...members].sort((a, b) => b.firings - a.firings);
  const ranked = mode.heat ? rankByMode(members) : busiestFirst;
  const parts = [operatorsTable(pane, ranked.slice(0, MAX_OPERATOR_ROWS))];
  const leftOut = members.length - MAX_OPERATOR_ROWS;
  if (leftOut > 0) parts.push(hint(`${formatCount(leftOut)} more are lit in the ranking.`));
  if (members.length === 1) {
    const { inputs, constants } = members[0];
    if (constants.length > 0) parts.push(hint(constants.join("; ")));
    if (inputs.length > 0) parts.push(inputsTable(pane, inputs));
  }
  return parts;
}

/**
 * @param {HTMLElement} pane
 * @param {Operator[]} shown
 */
function operatorsTable(pane, shown) {
  const rows = shown.map((operator) => {
    const firingText = new Text();
    firingTexts.set(operator, firingText);
    return {
      cells: [
        operatorName(operator),
        siteName(operator.seat),
        formatCount(operator.firings),
        formatShare(operator.starved),
        formatShare(operator.blocked),
        firingText,
      ],
      choice: choiceOf(operator),
    };
  });
  const headings = ["Operator", "#Site", "#Firings", "#Starved", "#Blocked", "In this cycle"];
  const { table } = makeTable(pane, headings, rows);
  table.id = "counts";
  return table;
}

/** @param {Seat | null} seat */
function siteName(seat) {
  if (seat === null) return "";
  return seat.port === null ? `${seat.row}, ${seat.column}` : `port ${seat.port}`;
}

/**
 * An input's row chooses its producer.
 * @param {HTMLElement} pane
 * @param {Channel[]} inputs
 */
function inputsTable(pane, inputs) {
  const rows = inputs.map(({ input, from, output, hops, stages, room: capacity, packets }) => {
    const producer = operators[from];
    const source = `${operatorName(producer)}, ${output}`;
    return {
      cells: [input, source, packets ? "packets" : hops, stages, capacity],
      choice: choiceOf(producer),
    };
  });
  return makeTable(pane, ["Input", "From", "#Hops", "#Stages", "#Room"], rows).table;
}
