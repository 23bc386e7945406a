// Fills the Loops pane: the profile's table, with each loop under the loop that runs it.
//
// The profile has one row for each loop of the source, in the order of the source. But a function's
// loop runs inside its callers' loops, wherever it is written. So the rows are put in the order of
// the graph's nest, and a loop that runs inside several others is listed under each.

function showLoops() {
  const pane = byId("loops");
  if (data.profile.length === 0) {
    pane.append(hint("The program has no loops."));
    return;
  }
  const nest = nestedLoops([null], 0);
  const rows = nest.map(loopRow);
  const headings = ["Loop", "#Iterations", "#Cycles each", "Limit"];
  const { table, rowElements } = makeTable(pane, headings, rows);
  pane.append(table);

  // A loop is lit by the operators that are directly in it, or else by all that are in it at all.
  onChoice(() => {
    const innermostLoops = new Set(choice.members.map((operator) => operator.loop));
    lightInPane(pane, rowElements, (index) => {
      const { members } = rows[index].choice;
      const isWholeChosen = members.length > 0 && members.every(isChosen);
      return isWholeChosen || nest[index].copies.some((copy) => innermostLoops.has(copy));
    });
  });
}

/**
 * Returns the loops inside `parents`, each followed by those inside it.
 * @param {(number | null)[]} parents Loops of the graph. Null stands for the whole graph.
 * @param {number} depth
 * @returns {NestedLoop[]}
 */
function nestedLoops(parents, depth) {
  return data.profile.flatMap((figures) => {
    const copies = figures.copies.filter((copy) => parents.includes(loops[copy].parent));
    if (copies.length === 0) return [];
    return [{ figures, copies, depth }, ...nestedLoops(copies, depth + 1)];
  });
}

/**
 * @param {NestedLoop} loop
 * @returns {Row}
 */
function loopRow({ figures, copies, depth }) {
  const place = placeName(loops[copies[0]].at);
  const name = html("span", { class: "place", style: `--depth: ${depth}` }, place);
  const limit = withCode(figures.limit);
  if (copies.length < figures.copies.length) {
    limit.push(html("span", { class: "note" }, " (the figures cover all calls of this loop)"));
  }
  return {
    cells: [name, formatCount(figures.iterations), figures.interval?.toFixed(2) ?? "", limit],
    choice: { title: loopTitle(copies[0]), members: operatorsIn(copies) },
  };
}
