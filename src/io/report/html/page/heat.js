// Colours operators, PEs and lines: by class, or as a heat map of how they spent their cycles.

/** @type {Mode[]} */
const MODES = [
  { name: "Class" },
  { name: "Use", heat: { key: "firings", hue: 20, caption: "of cycles firing" } },
  { name: "Starved", heat: { key: "starved", hue: 265, caption: "of cycles waiting for a token" } },
  { name: "Blocked", heat: { key: "blocked", hue: 350, caption: "of cycles waiting for room" } },
];

let mode = MODES[0];
/** @type {(() => void)[]} */
let modeListeners = [];

/**
 * Has `listener` called after each change of the mode.
 * @param {() => void} listener
 */
function onMode(listener) {
  modeListeners.push(listener);
}

/** Forgets the listeners, since they belong to one phase. The mode stays. */
function resetModeListeners() {
  modeListeners = [];
}

/** @param {Mode} newMode */
function setMode(newMode) {
  mode = newMode;
  for (const listener of modeListeners) listener();
}

/**
 * Adds a button for each mode, and has the marks follow the mode.
 * @param {View[]} views
 * @param {Mark[]} lineMarks
 */
function setUpColourModes(views, lineMarks) {
  const buttons = MODES.map((each) => onClick(html("button", {}, each.name), () => setMode(each)));
  byId("modes").append(...buttons);
  onLeavingPhase(() => buttons.forEach((button) => button.remove()));

  onMode(() => {
    for (const [index, button] of buttons.entries()) {
      button.setAttribute("aria-pressed", String(MODES[index] === mode));
    }
    document.body.classList.toggle("heat", mode.heat !== undefined);
    const { colourOf, legend } = paletteOf(mode);
    for (const { shape, members } of views.flatMap((view) => view.marks)) {
      shape.setAttribute("fill", colourOf(members));
    }
    for (const { shape, members } of lineMarks) {
      shape.style.background = mode.heat ? colourOf(members) : "var(--rule)";
    }
    byId("legend").replaceChildren(...legend);
  });
}

/** @param {Mode} mode */
function paletteOf({ heat }) {
  return heat ? heatPalette(heat) : classPalette();
}

/** @returns {Palette} */
function classPalette() {
  return {
    colourOf: (members) => CLASSES[members[0].class].colour,
    legend: CLASSES.map(({ name, colour }) => html("span", {}, swatch(colour), name)),
  };
}

/**
 * A mark takes the colour of its hottest member. The scale ends at the hottest operator.
 * @param {Heat} heat
 * @returns {Palette}
 */
function heatPalette({ key, hue, caption }) {
  /** @param {Operator[]} members */
  const heatOf = (members) => largest(members.map((operator) => operator[key]));
  const hottest = heatOf(operators);
  /** @param {number} fraction */
  const ramp = (fraction) => `hsl(${hue + 28 * (1 - fraction)} 92% ${97 - 35 * fraction}%)`;
  const gradient = swatch(`linear-gradient(to right, ${[0, 0.5, 1].map(ramp)})`, "ramp");
  return {
    colourOf: (members) => ramp(heatOf(members) / (hottest || 1)),
    legend: [html("span", {}, "0%", gradient, `${formatShare(hottest)} ${caption}`)],
  };
}

/** @param {string} background */
function swatch(background, className = "") {
  return html("i", { class: `swatch ${className}`, style: `background: ${background}` });
}
