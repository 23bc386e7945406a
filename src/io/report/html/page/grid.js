// Draws the grid: the PEs, the memory ports, and each channel's route over the tracks.
//
// A cell's switch lies at the south-east corner of its PE, and the tracks run between the PEs. An
// operator's `seat` is its cell, with the number of its memory port or else null.

/** The distance from one cell to the next. */
const PITCH = 66;
const PE_SIZE = 44;
const SWITCH_SIZE = 18;
/** A port is so much wider than a PE. */
const PORT_EXTRA_WIDTH = 12;
const PORT_HEIGHT = 34;
/** The space for the numbers of the rows and columns. */
const RULER_SIZE = 14;
/** The unit vector of each of a track's directions, in the order of `Direction`. */
const DIRECTIONS = [
  { east: 0, south: -1 },
  { east: 1, south: 0 },
  { east: 0, south: 1 },
  { east: -1, south: 0 },
];

/** A run with no grid draws none, so its tile may have any size. All phases have the same. */
const tile = phase.grid?.tile ?? { columns: 1, rows: 1, across: 1 };
const TILE_GAP = phase.grid ? gapBetweenTiles(phase.grid) : 0;

/**
 * Returns the space between two tiles that lie side by side, which holds the ports of both.
 * @param {Grid} grid
 */
function gapBetweenTiles({ ports, classes }) {
  const westPorts = ports.filter(({ column, west }) => west && column === 0).length;
  const portsPerRow = Math.ceil(westPorts / Math.max(classes.length, tile.rows));
  return 2 * PITCH * portsPerRow + PITCH;
}

/**
 * @param {number} row
 * @param {number} column
 * @returns {Box}
 */
function peBox(row, column) {
  const x = column * PITCH + Math.floor(column / tile.columns) * TILE_GAP;
  const y = (row + Math.floor(row / tile.rows)) * PITCH;
  return { x, y, width: PE_SIZE, height: PE_SIZE };
}

/**
 * @param {number} row
 * @param {number} column
 * @returns {Point}
 */
function switchCentre(row, column) {
  const { x, y } = peBox(row, column);
  const offset = (PITCH + PE_SIZE) / 2;
  return [x + offset, y + offset];
}

/** @param {Grid} grid */
function drawGrid(grid) {
  const ports = portBoxes(grid.ports);
  const tracks = toRecords(grid.tracks);
  const segments = trackSegments(tracks);
  /** @param {Seat} seat */
  const siteBox = ({ row, column, port }) => (port === null ? peBox(row, column) : ports[port]);
  /** @param {Operator} operator */
  const toSwitch = (operator) => pointsToSwitch(seatOf(operator), siteBox(seatOf(operator)));

  const wires = channels.map((channel) => {
    const points = [
      ...toSwitch(operators[channel.from]),
      ...routeOf(channel, tracks).flatMap((track) => segments[track]),
      ...toSwitch(operators[channel.to]).reverse(),
    ];
    const classes = wireClasses(channel, ["bit", "packets"]);
    return { points, element: svg("path", { class: classes, d: polylinePath(points) }) };
  });
  const marks = [];
  for (const [title, members] of operatorsBySite()) {
    marks.push(siteMark(title, members, siteBox(seatOf(members[0]))));
  }
  const { elements: tiles, showLink } = drawTiles(tileBoxes(grid.classes));
  const backdrop = [
    ...allSites(grid.classes, ports),
    ...tiles,
    stageDots(tracks, segments),
    ...rulers(grid.classes),
  ];
  const whole = areaInUse(marks, segments);
  return makeView(byId("grid"), { backdrop, frames: [], wires, marks, whole, showLink });
}

/**
 * Every operator has a seat in a run that has a grid.
 * @param {Operator} operator
 */
function seatOf(operator) {
  return /** @type {Seat} */ (operator.seat);
}

/** Returns a map from the title of each site in use to its operators. A scratchpad has several. */
function operatorsBySite() {
  /** @type {Map<string, Operator[]>} */
  const sites = new Map();
  for (const operator of operators) {
    const { row, column, port } = seatOf(operator);
    const title = port === null ? `PE at row ${row}, column ${column}` : `Memory port ${port}`;
    sites.set(title, [...(sites.get(title) ?? []), operator]);
  }
  return sites;
}

/**
 * Returns the numbers of a channel's tracks, from its producer to its consumer.
 * @param {Channel} channel
 * @param {Track[]} tracks
 */
