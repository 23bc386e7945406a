// Fills the Loops pane: the profile's table, with each loop under the loop that runs it.
//
// The rows are the loops of the source, nested as they are there. A function's loop runs inside its
// callers' loops, wherever it is written, so it is listed under each. A loop that has no operators
// in the phase that is shown leads to the phase in which it works most.

function showLoops() {
  const pane = byId("loops");
  if (data.profile.length === 0) {
    pane.append(hint("The program has no loops."));
    return;
  }
  const rows = data.profile.map(loopRow);
  const headings = ["Loop", "#Iterations", "#Cycles each", "Limit"];
  const { table, rowElements } = makeTable(pane, headings, rows);
  pane.append(table);
  if (data.uncounted !== null) {
    const reason = `The loops that the compiler has reshaped are not counted: ${data.uncounted}.`;
    pane.append(html("p", { class: "note" }, withCode(reason)));
  }

  // A loop is lit by the operators that are directly in it, or else by all that are in it at all.
  onChoice(() => {
    const innermostLoops = new Set(choice.members.map((operator) => operator.loop));
    lightInPane(pane, rowElements, (index) => {
      const { members } = rows[index].choice;
      const isWholeChosen = members.length > 0 && members.every(isChosen);
      return (
        isWholeChosen || hostsHere(data.profile[index]).some((host) => innermostLoops.has(host))
      );
    });
  });
}

/** @param {LoopFigures} figures */
function hostsHere(figures) {
  return figures.hosts.filter((host) => host.phase === phaseNumber).map((host) => host.loop);
}

/**
 * @param {LoopFigures} figures
 * @returns {Row}
 */
function loopRow(figures) {
  const place = placeName(figures.at);
  const name = html("span", { class: "place", style: `--depth: ${figures.depth}` }, place);
  const iterations = figures.iterations === null ? "not counted" : formatCount(figures.iterations);
  const limit = withCode(figures.limit);
  if (figures.inVain !== null) {
    limit.push(html("span", { class: "note" }, ` (${figures.inVain})`));
  }
  if (figures.shared) {
    limit.push(html("span", { class: "note" }, " (the figures cover all calls of this loop)"));
  }
  for (const sentence of figures.queues ?? []) {
    limit.push(html("div", { class: "note" }, sentence));
  }
  const hosts = hostsHere(figures);
  return {
    elsewhere: hosts.length === 0 ? (figures.busiestPhase ?? undefined) : undefined,
    cells: [name, iterations, figures.interval?.toFixed(2) ?? "", limit],
    choice: { title: `Loop at ${place}`, members: operatorsIn(hosts) },
  };
}
