// Builds the page from the parts that the other scripts define.

showHeader();
showValues();
showLoops();
if (data.network) showNetwork(data.network);
// The grid's column is hidden before anything is drawn, because the graph is fitted to its own pane.
byId("fabric").hidden = !data.grid;

const lineMarks = drawSource();
const views = data.grid ? [drawGraph(), drawGrid(data.grid)] : [drawGraph()];

setUpColourModes(views, lineMarks);
setUpRanking();
setUpReplay(views, showFirings);
onMode(showChosenOperators);
onChoice(showChosenOperators);
onChoice(() => document.body.classList.toggle("choosing", choice.members.length > 0));

setMode(MODES[0]);
if (data.ending) showEnding(data.ending, [...lineMarks, ...views.flatMap((view) => view.marks)]);
addEventListener("keydown", (event) => {
  if (event.key === "Escape") clearChoice();
});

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
 * Shows why the run did not finish, and chooses the operators to blame.
 * @param {Ending} ending
 * @param {Mark[]} marks
 */
function showEnding({ title, message, culprits }, marks) {
  const members = culprits.map((id) => operators[id]);
  const banner = byId("ending");
  banner.append(html("b", {}, `${title}: `), ...withCode(message));
  banner.hidden = false;
  banner.classList.toggle("fault", members.length > 0);
  for (const mark of marks) {
    const isToBlame = mark.members.some((operator) => members.includes(operator));
    mark.element.classList.toggle("fault", isToBlame);
  }
  onClick(banner, () => choose({ title, members }));
  choose({ title, members });
}