function routeOf(channel, tracks) {
  const route = [];
  for (let track = channel.track; track !== null; track = tracks[track].source) route.push(track);
  return route.reverse();
}

/**
 * Ports lie beyond the edge, level with their switch. Those of one switch stand side by side.
 * @param {Grid["ports"]} ports
 * @returns {Box[]}
 */
function portBoxes(ports) {
  const placedAt = new Map();
  return ports.map(({ row, column, west }) => {
    const key = `${row} ${column} ${west}`;
    const nth = (placedAt.get(key) ?? 0) + 1;
    placedAt.set(key, nth);
    const distance = nth * PITCH + PORT_EXTRA_WIDTH;
    const [, switchY] = switchCentre(row, column);
    return {
      x: peBox(row, column).x + (west ? -distance : distance),
      y: switchY - PORT_HEIGHT / 2,
      width: PE_SIZE + PORT_EXTRA_WIDTH,
      height: PORT_HEIGHT,
    };
  });
}

/**
 * Returns the two ends of each track. A track keeps to the right in a lane of its own.
 * The lanes for words are on the inside, and those for bits on the outside.
 * @param {Track[]} tracks
 * @returns {Point[][]}
 */
function trackSegments(tracks) {
  /** @param {Track[]} some */
  const lanesFor = (some) => largest(some.map((track) => track.index + 1));
  const wordLanes = lanesFor(tracks.filter((track) => !track.bit));
  const bitLanes = lanesFor(tracks.filter((track) => track.bit));
  return tracks.map(({ row, column, toward, bit, index }) => {
    const [x, y] = switchCentre(row, column);
    const { east, south } = DIRECTIONS[toward];
    const lane = bit ? wordLanes + index : index;
    const aside = ((lane + 0.6) * SWITCH_SIZE) / 2 / (wordLanes + bitLanes);
    /** @param {number} along */
    const point = (along) => [x + east * along - south * aside, y + south * along + east * aside];
    return [point(SWITCH_SIZE / 2), point(PITCH - SWITCH_SIZE / 2)];
  });
}

/**
 * Returns the two ends of the short line from a site to its switch.
 * @param {Seat} seat
 * @param {Box} box
 * @returns {Point[]}
 */
function pointsToSwitch(seat, box) {
  const [x, y] = switchCentre(seat.row, seat.column);
  if (seat.port === null) {
    const peCorner = [box.x + PE_SIZE - 2, box.y + PE_SIZE - 2];
    return [peCorner, [x - 7, y - 7]];
  }
  const isWest = box.x < x;
  const portEdge = isWest ? box.x + box.width : box.x;
  const switchEdge = isWest ? x - SWITCH_SIZE / 2 : x + SWITCH_SIZE / 2;
  return [
    [portEdge, y],
    [switchEdge, y],
  ];
}

/**
 * A site shows the first two parts of its operator's name, cut to fit.
 * @param {string} title
 * @param {Operator[]} members
 * @param {Box} box
 * @returns {DrawnMark}
 */
function siteMark(title, members, box) {
  const isScratchpad = members.length > 1;
  const words = isScratchpad ? ["pad", `${members.length} ops`] : members[0].name.split(/[._]/);
  const isPort = seatOf(members[0]).port !== null;
  const x = centreX(box);
  const y = centreY(box);
  const shape = svg("rect", { ...box, rx: isPort ? 14 : 6 });
  const tooltip = svg("title", {}, [title, ...members.map(operatorName)].join("\n"));
  const firstLine = svg("text", { x, y: words.length > 1 ? y - 5 : y }, words[0].slice(0, 7));
  const secondLine = svg("text", { class: "small", x, y: y + 7 }, (words[1] ?? "").slice(0, 8));
  const element = svg("g", { class: "site" }, shape, tooltip, firstLine, secondLine);
  return { title, box, members, element, shape };
}

/**
 * Draws every site faintly, as one path for each class. Marks then cover those in use.
 * @param {string[]} classes
 * @param {Box[]} ports
 */
function allSites(classes, ports) {
  /** @type {(box: Box, by: number) => string} */
  const inset = (box, by) => boxPath(boundingBox([box], -by));
  const portOutlines = ports.map((box) => inset(box, 5));
  const outlines = CLASSES.map(({ name }) => (name === "port" ? portOutlines : []));
  for (const [row, digits] of classes.entries()) {
    for (const [column, digit] of [...digits].entries()) {
      outlines[Number(digit)].push(inset(peBox(row, column), 2));
    }
  }
  return CLASSES.map(({ colour }, index) =>
    svg("path", { class: "spare", fill: colour, d: outlines[index].join("") }),
  );
}

