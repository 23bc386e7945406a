// Fills the bar of phases: a menu that chooses the one to show, and a timeline of the run.
//
// Each column of the timeline is a slice of the run. The phases that ran in it are stacked, each as
// high as its share of the slice, so the picture stays true however often the phase changes.

const phaseMenu = /** @type {HTMLSelectElement} */ (byId("phase"));

/** @param {Timeline} timeline */
function setUpPhases(timeline) {
  const options = data.phases.map((_, value) => html("option", { value }, phaseTitle(value)));
  phaseMenu.append(...options);
  phaseMenu.addEventListener("change", () => showPhase(Number(phaseMenu.value)));
  const count = data.phases.length;
  onClick(byId("previous-phase"), () => showPhase((phaseNumber + count - 1) % count));
  onClick(byId("next-phase"), () => showPhase((phaseNumber + 1) % count));
  drawTimeline(timeline);
  byId("phases").hidden = false;
}

/** @param {number} number */
function phaseTitle(number) {
  const { at, runs, cycles } = data.phases[number];
  const place = at ? `, ${placeName(at)}` : "";
  const share = runs > 0 ? formatPercent(cycles / Math.max(1, data.observed)) : "did not run";
  return `Phase ${number}${place}: ${share}`;
}

/** Has the bar show which phase the panes show. */
function markShownPhase() {
  phaseMenu.value = String(phaseNumber);
  for (const turns of byId("turns").children) {
    turns.classList.toggle("lit", turns.getAttribute("data-phase") === String(phaseNumber));
  }
  const { operatorCount, runs, cycles, configuring } = phase;
  byId("phase-figures").textContent =
    `${formatCount(operatorCount)} operator(s), ${formatCount(runs)} run(s), ` +
    `${formatCount(cycles)} cycles, ${formatCount(configuring)} configuring`;
}

/**
 * The picture is one unit high, and one unit wide for each slice.
 * @param {Timeline} timeline
 */
function drawTimeline({ sliceCycles, slices }) {
  /** @type {{ whole: Box[], configuring: Box[] }[]} */
  const boxes = data.phases.map(() => ({ whole: [], configuring: [] }));
  for (const [x, slice] of slices.entries()) {
    const length = sum(slice.map(([, cycles]) => cycles));
    const width = length / sliceCycles;
    let y = 0;
    for (const [number, cycles, configuring] of slice) {
      boxes[number].whole.push({ x, y, width, height: cycles / length });
      if (configuring > 0) {
        boxes[number].configuring.push({ x, y, width, height: configuring / length });
      }
      y += cycles / length;
    }
  }
  /** The hues of neighbouring numbers are far apart if they step by the golden angle. */
  const HUE_STEP = 137.5;
  for (const [number, { whole, configuring }] of boxes.entries()) {
    const turns = svg(
      "g",
      { "data-phase": number, style: `--hue: ${(30 + number * HUE_STEP) % 360}` },
      svg("title", {}, phaseTitle(number)),
      svg("path", { class: "running", d: whole.map(boxPath).join("") }),
      svg("path", { class: "configuring", d: configuring.map(boxPath).join("") }),
    );
    byId("turns").append(onClick(turns, () => showPhase(number)));
  }
  byId("turns").setAttribute("viewBox", `0 0 ${Math.max(1, data.observed) / sliceCycles} 1`);

  const key = "The phase that is shown is bright blue. Pale parts went into configuring.";
  byId("turns-axis").append(
    html("span", {}, `cycle ${formatCount(data.firstObserved)}`),
    html("span", {}, withCode(data.limit ? `The run is limited by ${data.limit}.` : key)),
    html("span", {}, formatCount(data.firstObserved + data.observed)),
  );
}

/**
 * Makes an item of a pane show another phase, and then choose its counterpart there.
 * @param {HTMLElement} item
 * @param {number} number
 * @param {HTMLElement} pane
 * @param {string} selector It finds the item in the pane, in either phase.
 */
function leadToPhase(item, number, pane, selector) {
  item.classList.add("elsewhere");
  item.title = `Go to phase ${number}`;
  onActivate(item, () => {
    const { id, scrollTop } = pane;
    showPhase(number);
    byId(id).scrollTop = scrollTop;
    const counterpart = /** @type {HTMLElement} */ (byId(id).querySelector(selector));
    counterpart.focus({ preventScroll: true });
    counterpart.click();
  });
}
