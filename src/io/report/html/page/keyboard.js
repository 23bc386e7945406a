// Lets the keyboard reach all that the mouse can choose.
//
// A pane has too many items for Tab to visit each. So one item of each pane is its *tab stop*, the
// arrow keys move the focus among the items, and the tab stop follows (a "roving tabindex").

/**
 * Makes a click on an item, or Enter or Space while it has the focus, call `action`.
 * @param {Control} item
 * @param {() => void} action
 */
function onActivate(item, action) {
  item.tabIndex = -1;
  onClick(item, action);
  onKey(item, ({ key }) => {
    const activates = key === "Enter" || key === " ";
    if (activates) action();
    return activates;
  });
}

/**
 * Calls `handle` for the keys that are pressed in `element`, but not for the browser's shortcuts.
 * @param {Control} element
 * @param {(event: KeyboardEvent) => boolean} handle Returns whether it has used the key.
 */
function onKey(element, handle) {
  element.addEventListener("keydown", (event) => {
    if (!(event instanceof KeyboardEvent)) return;
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (handle(event)) event.preventDefault();
  });
}

/**
 * Makes `item` the only tab stop in `group`.
 * @param {Element} group
 * @param {Control} item
 */
function moveTabStop(group, item) {
  group.querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
  item.tabIndex = 0;
}

/**
 * Lets Up, Down, Home and End move the focus through a list.
 * @param {HTMLElement} group An element that holds the items, and no others that take the focus.
 * @param {Control[]} items
 */
function addListKeys(group, items) {
  if (items.length > 0) items[0].tabIndex = 0;
  for (const [index, item] of items.entries()) {
    item.addEventListener("focus", () => moveTabStop(group, item));
    onKey(item, ({ key }) => {
      const next = indexAfterKey(key, index, items.length);
      if (next === undefined) return false;
      items[next]?.focus({ preventScroll: true });
      items[next]?.scrollIntoView({ block: "nearest" });
      return true;
    });
  }
}

/**
 * Returns where a key leads in a list, which may be beyond an end.
 * @param {string} key
 * @param {number} index
 * @param {number} length
 * @returns {number | undefined}
 */
function indexAfterKey(key, index, length) {
  return { ArrowUp: index - 1, ArrowDown: index + 1, Home: 0, End: length - 1 }[key];
}

/**
 * Lets the arrow keys move the focus through a drawing. Left and Right go in reading order, and so
 * reach every target. Up and Down go to the nearest one above or below.
 * @param {Viewport} viewport
 * @param {Target[]} targets
 */
function addDrawingKeys(viewport, targets) {
  const ordered = [...targets].sort((a, b) => a.box.y - b.box.y || a.box.x - b.box.x);
  if (ordered.length > 0) ordered[0].element.tabIndex = 0;
  for (const [index, { element, box }] of ordered.entries()) {
    element.addEventListener("focus", () => {
      moveTabStop(viewport.drawing, element);
      // A press of the mouse also gives the focus, and then nothing may move under the pointer.
      if (element.matches(":focus-visible")) viewport.showFocus(box);
    });
    /** @type {Record<string, () => Target | undefined>} */
    const moves = {
      ArrowLeft: () => ordered[index - 1],
      ArrowRight: () => ordered[index + 1],
      ArrowUp: () =>
        nearestTo(
          box,
          ordered.filter((other) => other.box.y < box.y),
        ),
      ArrowDown: () =>
        nearestTo(
          box,
          ordered.filter((other) => other.box.y > box.y),
        ),
      Home: () => ordered[0],
      End: () => ordered.at(-1),
    };
    onKey(element, ({ key, shiftKey }) => {
      if (shiftKey || !(key in moves)) return false;
      const next = moves[key]();
      if (next) {
        next.element.focus({ preventScroll: true });
        viewport.showFocus(next.box);
      }
      return true;
    });
  }
}

/**
 * @param {Box} box
 * @param {Target[]} candidates
 * @returns {Target | undefined}
 */
function nearestTo(box, candidates) {
  const distances = candidates.map((other) =>
    Math.hypot(centreX(other.box) - centreX(box), centreY(other.box) - centreY(box)),
  );
  return candidates[distances.indexOf(smallest(distances))];
}
