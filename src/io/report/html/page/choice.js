// The choice: the operators that the user has picked, which every pane lights up.

/** @type {Choice} */
let choice = { title: "", members: [] };
/** @type {Set<Operator>} */
let chosenOperators = new Set();
/** @type {(() => void)[]} */
let choiceListeners = [];

/**
 * Has `listener` called after each new choice in this phase.
 * @param {() => void} listener
 */
function onChoice(listener) {
  choiceListeners.push(listener);
}

/** @param {Choice} newChoice */
function choose(newChoice) {
  choice = newChoice;
  chosenOperators = new Set(choice.members);
  for (const listener of choiceListeners) listener();
}

/** Forgets the choice and its listeners, since they belong to one phase. */
function resetChoice() {
  choiceListeners = [];
  clearChoice();
}

function clearChoice() {
  choose({ title: "", members: [] });
}

/** @param {Operator} operator */
function isChosen(operator) {
  return chosenOperators.has(operator);
}

/**
 * @param {Operator} operator
 * @returns {Choice}
 */
function choiceOf(operator) {
  return { title: operatorName(operator), members: [operator] };
}

/**
 * Lights those of a pane's lines or rows that pass a test, and scrolls to the first of them.
 * @param {HTMLElement} pane
 * @param {Control[]} elements
 * @param {(index: number) => boolean} isLit
 */
function lightInPane(pane, elements, isLit) {
  for (const [index, element] of elements.entries()) element.classList.toggle("lit", isLit(index));
  const first = elements.find((element) => element.classList.contains("lit"));
  if (first && choice.origin !== pane) {
    scrollIntoSight(pane, first);
    moveTabStop(pane, first);
  }
}

/**
 * Scrolls an element to near the top of its pane, unless it is in sight already.
 * @param {HTMLElement} pane
 * @param {Element} element
 */
function scrollIntoSight(pane, element) {
  /** A table's headings cover so many pixels at the top of the pane. */
  const HEADING_HEIGHT = 24;
  const { top, height } = element.getBoundingClientRect();
  const belowTop = top - pane.getBoundingClientRect().top;
  const isInSight = belowTop >= HEADING_HEIGHT && belowTop + height <= pane.clientHeight;
  if (!isInSight) pane.scrollTop += belowTop - HEADING_HEIGHT;
}
