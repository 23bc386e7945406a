// Builds the tables of the panes. Each row makes a choice.

/**
 * @param {HTMLElement} pane The element that the table will scroll in.
 * @param {string[]} headings One that starts with `#` is that of a column of figures.
 * @param {Row[]} rows
 * @returns {{ table: HTMLElement, rowElements: HTMLElement[] }}
 */
function makeTable(pane, headings, rows) {
  const attributes = headings.map((heading) => ({ class: heading[0] === "#" ? "figure" : "" }));
  const headCells = headings.map((heading, column) =>
    html("th", attributes[column], heading.replace("#", "")),
  );
  const rowElements = rows.map((row, index) => {
    const cells = row.cells.map((cell, column) => html("td", attributes[column], cell));
    const element = html("tr", {}, cells);
    if (row.elsewhere === undefined) {
      onActivate(element, () => choose({ ...row.choice, origin: pane }));
    } else {
      leadToPhase(element, row.elsewhere, pane, `tbody tr:nth-child(${index + 1})`);
    }
    return element;
  });
  const head = html("thead", {}, html("tr", {}, headCells));
  const table = html("table", {}, head, html("tbody", {}, rowElements));
  addListKeys(table, rowElements);
  return { table, rowElements };
}

/** @param {string} text */
function hint(text) {
  return html("p", { class: "hint" }, withCode(text));
}
