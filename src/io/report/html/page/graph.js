// Draws the dataflow graph: a box for each operator, a curve for each channel, and a frame round
// each loop.

function drawGraph() {
  const { boxes, loopBoxes, whole } = layOutGraph();
  const frames = [...loopBoxes].map(([loop, box]) => loopFrame(loop, box));
  return makeView(byId("graph"), {
    backdrop: frames.map((frame) => frame.element),
    frames,
    wires: channels.map((channel) => graphWire(channel, boxes[channel.from], boxes[channel.to])),
    marks: operators.map((operator) => operatorMark(operator, boxes[operator.id])),
    whole,
    showLink: () => [],
  });
}

/**
 * The target's box is that of the caption, so that the keyboard finds a large loop at its corner.
 * @param {number} loop
 * @param {Box} box
 * @returns {Target}
 */
function loopFrame(loop, { x, y, width, height }) {
  const title = loopTitle(loop);
  const frame = svg("rect", { class: "loop", x, y, width, height, rx: 10 });
  const caption = svg("text", { class: "caption", x: x + 10, y: y + 13 }, title);
  const box = { x, y, width: MIN_GROUP_WIDTH, height: CAPTION_HEIGHT + GROUP_PADDING };
  return { element: svg("g", {}, frame, caption), box, title, members: operatorsIn([loop]) };
}

/**
 * @param {Operator} operator
 * @param {Box} box
 * @returns {DrawnMark}
 */
function operatorMark(operator, box) {
  const { x, y, width, height } = box;
  const title = operatorName(operator);
  const shape = svg("rect", { x, y, width, height, rx: 6 });
  // The name moves up from the middle if there is a line's number to go under it.
  const name = svg("text", { x: centreX(box), y: y + (operator.at ? 10 : 14) }, operator.name);
  const lineText = operator.at ? `line ${operator.at.line}` : "";
  const line = svg("text", { class: "small", x: centreX(box), y: y + 21.5 }, lineText);
  const element = svg("g", { class: "operator" }, shape, svg("title", {}, title), name, line);
  return { box, element, shape, members: [operator], title };
}

/**
 * @param {Channel} channel
 * @param {Box} fromBox
 * @param {Box} toBox
 * @returns {Wire}
 */
function graphWire(channel, fromBox, toBox) {
  const points = channelCurve(channel, fromBox, toBox);
  const [x, y] = points[points.length - 1];
  const arrowhead = polylinePath([
    [x - 2.5, y - 4],
    [x, y],
    [x + 2.5, y - 4],
  ]);
  const classes = wireClasses(channel, ["bit", "back"]);
  return { points, element: svg("path", { class: classes, d: polylinePath(points) + arrowhead }) };
}

/**
 * Returns the points of a curve from the bottom of one box to the top of another.
 * @param {Channel} channel
 * @param {Box} from
 * @param {Box} to
 */
function channelCurve(channel, from, to) {
  // The ports of a box are spread evenly along its edge.
  /** @type {(box: Box, port: number, ports: number) => number} */
  const portX = (box, port, ports) => box.x + (box.width * (port + 1)) / (ports + 1);
  const inputs = operators[channel.to].inputs;
  const startX = portX(from, channel.port, operators[channel.from].ports);
  const startY = from.y + from.height;
  const endX = portX(to, inputs.indexOf(channel), inputs.length);
  const endY = to.y;

  // A channel that goes upward swings out to the side, so that it clears both boxes.
  const goesDown = endY > startY;
  const swing = goesDown ? 0 : 0.6 * Math.max(from.width, to.width) + 25;
  const bend = goesDown ? Math.min((endY - startY) / 2, 90) : 50;
  return bezierPoints([
    [startX, startY],
    [startX + swing, startY + bend],
    [endX + swing, endY - bend],
    [endX, endY],
  ]);
}
