// Lays the graph out in layers, from the top down, by Sugiyama's method:
//
// 1. Drop the edges that close cycles.
// 2. Put each box in a layer below all its producers.
// 3. Sweep over the rows, and move each box towards the mean of its neighbours (the barycentre
//    heuristic), which shortens the edges and removes crossings.
//
// A *group* is a loop or the whole graph. Each loop is laid out alone, and is then one box in its
// parent.

const NODE_HEIGHT = 28;
const MIN_NODE_WIDTH = 50;
const NODE_PADDING = 14;
const CHARACTER_WIDTH = 6.7;
const GAP_ACROSS = 12;
const GAP_DOWN = 24;
const GROUP_PADDING = 12;
const CAPTION_HEIGHT = 18;
/** A group is at least wide enough for a loop's caption. */
const MIN_GROUP_WIDTH = 130;
/** A row that is narrower than this is never wrapped. */
const MIN_WRAP_WIDTH = 520;

/** Returns a box for each operator and for each loop that holds any, and the box of the whole. */
function layOutGraph() {
  const root = newBox(null, 0, 0);
  /** @type {Map<number, LayoutBox>} */
  const loopBoxes = new Map();

  /**
   * A loop's box is made when it is first needed, so an empty loop gets none.
   * @param {number | null} loop
   * @returns {LayoutBox}
   */
  function groupOf(loop) {
    if (loop === null) return root;
    const group = loopBoxes.get(loop) ?? newBox(groupOf(loops[loop].parent), 0, 0);
    loopBoxes.set(loop, group);
    return group;
  }

  const boxes = operators.map(({ loop, name }) => {
    const width = Math.max(MIN_NODE_WIDTH, NODE_PADDING + CHARACTER_WIDTH * name.length);
    return newBox(groupOf(loop), width, NODE_HEIGHT);
  });
  for (const channel of channels) {
    if (!channel.back) addEdge(boxes[channel.from], boxes[channel.to]);
  }
  arrangeGroup(root);
  makePlacesAbsolute(root);
  return { boxes, loopBoxes, whole: root };
}

/**
 * Makes a box, and adds it to the members of `parent`.
 * @param {LayoutBox | null} parent
 * @param {number} width
 * @param {number} height
 */
function newBox(parent, width, height) {
  const place = { x: 0, y: 0, layer: 0, target: 0 };
  /** @type {LayoutBox} */
  const box = { ...place, width, height, parent, members: [], above: [], below: [] };
  parent?.members.push(box);
  return box;
}

/**
 * Adds an edge in the innermost group that holds both boxes, between their ancestors there.
 * @param {LayoutBox} producer
 * @param {LayoutBox} consumer
 */
function addEdge(producer, consumer) {
  /** @type {(box: LayoutBox) => LayoutBox[]} */
  const pathFromRoot = (box) => (box.parent ? [...pathFromRoot(box.parent), box] : []);
  const from = pathFromRoot(producer);
  const to = pathFromRoot(consumer);
  const depth = from.findIndex((box, depth) => box !== to[depth]);
  if (depth >= 0) from[depth].below.push(to[depth]);
}

/**
 * Places a group's members relative to its corner, and sets its size.
 * @param {LayoutBox} group
 */
function arrangeGroup(group) {
  for (const member of group.members) {
    if (member.members.length > 0) arrangeGroup(member);
  }
  const rows = wrapWideLayers(assignLayers(group.members));
  let y = GROUP_PADDING + (group.parent ? CAPTION_HEIGHT : 0);
  for (const row of rows) {
    for (const box of row) box.y = y;
    y += largest(row.map((box) => box.height)) + GAP_DOWN;
  }
  const width = largest(rows.map(rowWidth), MIN_GROUP_WIDTH);
  placeAcross(rows, width);
  for (const box of group.members) box.x += GROUP_PADDING;
  group.width = width + 2 * GROUP_PADDING;
  group.height = Math.max(y - GAP_DOWN, 0) + GROUP_PADDING;
}

/** @param {LayoutBox[]} row */
function rowWidth(row) {
  return row.reduce((width, box) => width + box.width + GAP_ACROSS, -GAP_ACROSS);
}

/**
 * Returns the boxes in the postorder of a depth-first search that starts at the sources.
 * @param {LayoutBox[]} boxes
 */
function postorder(boxes) {
  const fed = new Set(boxes.flatMap((box) => box.below));
  const sources = boxes.filter((box) => !fed.has(box));
  const visited = new Set();
  const order = [];
  // The stack is explicit, because a long chain of operators would overflow the browser's.
  /** @type {{ box: LayoutBox, nextEdge: number }[]} */
  const stack = [];
  /** @param {LayoutBox} box */
  function visit(box) {
    if (visited.has(box)) return;
    visited.add(box);
    stack.push({ box, nextEdge: 0 });
  }
  for (const start of [...sources, ...boxes]) {
    visit(start);
    while (stack.length > 0) {
      const top = stack[stack.length - 1];
      if (top.nextEdge < top.box.below.length) {
        visit(top.box.below[top.nextEdge++]);
      } else {
        order.push(top.box);
        stack.pop();
      }
    }
  }
  return order;
}

