// Draws the graph.
//
// A view has `marks`, each with a box, an element, its operators and the shape to colour; and `wires`, one for each
// channel, with the points that its tokens pass.

function drawGraph() {
  const { boxes, loopBoxes, whole } = layOut();
  const frames = loopBoxes.flatMap(({ loop, x, y, width, height }) => [
    onClick(svg("rect", { class: "loop", x, y, width, height, rx: 10 }), () => choose(loopTitle(loop), operatorsIn([loop]))),
    svg("text", { class: "caption", x: x + 10, y: y + 13 }, loopTitle(loop)),
  ]);
  const wires = channels.map((channel) => {
    const points = curve(channel, boxes[channel.from], boxes[channel.to]);
    const [x, y] = points.at(-1);
    const arrow = polyline([[x - 2.5, y - 4], [x, y], [x + 2.5, y - 4]]);
    const kind = `wire${channel.bit ? " bit" : ""}${channel.back ? " back" : ""}`;
    return { points, element: svg("path", { class: kind, d: polyline(points) + arrow }) };
  });
  const marks = operators.map((operator) => {
    const { x, y, width, height } = boxes[operator.id];
    const shape = svg("rect", { x, y, width, height, rx: 6 });
    const element = svg("g", { class: "operator" }, shape, svg("title", {}, nameOf(operator)),
      svg("text", { x: x + width / 2, y: y + (operator.at ? 10 : 14) }, operator.name),
      svg("text", { class: "small", x: x + width / 2, y: y + 21.5 }, operator.at ? `line ${operator.at.line}` : ""));
    return { box: boxes[operator.id], element, shape, members: [operator], title: nameOf(operator) };
  });
  return view(byId("graph"), frames, wires, marks, whole);
}

/** From the foot of one box to the head of another. A channel that goes upward swings out to the side. */
function curve(channel, from, to) {
  const inputs = operators[channel.to].inputs;
  const start = [from.x + (from.width * (channel.port + 1)) / (operators[channel.from].ports + 1), from.y + from.height];
  const end = [to.x + (to.width * (inputs.indexOf(channel) + 1)) / (inputs.length + 1), to.y];
  const drop = end[1] - start[1];
  const [swing, bend] = drop > 0 ? [0, Math.min(drop / 2, 90)] : [0.6 * Math.max(from.width, to.width) + 25, 50];
  const controls = [start, [start[0] + swing, start[1] + bend], [end[0] + swing, end[1] - bend], end];
  return Array.from({ length: 21 }, (_, step) => {
    const [t, u] = [step / 20, 1 - step / 20];
    const weights = [u ** 3, 3 * u * u * t, 3 * u * t * t, t ** 3];
    return [0, 1].map((axis) => controls.reduce((sum, point, at) => sum + weights[at] * point[axis], 0));
  });
}

function view(drawing, backdrop, wires, marks, whole) {
  const [firing, tokens] = [svg("path", { class: "firing" }), svg("path", { class: "tokens" })];
  const markOf = [];
  for (const mark of marks) {
    onClick(mark.element, () => choose(mark.title, mark.members, drawing));
    mark.members.forEach((operator) => (markOf[operator.id] = mark));
  }
  const layer = (parts) => svg("g", {}, parts.map((part) => part.element));
  drawing.append(svg("g", {}, backdrop), layer(wires), layer(marks), firing, tokens);
  return { drawing, wires, marks, markOf, firing, tokens, reveal: viewport(drawing, whole) };
}
