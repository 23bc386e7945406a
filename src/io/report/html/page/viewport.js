// Lets a drawing be dragged and zoomed.

/** Shows `whole` at first. Gives a function that brings some boxes into sight. */
function viewport(drawing, whole) {
  const LARGEST_FIT = 1.4;
  const SMALLEST_LEGIBLE = 0.55;
  let [x, y, scale] = [0, 0, 1];
  let [grip, hasDragged, hasMoved] = [null, false, false];
  const size = () => drawing.getBoundingClientRect();

  function draw() {
    const [width, height] = [size().width / scale, size().height / scale];
    // Text too small to read is most of the cost of a large drawing.
    drawing.classList.toggle("far", scale < 0.22);
    drawing.setAttribute("viewBox", `${x - width / 2} ${y - height / 2} ${width} ${height}`);
  }

  const scaleFor = (box) => Math.min(LARGEST_FIT, size().width / box.width, size().height / box.height) || 1;

  function fit(box) {
    [x, y, scale, hasMoved] = [box.x + box.width / 2, box.y + box.height / 2, scaleFor(box), box !== whole];
    draw();
  }

  /** The point that is `across` and `down` from the middle stays still. */
  function zoom(factor, across = 0, down = 0) {
    const next = Math.min(8, Math.max(scaleFor(whole) / 4, scale * factor));
    [x, y, scale, hasMoved] = [x + across / scale - across / next, y + down / scale - down / next, next, true];
    draw();
  }

  drawing.addEventListener("wheel", (event) => {
    event.preventDefault();
    const { left, top, width, height } = size();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    zoom(Math.exp(-pixels / 400), event.clientX - left - width / 2, event.clientY - top - height / 2);
  }, { passive: false });
  drawing.addEventListener("pointerdown", (event) => ([grip, hasDragged] = [event, false]));
  addEventListener("pointerup", () => (grip = null));
  addEventListener("pointermove", (event) => {
    if (!grip) return;
    const [across, down] = [event.clientX - grip.clientX, event.clientY - grip.clientY];
    if (!hasDragged && Math.hypot(across, down) < 4) return;
    [x, y, grip, hasDragged, hasMoved] = [x - across / scale, y - down / scale, event, true, true];
    draw();
  });
  drawing.addEventListener("click", (event) => hasDragged && event.stopPropagation(), { capture: true });
  onClick(drawing, () => choose("", []));

  const button = (text, title, action) => onClick(html("button", { title }, text), action);
  const widen = button("Wide", "Give this drawing most of the page", () =>
    widen.setAttribute("aria-pressed", drawing.parentElement.classList.toggle("wide")));
  drawing.previousElementSibling.append(
    button("−", "Zoom out", () => zoom(1 / 1.5)),
    button("+", "Zoom in", () => zoom(1.5)),
    button("Fit", "Show all that is in use", () => fit(whole)),
    widen,
  );
  new ResizeObserver(() => (hasMoved ? draw() : fit(whole))).observe(drawing.parentElement);
  fit(whole);

  return (boxes) => {
    const box = around(boxes, 50);
    const reach = (start, length, middle) => 2 * scale * (Math.abs(start + length / 2 - middle) + length / 2 - 50);
    const isInSight = reach(box.x, box.width, x) <= size().width && reach(box.y, box.height, y) <= size().height;
    if (!isInSight || scale < SMALLEST_LEGIBLE) fit(box);
  };
}
