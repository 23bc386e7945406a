// Fills the Ranking pane: all operators in the order of the chosen colour, the hottest first.

/** Has the pane follow the colour and the choice. */
function setUpRanking() {
  const pane = byId("ranking");
  /** @type {Operator[]} */
  let ranked = [];
  /** @type {HTMLElement[]} */
  let rowElements = [];

  onMode(() => {
    ranked = rankByMode(operators);
    const { colourOf } = paletteOf(mode);
    const rows = ranked.map((operator) => ({
      cells: [
        [swatch(colourOf([operator])), operatorName(operator)],
        html("span", { class: "place" }, operator.at ? placeName(operator.at) : ""),
        mode.heat ? formatShare(operator[mode.heat.key]) : CLASSES[operator.class].name,
      ],
      choice: choiceOf(operator),
    }));
    const made = makeTable(pane, ["Operator", "Source", `#${mode.name}`], rows);
    rowElements = made.rowElements;
    for (const [index, row] of rowElements.entries()) {
      row.classList.toggle("lit", isChosen(ranked[index]));
    }
    byId("ranking-title").textContent = `Ranked by ${mode.name}`;
    pane.replaceChildren(made.table);
    pane.scrollTop = 0;
  });
  onChoice(() => lightInPane(pane, rowElements, (index) => isChosen(ranked[index])));
}

/**
 * Returns the operators with the hottest first, or else by class. Ties go to the busier one.
 * @param {Operator[]} some
 */
function rankByMode(some) {
  const { heat } = mode;
  /** @param {Operator} operator */
  const score = (operator) => (heat ? operator[heat.key] : operator.class);
  return [...some].sort((a, b) => score(b) - score(a) || b.firings - a.firings);
}
