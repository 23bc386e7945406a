// Lets an SVG drawing be moved and zoomed, by setting its `viewBox`.
//
// A scale is the number of pixels on the screen for one unit of the drawing.

const MAX_SCALE = 8;
/** Fitting a small box does not enlarge it more than this. */
const MAX_FIT_SCALE = 1.4;
const MIN_LEGIBLE_SCALE = 0.55;
/** Below this, text is hidden. It cannot be read there, and is most of the cost of drawing. */
const MIN_TEXT_SCALE = 0.22;
const BUTTON_ZOOM_FACTOR = 1.5;
/** A press that moves by fewer pixels is a click, and not a drag. */
const MIN_DRAG_PIXELS = 4;
const REVEAL_MARGIN = 50;
const KEY_PAN_PIXELS = 80;

class Viewport {
  /**
   * Shows the box `whole` of `drawing`, and adds buttons to the heading before it.
   * @param {HTMLElement} drawing
   * @param {Box} whole
   */
  constructor(drawing, whole) {
    this.drawing = drawing;
    this.section = /** @type {HTMLElement} */ (drawing.parentElement);
    this.whole = whole;
    // The point of the drawing that is in the middle of the pane.
    this.x = 0;
    this.y = 0;
    this.scale = 1;
    /**
     * The box to fit again when the pane changes size. It is null once the user has moved the view.
     * @type {Box | null}
     */
    this.fitted = whole;
    /**
     * The box round the choice, with a margin.
     * @type {Box | null}
     */
    this.chosen = null;

    this.listenToWheel();
    this.listenToDrags();
    this.listenToKeys();
    onClick(drawing, clearChoice);
    this.addButtons();
    const observer = new ResizeObserver(() => this.followResize());
    observer.observe(this.section);
    onLeavingPhase(() => observer.disconnect());
    this.fit(whole);
  }

  /** @param {Box[]} boxes */
  setChosen(boxes) {
    this.chosen = boxes.length > 0 ? boundingBox(boxes, REVEAL_MARGIN) : null;
  }

  /** Brings the choice into sight, unless it is in sight and legible already. */
  revealChosen() {
    if (!this.chosen) return;
    if (!this.isInSight(this.chosen) || this.scale < MIN_LEGIBLE_SCALE) this.fit(this.chosen);
  }

  /**
   * Brings the box that has the keyboard's focus into sight, at a legible scale.
   * @param {Box} box
   */
  showFocus(box) {
    if (this.scale >= MIN_LEGIBLE_SCALE && this.isInSight(boundingBox([box], REVEAL_MARGIN)))
      return;
    this.x = centreX(box);
    this.y = centreY(box);
    this.scale = Math.max(this.scale, MIN_LEGIBLE_SCALE);
    this.fitted = null;
    this.draw();
  }

  /** Keeps the choice in sight when the pane changes size, or comes back from being hidden. */
  followResize() {
    if (this.pane().width === 0) return;
    if (this.fitted) this.fit(this.fitted);
    else this.draw();
    if (this.chosen && !this.isInSight(this.chosen)) this.fit(this.chosen);
  }

  /** @param {Box} box Its margin of `REVEAL_MARGIN` need not be in sight. */
  isInSight(box) {
    /** @type {(offset: number, length: number) => number} */
    const pixelsNeeded = (offset, length) =>
      2 * this.scale * (Math.abs(offset) + length / 2 - REVEAL_MARGIN);
    const pane = this.pane();
    return (
      pixelsNeeded(centreX(box) - this.x, box.width) <= pane.width &&
      pixelsNeeded(centreY(box) - this.y, box.height) <= pane.height
    );
  }

  pane() {
    return this.drawing.getBoundingClientRect();
  }

  draw() {
    const pane = this.pane();
    const width = pane.width / this.scale;
    const height = pane.height / this.scale;
    this.drawing.classList.toggle("far", this.scale < MIN_TEXT_SCALE);
    const viewBox = [this.x - width / 2, this.y - height / 2, width, height];
    this.drawing.setAttribute("viewBox", viewBox.join(" "));
  }

  /**
   * A hidden pane has no size, and gets the scale 1.
   * @param {Box} box
   */
  scaleToFit(box) {
    const pane = this.pane();
    return Math.min(MAX_FIT_SCALE, pane.width / box.width, pane.height / box.height) || 1;
  }