/**
 * Drops the edges that close cycles, and returns the layers of what is left.
 * @param {LayoutBox[]} boxes
 */
function assignLayers(boxes) {
  const consumersFirst = postorder(boxes);
  const passed = new Set();
  for (const box of [...consumersFirst].reverse()) {
    // An edge to a box that is no earlier in postorder is a back edge.
    passed.add(box);
    box.below = box.below.filter((consumer) => !passed.has(consumer));
    for (const consumer of box.below) {
      consumer.above.push(box);
      consumer.layer = Math.max(consumer.layer, box.layer + 1);
    }
  }
  // A box with at least as many consumers as producers moves down to just above its first consumer.
  // That does not lengthen its edges in sum, and often shortens them.
  for (const box of consumersFirst) {
    if (box.below.length >= Math.max(1, box.above.length)) {
      box.layer = smallest(box.below.map((consumer) => consumer.layer)) - 1;
    }
  }
  /** @type {LayoutBox[][]} */
  const layers = [];
  for (const box of consumersFirst) {
    layers[box.layer] ??= [];
    layers[box.layer].push(box);
  }
  return layers.filter((layer) => layer !== undefined);
}

/**
 * Returns rows. A layer that would make the group much wider than it is tall becomes several.
 * @param {LayoutBox[][]} layers
 */
function wrapWideLayers(layers) {
  const area = sum(layers.flat().map((box) => (box.width + GAP_ACROSS) * (box.height + GAP_DOWN)));
  const maxWidth = Math.max(MIN_WRAP_WIDTH, 1.3 * Math.sqrt(area));
  const rows = [];
  for (const layer of layers) {
    /** @type {LayoutBox[]} */
    let row = [];
    for (const box of layer) {
      if (row.length > 0 && rowWidth([...row, box]) > maxWidth) {
        rows.push(row);
        row = [];
      }
      row.push(box);
    }
    rows.push(row);
  }
  return rows;
}

/**
 * Sets the `x` of each box, by sweeps that go down and up in turn.
 * @param {LayoutBox[][]} rows
 * @param {number} width
 */
function placeAcross(rows, width) {
  const ONE_SIDED_SWEEPS = 6;
  const TWO_SIDED_SWEEPS = 3;
  for (const row of rows) placeRow(row, () => width / 2, width);
  for (let sweep = 0; sweep < ONE_SIDED_SWEEPS + TWO_SIDED_SWEEPS; sweep++) {
    const goesUp = sweep % 2 === 1;
    // The first sweeps look only at the rows that they have passed, and the last at both sides.
    /** @param {LayoutBox} box */
    const neighboursOf = (box) => {
      if (sweep >= ONE_SIDED_SWEEPS) return [...box.above, ...box.below];
      return goesUp ? box.below : box.above;
    };
    /** @param {LayoutBox} box */
    const barycentre = (box) => {
      const centres = neighboursOf(box).map(centreX);
      return centres.length > 0 ? sum(centres) / centres.length : centreX(box);
    };
    for (const row of goesUp ? [...rows].reverse() : rows) placeRow(row, barycentre, width);
  }
}

/**
 * Sorts a row by `targetOf`, and puts each box's centre as near to its target as the other boxes
 * and the width allow.
 *
 * This is the pool-adjacent-violators algorithm. The boxes start tightly packed, and each wants a
 * shift to the right. A box that wants a smaller shift than its left neighbour would overlap it, so
 * the two join in a block that moves by the mean of their shifts.
 * @param {LayoutBox[]} row
 * @param {(box: LayoutBox) => number} targetOf
 * @param {number} width
 */
function placeRow(row, targetOf, width) {
  for (const box of row) box.target = targetOf(box);
  row.sort((a, b) => a.target - b.target);
  /** @type {Block[]} */
  const blocks = [];
  let packedX = 0;
  for (const box of row) {
    box.x = packedX;
    packedX += box.width + GAP_ACROSS;
    let block = { boxes: [box], shift: box.target - box.width / 2 - box.x };
    while (blocks.length > 0 && blocks[blocks.length - 1].shift > block.shift) {
      block = joinBlocks(blocks[blocks.length - 1], block);
      blocks.pop();
    }
    blocks.push(block);
  }
  const maxShift = width - rowWidth(row);
  for (const { boxes, shift } of blocks) {
    for (const box of boxes) box.x += Math.max(0, Math.min(maxShift, shift));
  }
}

/**
 * @param {Block} left
 * @param {Block} right
 * @returns {Block}
 */
function joinBlocks(left, right) {
  const boxes = [...left.boxes, ...right.boxes];
  const totalShift = left.shift * left.boxes.length + right.shift * right.boxes.length;
  return { boxes, shift: totalShift / boxes.length };
}

/** @param {LayoutBox} group */
function makePlacesAbsolute(group) {
  for (const box of group.members) {
    box.x += group.x;
    box.y += group.y;
    makePlacesAbsolute(box);
  }
}
