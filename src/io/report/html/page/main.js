// Builds the page from the parts that the other scripts define.

/** The parts of the page that are drawn anew for each phase, as they are before any drawing. */
const BLANK_PARTS = ["main", "#replay", "footer"].map((selector) => ({
  selector,
  blank: /** @type {Element} */ (document.querySelector(selector)).cloneNode(true),
}));

/** @type {View[]} The drawings of the phase that is shown. */
let views = [];

showHeader();
if (data.timeline) setUpPhases(data.timeline);
// The banner is shown before anything is drawn, because it changes the size of the panes.
if (data.ending) showEnding(data.ending);
showPhase(data.firstShown);
if (data.ending?.phase === phaseNumber) chooseCulprits(data.ending);
addEventListener("keydown", (event) => {
  if (event.key === "Escape") clearChoice();
});

/**
 * Draws all panes for one phase. Only the colour mode stays as it was.
 * @param {number} number
 */
function showPhase(number) {
  loadPhase(number);
  resetChoice();
  resetModeListeners();
  document.body.classList.remove("choosing");
  firingTexts.clear();
  for (const { selector, blank } of BLANK_PARTS) {
    document.querySelector(selector)?.replaceWith(blank.cloneNode(true));
  }

  if (data.timeline) markShownPhase();
  showValues();
  showLoops();
  if (data.network) showNetwork(data.network);
  // The grid's column is hidden before anything is drawn, because the graph is fitted to its pane.
  byId("fabric").hidden = !phase.grid;

  const lineMarks = drawSource();
  views = phase.grid ? [drawGraph(), drawGrid(phase.grid)] : [drawGraph()];

  setUpColourModes(views, lineMarks);
  setUpRanking();
  setUpReplay(views, showFirings);
  onMode(showChosenOperators);
  onChoice(showChosenOperators);
  onChoice(() => document.body.classList.toggle("choosing", choice.members.length > 0));

  setMode(mode);
  if (data.ending?.phase === number) {
    markCulprits(data.ending, [...lineMarks, ...views.flatMap((view) => view.marks)]);
  }
  if (data.timeline) scrollToPhase();
}

/** Scrolls the source and the table of loops to the phase that is shown. */
function scrollToPhase() {
  const { at } = phase;
  const line = at && document.querySelector(`[data-file="${at.file}"] [data-line="${at.line}"]`);
  if (line) scrollIntoSight(byId("source"), line);
  const row = data.profile.findIndex((figures) => hostsHere(figures).length > 0);
  if (row >= 0) scrollIntoSight(byId("loops"), byId("loops").querySelectorAll("tbody tr")[row]);
}

function showHeader() {
  document.title = `${data.title} · csa report`;
  byId("title").textContent = data.title;
  for (const [name, value] of data.facts) {
    const text = typeof value === "number" ? formatCount(value) : value;
    byId("facts").append(html("div", {}, html("dt", {}, name), html("dd", {}, text)));
  }
}

/** Fills the pane of arguments and results. */
function showValues() {
  // A snapshot has the arrays only as they were when it was taken.
  const when = data.firstObserved > 0 ? ` in cycle ${formatCount(data.firstObserved)}` : "";
  const resultText = data.ending ? "none: the run did not finish" : valuesText(data.results);
  byId("values").append(
    html("h3", {}, "Result"),
    html("pre", { id: "results" }, resultText),
    html("h3", {}, `Arguments${when}`),
    html("pre", { id: "arguments" }, valuesText(data.arguments)),
  );
}

/**
 * The texts are wrapped for a terminal. This joins the lines of each row, for the pane to wrap.
 * @param {string[]} texts
 */
function valuesText(texts) {
  const breakInRow = /(?<!\]|\.\.\.),\n +/g;
  return texts.join("").replace(breakInRow, ", ").trimEnd() || "none";
}

/**
 * Shows why the run did not finish.
 * @param {Ending} ending
 */
function showEnding(ending) {
  const banner = byId("ending");
  banner.append(html("b", {}, `${ending.title}: `), ...withCode(ending.message));
  banner.hidden = false;
  banner.classList.toggle("fault", ending.culprits.length > 0);
  onClick(banner, () => {
    if (phaseNumber !== ending.phase) showPhase(ending.phase);
    chooseCulprits(ending);
  });
}

/**
 * @param {Ending} ending
 * @param {Mark[]} marks
 */
function markCulprits({ culprits }, marks) {
  for (const mark of marks) {
    const isToBlame = mark.members.some((operator) => culprits.includes(operator.id));
    mark.element.classList.toggle("fault", isToBlame);
  }
}

/** @param {Ending} ending */
function chooseCulprits({ title, culprits }) {
  choose({ title, members: culprits.map((id) => operators[id]) });
}
