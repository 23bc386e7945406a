// Draws the grid. A cell's switch lies at its PE's south-east corner, and tracks run between the PEs.

const [PITCH, PE_SIZE, SWITCH_SIZE] = [66, 44, 18];
const STEPS = [[0, -1], [1, 0], [0, 1], [-1, 0]];

const tile = data.grid?.tile;
/** Between two tiles there is room for the ports of both. */
const TILE_GAP = tile && 2 * PITCH * Math.ceil((data.grid.ports.filter(({ column, west }) => west && !column).length
  / Math.max(data.grid.classes.length, tile.rows))) + PITCH;

const leftOf = (column) => column * PITCH + Math.floor(column / tile.columns) * TILE_GAP;
const topOf = (row) => (row + Math.floor(row / tile.rows)) * PITCH;
const switchAt = (row, column) => [leftOf(column), topOf(row)].map((at) => at + (PITCH + PE_SIZE) / 2);
const peBox = (row, column) => ({ x: leftOf(column), y: topOf(row), width: PE_SIZE, height: PE_SIZE });
const square = ({ x, y, width, height }) => `M${x} ${y}h${width}v${height}h${-width}z`;

function drawGrid(grid) {
  const [ports, tracks] = [portBoxes(grid), trackLines(grid.tracks)];
  const sites = new Map();
  for (const operator of operators) {
    const { row, column, port } = operator.seat;
    const title = port === null ? `PE at row ${row}, column ${column}` : `Memory port ${port}`;
    if (!sites.has(title)) sites.set(title, { title, box: ports[port] ?? peBox(row, column), members: [] });
    sites.get(title).members.push(operator);
    operator.site = sites.get(title);
  }
  const marks = [...sites.values()].map(siteMark);
  const wires = channels.map((channel) => {
    const route = [];
    for (let track = channel.track; track !== null; track = grid.tracks[track].source) route.unshift(...tracks[track]);
    const points = [...terminal(operators[channel.from]), ...route, ...terminal(operators[channel.to]).reverse()];
    const kind = `wire${channel.bit ? " bit" : ""}${channel.packets ? " packets" : ""}`;
    return { points, element: svg("path", { class: kind, d: polyline(points) }) };
  });
  const stages = tracks.filter((_, track) => grid.tracks[track].staged).map(([start]) => disc(start, 1.8));
  const corners = tracks.flat().map(([x, y]) => ({ x, y, width: 0, height: 0 }));
  const inUse = around([...marks.map((mark) => mark.box), ...corners], 14);
  const backdrop = [...tileFrames(grid), ...spareSites(grid, ports), svg("path", { class: "stages", d: stages.join("") }),
    ...rulers(grid)];
  return view(byId("grid"), backdrop, wires, marks, around([inUse, { ...inUse, x: inUse.x - 14, y: inUse.y - 14 }], 0));
}

/** Ports lie beyond the edge, level with their switch. Those of one switch stand side by side. */
function portBoxes(grid) {
  const taken = new Map();
  return grid.ports.map(({ row, column, west }) => {
    const before = taken.get(`${row} ${column} ${west}`) ?? 0;
    taken.set(`${row} ${column} ${west}`, before + 1);
    const x = leftOf(column) + (west ? -1 : 1) * ((before + 1) * PITCH + 12);
    return { x, y: switchAt(row, 0)[1] - 17, width: PE_SIZE + 12, height: 34 };
  });
}

/** The two ends of each track. It keeps to the right, in a lane of its own: words inside, bits outside. */
function trackLines(tracks) {
  const lanes = (bit) => largest(tracks.filter((track) => track.bit === bit).map((track) => track.index + 1));
  const [words, bits] = [lanes(false), lanes(true)];
  return tracks.map(({ row, column, toward, bit, index }) => {
    const [[x, y], [east, south]] = [switchAt(row, column), STEPS[toward]];
    const aside = (((bit ? words : 0) + index + 0.6) * SWITCH_SIZE) / 2 / (words + bits);
    const point = (along) => [x + east * along - south * aside, y + south * along + east * aside];
    return [point(SWITCH_SIZE / 2), point(PITCH - SWITCH_SIZE / 2)];
  });
}

/** The points from an operator to its switch. */
function terminal({ seat, site: { box } }) {
  const [x, y] = switchAt(seat.row, seat.column);
  if (seat.port === null) return [[box.x + PE_SIZE - 2, box.y + PE_SIZE - 2], [x - 7, y - 7]];
  return box.x < x ? [[box.x + box.width, y], [x - SWITCH_SIZE / 2, y]] : [[box.x, y], [x + SWITCH_SIZE / 2, y]];
}

function siteMark(site) {
  const { box, members, title } = site;
  const [word, ...rest] = members.length > 1 ? ["pad", `${members.length} ops`] : members[0].name.split(/[._]/);
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  const shape = svg("rect", { ...box, rx: members[0].seat.port === null ? 6 : 14 });
  const element = svg("g", { class: "site" }, shape, svg("title", {}, [title, ...members.map(nameOf)].join("\n")),
    svg("text", { x, y: rest.length ? y - 5 : y }, word.slice(0, 7)),
    svg("text", { class: "small", x, y: y + 7 }, (rest[0] ?? "").slice(0, 8)));
  return { ...site, element, shape };
}

/** Every site, faintly, as one path for each class. */
function spareSites(grid, ports) {
  const outlines = CLASSES.map(({ name }) => (name === "port" ? ports.map((box) => square(around([box], -5))) : []));
  grid.classes.forEach((classes, row) =>
    [...classes].forEach((digit, column) => outlines[digit].push(square(around([peBox(row, column)], -2)))));
  return outlines.map((paths, at) => svg("path", { class: "spare", fill: CLASSES[at].colour, d: paths.join("") }));
}

function tileFrames({ classes }) {
  const frames = [];
  for (let row = 0; data.network && row < classes.length; row += tile.rows) {
    for (let column = 0; column < classes[0].length; column += tile.columns) {
      const box = around([{ ...peBox(row, column), width: tile.columns * PITCH, height: tile.rows * PITCH }], 6);
      const name = `tile ${(row / tile.rows) * tile.across + column / tile.columns}`;
      frames.push(svg("rect", { ...box, class: "tile", rx: 8 }),
        svg("text", { class: "tile", x: box.x + box.width / 2, y: box.y + box.height + 16 }, name));
    }
  }
  return frames;
}

function rulers({ classes }) {
  const label = (x, y, number) => svg("text", { class: "ruler", x, y }, number);
  return [
    ...classes.map((_, row) => label(-11, topOf(row) + PE_SIZE / 2, row)),
    ...[...classes[0]].map((_, column) => label(leftOf(column) + PE_SIZE / 2, -11, column)),
  ];
}
