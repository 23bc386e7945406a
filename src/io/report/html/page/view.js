// A view is one of the two drawings: the graph or the grid. Both are made of marks and wires, so
// the choice, the colours and the replay treat them alike.
//
// A *mark* stands for some operators: it is a node of the graph, a site of the grid, or a line of
// the source. It has an `element`, the `shape` in that to colour, and the operators as `members`.
// In a view it also has a `box` and a `title`.
//
// A *wire* stands for one channel. It has an `element`, and the `points` that its tokens pass.

/**
 * Fills `drawing`, and has it follow the choice.
 * @param {HTMLElement} drawing
 * @param {ViewParts} parts
 * @returns {View}
 */
function makeView(drawing, parts) {
  const { backdrop, frames, wires, marks, whole } = parts;
  /** @type {DrawnMark[]} */
  const markOfOperator = [];
  for (const mark of marks) {
    for (const operator of mark.members) markOfOperator[operator.id] = mark;
  }
  // The replay draws into these two. One path for all is much faster than an element for each.
  const firingPath = svg("path", { class: "firing" });
  const tokenPath = svg("path", { class: "tokens" });

  const layers = [backdrop, wires.map((wire) => wire.element), marks.map((mark) => mark.element)];
  drawing.append(...layers.map((elements) => svg("g", {}, elements)), firingPath, tokenPath);
  const viewport = new Viewport(drawing, whole);

  const targets = [...frames, ...marks];
  for (const { element, title, members } of targets) {
    fillElement(element, { role: "button", "aria-label": title }, []);
    onActivate(element, () => choose({ title, members, origin: drawing }));
  }
  addDrawingKeys(viewport, targets);

  const view = { ...parts, drawing, markOfOperator, firingPath, tokenPath, viewport };
  onChoice(() => lightView(view));
  return view;
}

/**
 * Lights the marks and the wires of the choice, and brings them into sight.
 * @param {View} view
 */
function lightView({ drawing, wires, marks, viewport, showLink }) {
  const litMarks = new Set(marks.filter((mark) => mark.members.some(isChosen)));
  for (const mark of marks) mark.element.classList.toggle("lit", litMarks.has(mark));
  for (const channel of channels) {
    wires[channel.id].element.classList.toggle("lit", isChannelChosen(channel));
  }
  const boxes = [...litMarks].map((mark) => mark.box);
  viewport.setChosen([...boxes, ...showLink(choice.link)]);
  if (choice.origin !== drawing) {
    viewport.revealChosen();
    const [first] = litMarks;
    if (first) moveTabStop(drawing, first.element);
  }
}

/**
 * A link lights only the channels that it carries. Other choices light all those of their members.
 * @param {Channel} channel
 */
function isChannelChosen({ from, to, toPort }) {
  if (choice.link)
    return choice.link.sinks.some((sink) => sink.to === to && sink.toPort === toPort);
  return isChosen(operators[from]) || isChosen(operators[to]);
}

/**
 * Returns the CSS classes of a wire: `wire`, and each of `flags` that the channel has set.
 * @param {Channel} channel
 * @param {("bit" | "back" | "packets")[]} flags
 */
function wireClasses(channel, flags) {
  return ["wire", ...flags.filter((flag) => channel[flag])].join(" ");
}