/**
 * Draws a dot at the start of each track that has a register stage.
 * @param {Track[]} tracks
 * @param {Point[][]} segments
 */
function stageDots(tracks, segments) {
  const staged = segments.filter((_, track) => tracks[track].staged);
  const dots = staged.map(([start]) => circlePath(start, 1.8));
  return svg("path", { class: "stages", d: dots.join("") });
}

/**
 * Returns the box of each tile that is shown, by its number. A fabric of one tile has none.
 * @param {string[]} classes
 */
function tileBoxes(classes) {
  /** @type {Map<number, Box>} */
  const boxes = new Map();
  if (!data.network) return boxes;
  const size = { width: tile.columns * PITCH, height: tile.rows * PITCH };
  for (let row = 0; row < classes.length; row += tile.rows) {
    for (let column = 0; column < classes[0].length; column += tile.columns) {
      const number = (row / tile.rows) * tile.across + column / tile.columns;
      boxes.set(number, boundingBox([{ ...peBox(row, column), ...size }], 6));
    }
  }
  return boxes;
}

/**
 * Draws a frame round each tile. Returns the elements, and a function that shows a link on them.
 * @param {Map<number, Box>} boxes
 */
function drawTiles(boxes) {
  const tiles = [...boxes].map(([number, box]) => {
    const below = { x: centreX(box), y: box.y + box.height + 16 };
    const frame = svg("rect", { ...box, class: "tile", "data-tile": number, rx: 8 });
    const caption = svg("text", { class: "tile", ...below }, `tile ${number}`);
    return { number, box, frame, caption };
  });
  const arrow = svg("path", { class: "link" });

  /** @param {Link} [link] */
  function showLink(link) {
    const lit = [];
    for (const { number, box, frame } of tiles) {
      const isSource = frame.classList.toggle("source", !!link?.sources.includes(number));
      const isDestination = frame.classList.toggle(
        "destination",
        !!link?.destinations.includes(number),
      );
      if (isSource || isDestination || link?.joins?.includes(number)) lit.push(box);
    }
    const [from, to] = (link?.joins ?? []).map((number) => boxes.get(number));
    arrow.setAttribute("d", from && to ? arrowPath(from, to) : "");
    return lit;
  }

  return {
    elements: [...tiles.flatMap(({ frame, caption }) => [frame, caption]), arrow],
    showLink,
  };
}

/**
 * Returns the path of an arrow from the centre of one box to that of another.
 * @param {Box} from
 * @param {Box} to
 */
function arrowPath(from, to) {
  const HEAD_LENGTH = 2 * PITCH;
  const HEAD_ANGLE = 0.5;
  const start = [centreX(from), centreY(from)];
  const tip = [centreX(to), centreY(to)];
  const backwards = Math.atan2(start[1] - tip[1], start[0] - tip[0]);
  const [left, right] = [backwards - HEAD_ANGLE, backwards + HEAD_ANGLE].map((angle) => [
    tip[0] + HEAD_LENGTH * Math.cos(angle),
    tip[1] + HEAD_LENGTH * Math.sin(angle),
  ]);
  return polylinePath([start, tip]) + polylinePath([left, tip, right]);
}

/**
 * Draws the numbers of the rows on the left, and those of the columns on top.
 * @param {string[]} classes
 */
function rulers(classes) {
  const OUTSIDE = -11;
  /** @type {(x: number, y: number, number: number) => SVGElement} */
  const label = (x, y, number) => svg("text", { class: "ruler", x, y }, number);
  const rows = classes.map((_, row) => label(OUTSIDE, centreY(peBox(row, 0)), row));
  const columns = [...classes[0]].map((_, column) =>
    label(centreX(peBox(0, column)), OUTSIDE, column),
  );
  return [...rows, ...columns];
}

/**
 * Returns the box round the sites and tracks in use, with more space on the rulers' sides.
 * @param {DrawnMark[]} marks
 * @param {Point[][]} segments
 */
function areaInUse(marks, segments) {
  const trackEnds = segments.flat().map(([x, y]) => ({ x, y, width: 0, height: 0 }));
  const inUse = boundingBox([...marks.map((mark) => mark.box), ...trackEnds], 14);
  const withRulers = { ...inUse, x: inUse.x - RULER_SIZE, y: inUse.y - RULER_SIZE };
  return boundingBox([inUse, withRulers], 0);
}
