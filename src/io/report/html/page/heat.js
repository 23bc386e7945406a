// Colours operators, PEs and lines: by class, or as a heat map of how they spent their cycles.

/** A mode with a `key` is a heat map of that count of each operator. */
const MODES = [
  { name: "Class" },
  { name: "Use", key: "firings", hue: 20, caption: "of cycles firing" },
  { name: "Starved", key: "starved", hue: 265, caption: "of cycles waiting for a token" },
  { name: "Blocked", key: "blocked", hue: 350, caption: "of cycles waiting for room" },
];

/** Adds a button for each mode, and paints the first. */
function setUpColourModes(views, lineMarks) {
  const buttons = MODES.map((mode) => onClick(html("button", {}, mode.name), () => paint(mode)));

  function paint(mode) {
    const isHeatMap = mode.key !== undefined;
    for (const [index, button] of buttons.entries()) {
      button.setAttribute("aria-pressed", MODES[index] === mode);
    }
    document.body.classList.toggle("heat", isHeatMap);
    const { colourOf, legend } = isHeatMap ? heatPalette(mode) : classPalette();
    for (const { shape, members } of views.flatMap((view) => view.marks)) {
      shape.setAttribute("fill", colourOf(members));
    }
    for (const { shape, members } of lineMarks) {
      shape.style.background = isHeatMap ? colourOf(members) : "var(--rule)";
    }
    byId("legend").replaceChildren(...legend);
  }

  byId("modes").append(...buttons);
  paint(MODES[0]);
}

// A palette has `colourOf`, which colours the members of a mark, and the elements of its `legend`.

function classPalette() {
  return {
    colourOf: (members) => CLASSES[members[0].class].colour,
    legend: CLASSES.map(({ name, colour }) => html("span", {}, swatch(colour), name)),
  };
}

/** A mark takes the colour of its hottest member. The scale ends at the hottest operator. */
function heatPalette({ key, hue, caption }) {
  const heatOf = (members) => largest(members.map((operator) => operator[key]));
  const hottest = heatOf(operators);
  const ramp = (fraction) => `hsl(${hue + 28 * (1 - fraction)} 92% ${97 - 35 * fraction}%)`;
  const gradient = swatch(`linear-gradient(to right, ${[0, 0.5, 1].map(ramp)})`, "ramp");
  return {
    colourOf: (members) => ramp(heatOf(members) / (hottest || 1)),
    legend: [html("span", {}, "0%", gradient, `${formatShare(hottest)} ${caption}`)],
  };
}

function swatch(background, className = "") {
  return html("i", { class: className, style: `background: ${background}` });
}
