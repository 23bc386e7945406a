// Fills the Network pane: the links between tiles, each with the operators that used it.

/** @param {Network} network */
function showNetwork({ name, tiles, packets, latency, queueing }) {
  const pane = byId("network");
  const summary =
    `${name}. ${tiles.used} of ${tiles.present} tiles. ${formatCount(packets)} packets took ` +
    `${latency.toFixed(1)} cycles each, ${queueing.toFixed(1)} at the source.`;
  const rows = phase.links.map((link) => {
    const members = link.operators.map((id) => operators[id]);
    return {
      cells: [link.name, formatPercent(link.busy)],
      choice: { title: `Operators that use the link ${link.name}`, members, link },
    };
  });
  const { table, rowElements } = makeTable(pane, ["Link", "#Busy"], rows);
  pane.append(hint(summary), table);
  byId("network-pane").hidden = false;

  onChoice(() =>
    lightInPane(pane, rowElements, (index) => {
      const { link, members } = rows[index].choice;
      return choice.link ? choice.link === link : members.some(isChosen);
    }),
  );
}
