// A view is one of the two drawings: the graph or the grid. Both are made of marks and wires, so
// the choice, the colours and the replay treat them alike.
//
// A *mark* stands for some operators: it is a node of the graph, a site of the grid, or a line of
// the source. It has an `element`, the `shape` in that to colour, and the operators as `members`.
// In a view it also has a `box` and a `title`.
//
// A *wire* stands for one channel. It has an `element`, and the `points` that its tokens pass.

/** Fills `drawing`, and returns the view. `wires` must be in the order of `channels`. */
function makeView(drawing, { backdrop, wires, marks, whole }) {
  const markOfOperator = [];
  for (const mark of marks) {
    onClick(mark.element, () => choose(mark.title, mark.members, drawing));
    for (const operator of mark.members) markOfOperator[operator.id] = mark;
  }
  // The replay draws into these two. One path for all is much faster than an element for each.
  const firingPath = svg("path", { class: "firing" });
  const tokenPath = svg("path", { class: "tokens" });

  const elementsOf = (parts) => parts.map((part) => part.element);
  const layers = [backdrop, elementsOf(wires), elementsOf(marks)];
  drawing.append(...layers.map((elements) => svg("g", {}, elements)), firingPath, tokenPath);
  const viewport = new Viewport(drawing, whole);
  return { drawing, wires, marks, markOfOperator, firingPath, tokenPath, viewport };
}

/** Returns the CSS classes of a wire: `wire`, and each of `flags` that the channel has set. */
function wireClasses(channel, flags) {
  return ["wire", ...flags.filter((flag) => channel[flag])].join(" ");
}
