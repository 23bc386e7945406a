// Points, boxes and the SVG paths for them.
//
// A point is `[x, y]`, and a box is `{ x, y, width, height }`. The y axis points down.

/** @param {Point[]} points */
function polylinePath(points) {
  return `M${points.map(([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L")}`;
}

/** @param {Box} box */
function boxPath({ x, y, width, height }) {
  return `M${x} ${y}h${width}v${height}h${-width}z`;
}

/**
 * A path has no command for a circle, so this draws two halves.
 * @param {Point} centre
 * @param {number} radius
 */
function circlePath([x, y], radius) {
  /** @param {number} across */
  const halfCircle = (across) => `a${radius} ${radius} 0 1 0 ${across} 0`;
  return `M${x - radius} ${y}${halfCircle(2 * radius)}${halfCircle(-2 * radius)}`;
}

/** @param {Box} box */
const centreX = (box) => box.x + box.width / 2;
/** @param {Box} box */
const centreY = (box) => box.y + box.height / 2;

/**
 * Returns the box that holds all `boxes` with a margin. A negative margin shrinks it.
 * @param {Box[]} boxes
 * @param {number} margin
 * @returns {Box}
 */
function boundingBox(boxes, margin) {
  const x = smallest(boxes.map((box) => box.x)) - margin;
  const y = smallest(boxes.map((box) => box.y)) - margin;
  const width = largest(boxes.map((box) => box.x + box.width - x)) + margin;
  const height = largest(boxes.map((box) => box.y + box.height - y)) + margin;
  return { x, y, width, height };
}

/**
 * Returns points along the cubic Bézier curve that has these four control points.
 * @param {Point[]} controls
 * @returns {Point[]}
 */
function bezierPoints(controls) {
  const SEGMENTS = 20;
  return Array.from({ length: SEGMENTS + 1 }, (_, step) => {
    const t = step / SEGMENTS;
    const u = 1 - t;
    const weights = [u ** 3, 3 * u * u * t, 3 * u * t * t, t ** 3];
    return [0, 1].map((axis) => sum(controls.map((point, at) => weights[at] * point[axis])));
  });
}

/**
 * Returns the point that is `fraction` of the way along the line through `points`.
 * @param {Point[]} points
 * @param {number} fraction
 * @returns {Point}
 */
function pointAlong(points, fraction) {
  /** @type {(from: Point, to: Point) => number} */
  const distance = ([x0, y0], [x1, y1]) => Math.hypot(x1 - x0, y1 - y0);
  const lengths = points.slice(1).map((end, segment) => distance(points[segment], end));
  let remaining = fraction * sum(lengths);
  let segment = 0;
  while (segment < lengths.length - 1 && remaining > lengths[segment]) {
    remaining -= lengths[segment];
    segment++;
  }
  const end = points[segment + 1];
  const length = lengths[segment] || 1;
  return points[segment].map((start, axis) => start + ((end[axis] - start) * remaining) / length);
}
