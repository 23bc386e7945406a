// Lays the graph out in layers, from the top down. A loop is laid out alone, and is then one box in its parent.

const NODE_HEIGHT = 28;
const [GAP_ACROSS, GAP_DOWN, LOOP_PADDING, LOOP_CAPTION] = [12, 24, 12, 18];

/** Gives a box for each operator and for each loop that holds any, and the box of the whole. */
function layOut() {
  const group = (loop) => ({ loop, members: [] });
  const [root, loopBoxes] = [group(null), loops.map((_, loop) => group(loop))];
  function adopt(loop, box) {
    box.parent = loop === null ? root : loopBoxes[loop];
    Object.assign(box, { above: [], below: [], layer: 0, x: 0, y: 0 });
    if (box.parent.members.push(box) === 1 && loop !== null) adopt(loops[loop].parent, box.parent);
    return box;
  }
  const boxes = operators.map(({ loop, name }) =>
    adopt(loop, { width: Math.max(50, 14 + 6.7 * name.length), height: NODE_HEIGHT }));

  const lineage = (box) => (box.parent ? [...lineage(box.parent), box] : []);
  for (const channel of channels.filter((channel) => !channel.back)) {
    const [from, to] = [lineage(boxes[channel.from]), lineage(boxes[channel.to])];
    const depth = from.findIndex((box, depth) => box !== to[depth]);
    if (depth >= 0) from[depth].below.push(to[depth]);
  }
  arrange(root);
  settle(Object.assign(root, { x: 0, y: 0 }));
  return { boxes, loopBoxes: loopBoxes.filter((box) => box.members.length), whole: root };
}

/** Places a group's members relative to it, and sizes it. */
function arrange(group) {
  group.members.filter((member) => member.members).forEach(arrange);
  const rows = wrapped(layered(group.members));
  let y = LOOP_PADDING + (group.parent ? LOOP_CAPTION : 0);
  for (const row of rows) {
    row.forEach((box) => (box.y = y));
    y += largest(row.map((box) => box.height)) + GAP_DOWN;
  }
  const width = largest(rows.map(widthOf), 130);
  rows.forEach((row) => spread(row, () => width / 2, width));
  for (let sweep = 0; sweep < 9; sweep++) {
    const neighbours = (box) => (sweep > 5 ? [...box.above, ...box.below] : sweep % 2 ? box.below : box.above);
    const middle = (box) => box.x + box.width / 2;
    const mean = (boxes) => boxes.reduce((sum, box) => sum + middle(box), 0) / boxes.length;
    const wish = (box) => (neighbours(box).length ? mean(neighbours(box)) : middle(box));
    (sweep % 2 ? [...rows].reverse() : rows).forEach((row) => spread(row, wish, width));
  }
  group.members.forEach((box) => (box.x += LOOP_PADDING));
  Object.assign(group, { width: width + 2 * LOOP_PADDING, height: Math.max(y - GAP_DOWN, 0) + LOOP_PADDING });
}

const widthOf = (row) => row.reduce((sum, box) => sum + box.width + GAP_ACROSS, -GAP_ACROSS);

/** Drops the edges that close cycles, and gives the layers of what is left. */
function layered(boxes) {
  const [finished, fed] = [[], new Set(boxes.flatMap((box) => box.below))];
  for (const start of [...boxes.filter((box) => !fed.has(box)), ...boxes]) {
    const path = start.visit ? [] : [start];
    while (path.length) {
      const box = path.at(-1);
      box.visit ??= { next: 0 };
      const next = box.below[box.visit.next++];
      if (!next) box.visit.order = finished.push(path.pop());
      else if (!next.visit) path.push(next);
    }
  }
  for (const box of [...finished].reverse()) {
    box.below = box.below.filter((next) => next.visit.order < box.visit.order);
    for (const next of box.below) {
      next.above.push(box);
      next.layer = Math.max(next.layer, box.layer + 1);
    }
  }
  // Channels are shorter if what has as many consumers as producers lies just above the first of them.
  for (const box of finished.filter((box) => box.below.length >= Math.max(1, box.above.length))) {
    box.layer = -largest(box.below.map((next) => -next.layer), -Infinity) - 1;
  }
  const layers = [];
  for (const box of finished) (layers[box.layer] ??= []).push(box);
  return layers.filter(Boolean);
}

/** Breaks the layers that would make the group much wider than it is tall. */
function wrapped(layers) {
  const area = layers.flat().reduce((sum, box) => sum + (box.width + GAP_ACROSS) * (box.height + GAP_DOWN), 0);
  const limit = Math.max(520, 1.3 * Math.sqrt(area));
  return layers.flatMap((layer) => {
    const rows = [[]];
    for (const box of layer) {
      if (rows.at(-1).length && widthOf([...rows.at(-1), box]) > limit) rows.push([]);
      rows.at(-1).push(box);
    }
    return rows;
  });
}

/** Puts each box of a row as near to the middle that it wishes for as the others and the width allow. */
function spread(row, wish, width) {
  row.forEach((box) => (box.wish = wish(box)));
  row.sort((a, b) => a.wish - b.wish);
  // Boxes that would overlap move as one run, by the mean of their shifts from a tightly packed row.
  const runs = [];
  let packed = 0;
  for (const box of row) {
    box.x = packed;
    packed += box.width + GAP_ACROSS;
    let run = { boxes: [box], shift: box.wish - box.width / 2 - box.x };
    while (runs.length && runs.at(-1).shift > run.shift) {
      const before = runs.pop();
      const boxes = [...before.boxes, ...run.boxes];
      run = { boxes, shift: (before.shift * before.boxes.length + run.shift * run.boxes.length) / boxes.length };
    }
    runs.push(run);
  }
  const slack = width - widthOf(row);
  for (const { boxes, shift } of runs) boxes.forEach((box) => (box.x += Math.max(0, Math.min(slack, shift))));
}

/** Makes relative places absolute. */
function settle(group) {
  for (const box of group.members) {
    box.x += group.x;
    box.y += group.y;
    if (box.members) settle(box);
  }
}
