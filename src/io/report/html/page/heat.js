// Colours operators, PEs and lines by class, or by the share of the run that they spent in some way.

const MODES = [
  { name: "Class" },
  { name: "Use", key: "firings", hue: 20, says: "of cycles firing" },
  { name: "Starved", key: "starved", hue: 265, says: "of cycles waiting for a token" },
  { name: "Blocked", key: "blocked", hue: 350, says: "of cycles waiting for room" },
];

function offerModes(views, lines) {
  const buttons = MODES.map((mode) => onClick(html("button", {}, mode.name), () => paint(mode)));
  function paint(mode) {
    buttons.forEach((button, at) => button.setAttribute("aria-pressed", MODES[at] === mode));
    document.body.classList.toggle("heat", Boolean(mode.key));
    const most = (members) => largest(members.map((operator) => operator[mode.key]));
    const hottest = most(operators);
    const ramp = (heat) => `hsl(${mode.hue + 28 * (1 - heat)} 92% ${97 - 35 * heat}%)`;
    const colour = (members) => (mode.key ? ramp(most(members) / (hottest || 1)) : CLASSES[members[0].class].colour);
    for (const { shape, members } of views.flatMap((view) => view.marks)) shape.setAttribute("fill", colour(members));
    for (const { shape, members } of lines) shape.style.background = mode.key ? colour(members) : "var(--rule)";

    const swatch = (background, kind = "") => html("i", { class: kind, style: `background: ${background}` });
    const gradient = () => swatch(`linear-gradient(to right, ${[0, 0.5, 1].map(ramp)})`, "ramp");
    byId("legend").replaceChildren(...(mode.key
      ? [html("span", {}, "0%", gradient(), `${percent(share(hottest))} ${mode.says}`)]
      : CLASSES.map(({ name, colour }) => html("span", {}, swatch(colour), name))));
  }
  byId("modes").append(...buttons);
  paint(MODES[0]);
}
