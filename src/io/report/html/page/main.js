// Builds the page, and keeps its panes lit by one choice of operators.

const MOST_ROWS = 200;
let chosen = [];

/** The pane that the choice was made in, `origin`, stays where it is. */
function choose(title, members, origin) {
  chosen = members;
  const ids = new Set(members.map((operator) => operator.id));
  const isLit = (mark) => mark.members.some((operator) => ids.has(operator.id));
  document.body.classList.toggle("choosing", ids.size > 0);
  for (const mark of marks) mark.element.classList.toggle("lit", isLit(mark));
  for (const { drawing, wires, marks, reveal } of views) {
    channels.forEach(({ from, to }, id) => wires[id].element.classList.toggle("lit", ids.has(from) || ids.has(to)));
    if (ids.size && drawing !== origin) reveal(marks.filter(isLit).map((mark) => mark.box));
  }
  const [source, first] = [byId("source"), lines.find(isLit)?.element];
  const below = first ? first.offsetTop - source.scrollTop : 0;
  if (source !== origin && (below < 0 || below > source.clientHeight - 20)) source.scrollTop += below - 60;
  byId("chosen").textContent = ids.size ? title : "Operators";
  showDetails();
}

function showDetails() {
  const hint = (text) => html("p", { class: "hint" }, text);
  if (!chosen.length) {
    const text = "Choose a line, a loop, an operator or a PE to light it everywhere. Drag to move, and scroll to zoom.";
    return byId("details").replaceChildren(hint(text));
  }
  const rows = [...chosen].sort((a, b) => b.firings - a.firings).slice(0, MOST_ROWS).map((operator) => {
    const { seat, firings, starved, blocked } = operator;
    const site = seat ? (seat.port === null ? `${seat.row}, ${seat.column}` : `port ${seat.port}`) : "";
    const cells = [nameOf(operator), site, count(firings), percent(share(starved)), percent(share(blocked))];
    return { cells: [...cells, doingNow(operator)], title: nameOf(operator), members: [operator] };
  });
  const parts = [fillTable(html("table"), ["Operator", "Site", "#Firings", "#Starved", "#Blocked", "In this cycle"], rows)];
  if (chosen.length > MOST_ROWS) parts.push(hint(`${count(chosen.length - MOST_ROWS)} more fire no more often.`));
  if (chosen.length === 1) parts.push(inputsTable(chosen[0]), hint(chosen[0].constants.join("; ")));
  byId("details").replaceChildren(...parts);
}

function inputsTable({ inputs }) {
  const rows = inputs.map(({ input, from, output, hops, stages, room, packets }) => {
    const title = nameOf(operators[from]);
    return { cells: [input, `${title}, ${output}`, packets ? "packets" : hops, stages, room], title, members: [operators[from]] };
  });
  return rows.length ? fillTable(html("table"), ["Input", "From", "#Hops", "#Stages", "#Room"], rows) : "";
}

function showLoops() {
  if (!data.profile.length) return byId("loops").replaceWith(html("p", { class: "hint" }, "The program has no loops."));
  const depth = (loop) => (loops[loop].parent === null ? 0 : 1 + depth(loops[loop].parent));
  const rows = data.profile.map(({ copies, copies: [loop], iterations, interval, limit }) => ({
    cells: ["   ".repeat(depth(loop)) + placeOf(loops[loop].at), count(iterations), interval?.toFixed(2) ?? "", limit],
    title: loopTitle(loop),
    members: operatorsIn(copies),
  }));
  fillTable(byId("loops"), ["Loop", "#Iterations", "#Cycles each", "Limit"], rows);
}

function showNetwork({ name, tiles, packets, latency, queueing, busiest_links: links }) {
  const members = channels.filter((channel) => channel.packets).map(({ to }) => operators[to]);
  const rows = links.map(({ link, busy }) => ({ cells: [link, percent(busy)], title: "Fed by packets", members }));
  const summary = `${name}. ${tiles.used} of ${tiles.present} tiles. ${count(packets)} packets took `
    + `${latency.toFixed(1)} cycles each, ${queueing.toFixed(1)} at the source.`;
  byId("network").append(html("p", { class: "hint" }, summary), fillTable(html("table"), ["Link", "#Busy"], rows));
  byId("network-pane").hidden = false;
}

function showEnding({ title, message, culprits }) {
  const [banner, members] = [byId("ending"), culprits.map((id) => operators[id])];
  banner.append(html("b", {}, `${title}: `), message);
  banner.hidden = false;
  banner.classList.toggle("fault", members.length > 0);
  for (const mark of marks) mark.element.classList.toggle("fault", mark.members.some((it) => members.includes(it)));
  onClick(banner, () => choose(title, members));
  choose(title, members);
}

document.title = `${data.title} · csa report`;
byId("title").textContent = data.title;
byId("facts").append(...data.facts.map(([name, value]) =>
  html("div", {}, html("dt", {}, name), html("dd", {}, typeof value === "number" ? count(value) : value))));
byId("grid-pane").hidden = !data.grid;

const lines = drawSource();
const views = [drawGraph(), ...(data.grid ? [drawGrid(data.grid)] : [])];
const marks = [...lines, ...views.flatMap((view) => view.marks)];
offerModes(views, lines);
offerReplay(views, showDetails);
showLoops();
if (data.network) showNetwork(data.network);
choose("", []);
if (data.ending) showEnding(data.ending);
addEventListener("keydown", (event) => event.key === "Escape" && choose("", []));