  /** @param {Box} box */
  fit(box) {
    this.x = centreX(box);
    this.y = centreY(box);
    this.scale = this.scaleToFit(box);
    this.fitted = box;
    this.draw();
  }

  /**
   * The point that is `across` and `down` pixels from the middle of the pane stays still.
   * @param {number} factor
   */
  zoom(factor, across = 0, down = 0) {
    const minScale = this.scaleToFit(this.whole) / 4;
    const scale = Math.min(MAX_SCALE, Math.max(minScale, this.scale * factor));
    this.x = this.x + across / this.scale - across / scale;
    this.y = this.y + down / this.scale - down / scale;
    this.scale = scale;
    this.fitted = null;
    this.draw();
  }

  /**
   * @param {number} across
   * @param {number} down
   */
  pan(across, down) {
    this.x -= across / this.scale;
    this.y -= down / this.scale;
    this.fitted = null;
    this.draw();
  }

  listenToWheel() {
    const PIXELS_PER_LINE = 30;
    const PIXELS_PER_FACTOR_OF_E = 400;
    /** @param {WheelEvent} event */
    const onWheel = (event) => {
      event.preventDefault();
      const { left, top, width, height } = this.pane();
      const isInPixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL;
      const pixels = isInPixels ? event.deltaY : event.deltaY * PIXELS_PER_LINE;
      const factor = Math.exp(-pixels / PIXELS_PER_FACTOR_OF_E);
      this.zoom(factor, event.clientX - left - width / 2, event.clientY - top - height / 2);
    };
    this.drawing.addEventListener("wheel", onWheel, { passive: false });
  }

  listenToDrags() {
    /** @type {PointerEvent | null} The last event of the press that is going on, if one is. */
    let lastEvent = null;
    let isDrag = false;
    this.drawing.addEventListener("pointerdown", (event) => {
      lastEvent = event;
      isDrag = false;
    });
    const { signal } = whileShown;
    addEventListener("pointerup", () => (lastEvent = null), { signal });
    /** @param {PointerEvent} event */
    const followPointer = (event) => {
      if (!lastEvent) return;
      const across = event.clientX - lastEvent.clientX;
      const down = event.clientY - lastEvent.clientY;
      if (!isDrag && Math.hypot(across, down) < MIN_DRAG_PIXELS) return;
      lastEvent = event;
      isDrag = true;
      this.pan(across, down);
    };
    addEventListener("pointermove", followPointer, { signal });
    // The browser ends a drag with a click, which must not change the choice.
    /** @param {Event} event */
    const ignoreAfterDrag = (event) => {
      if (isDrag) event.stopPropagation();
    };
    this.drawing.addEventListener("click", ignoreAfterDrag, { capture: true });
  }

  listenToKeys() {
    /** @type {Record<string, () => void>} */
    const zooms = {
      "+": () => this.zoom(BUTTON_ZOOM_FACTOR),
      "=": () => this.zoom(BUTTON_ZOOM_FACTOR),
      "-": () => this.zoom(1 / BUTTON_ZOOM_FACTOR),
      0: () => this.fit(this.whole),
    };
    /** @type {Record<string, () => void>} */
    const pans = {
      ArrowLeft: () => this.pan(KEY_PAN_PIXELS, 0),
      ArrowRight: () => this.pan(-KEY_PAN_PIXELS, 0),
      ArrowUp: () => this.pan(0, KEY_PAN_PIXELS),
      ArrowDown: () => this.pan(0, -KEY_PAN_PIXELS),
    };
    onKey(this.drawing, ({ key, shiftKey }) => {
      const action = zooms[key] ?? (shiftKey ? pans[key] : undefined);
      action?.();
      return action !== undefined;
    });
  }

  addButtons() {
    /** @type {(text: string, title: string, action: () => void) => HTMLElement} */
    const button = (text, title, action) => onClick(html("button", { title }, text), action);
    const wide = button("Wide", "Give this drawing most of the page", () => {
      const isWide = this.section.classList.toggle("wide");
      wide.setAttribute("aria-pressed", String(isWide));
    });
    this.drawing.previousElementSibling?.append(
      button("−", "Zoom out", () => this.zoom(1 / BUTTON_ZOOM_FACTOR)),
      button("+", "Zoom in", () => this.zoom(BUTTON_ZOOM_FACTOR)),
      button("Fit", "Show all that is in use", () => this.fit(this.whole)),
      wide,
    );
  }
}
