// Builds the page from the parts that the other scripts define, and lights the choice in all panes.

showHeader();
// The grid's pane is hidden before anything is drawn, because the graph is fitted to its own pane.
byId("grid-pane").hidden = !data.grid;

const lineMarks = drawSource();
const views = data.grid ? [drawGraph(), drawGrid(data.grid)] : [drawGraph()];
const allMarks = [...lineMarks, ...views.flatMap((view) => view.marks)];

setUpColourModes(views, lineMarks);
setUpReplay(views, showChosenOperators);
showLoops();
if (data.network) showNetwork(data.network);

onChoice(lightChoice);
onChoice(showChosenOperators);
clearChoice();
if (data.ending) showEnding(data.ending);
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

/** Lights the marks and the wires of the chosen operators, and brings them into sight. */
function lightChoice() {
  const ids = new Set(choice.members.map((operator) => operator.id));
  const isLit = (mark) => mark.members.some((operator) => ids.has(operator.id));
  document.body.classList.toggle("choosing", ids.size > 0);
  for (const mark of allMarks) mark.element.classList.toggle("lit", isLit(mark));

  for (const { drawing, wires, marks, viewport } of views) {
    for (const { id, from, to } of channels) {
      wires[id].element.classList.toggle("lit", ids.has(from) || ids.has(to));
    }
    if (ids.size > 0 && drawing !== choice.origin) {
      viewport.reveal(marks.filter(isLit).map((mark) => mark.box));
    }
  }
  const firstLine = lineMarks.find(isLit);
  if (firstLine && choice.origin !== byId("source")) revealLine(firstLine.element);
}

/** Shows why the run did not finish, and chooses the operators to blame. */
function showEnding({ title, message, culprits }) {
  const members = culprits.map((id) => operators[id]);
  const banner = byId("ending");
  banner.append(html("b", {}, `${title}: `), message);
  banner.hidden = false;
  banner.classList.toggle("fault", members.length > 0);
  for (const mark of allMarks) {
    const isToBlame = mark.members.some((operator) => members.includes(operator));
    mark.element.classList.toggle("fault", isToBlame);
  }
  onClick(banner, () => choose(title, members));
  choose(title, members);
}
