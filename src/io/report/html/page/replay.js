// Replays the recorded cycles. A token moves along its channel from the cycle in which it is sent
// until its consumer can take it.
//
// A *time* counts cycles from the start of the recording, and has a fraction so that tokens move
// smoothly.

const CYCLES_PER_SECOND = 5;
/** A still picture shows the middle of its cycle, when even the fastest tokens are on their way. */
const MID_CYCLE = 0.5;

/**
 * For each cycle, its firings. `sent` has the text of the token, or null, for each output.
 * @type {{ id: number, fires: number, sent: (string | null)[] }[][]}
 */
let recording = [];
/**
 * For each cycle, the operators that fired. One that only sent a late reply is left out.
 * @type {number[][]}
 */
let firedIn = [];
let longestDelay = 1;
/** @type {HTMLInputElement} */
let slider;

/** Reads the recording of the phase that is shown. */
function loadRecording() {
  recording = phase.replay.cycles.map((firings) =>
    firings.map(([id, fires, ...sent]) => ({ id, fires, sent })),
  );
  firedIn = recording.map((firings) => firings.filter(({ fires }) => fires).map(({ id }) => id));
  const delays = channels.map((channel) => channel.delay);
  longestDelay = largest(delays, 1);
  slider = /** @type {HTMLInputElement} */ (byId("cycle"));
}

/** Says why the recording is empty. */
function whyNoReplay() {
  if (phase.runs === 0) return "this phase did not run";
  const start = formatCount(phase.replay.start);
  if (data.timeline) return `this phase did not run from cycle ${start} on`;
  return `the run stopped before cycle ${start}`;
}

/**
 * Says what an operator did in the slider's cycle.
 * @param {Operator} operator
 */
function describeFiring(operator) {
  const cycle = Number(slider.value);
  const isCulprit =
    data.ending?.phase === phaseNumber && data.ending.culprits.includes(operator.id);
  if (isCulprit && data.ending?.haltCycle === phase.replay.start + cycle) return "halts";
  const firing = recording[cycle]?.find(({ id }) => id === operator.id);
  if (!firing) return "";
  const tokens = firing.sent.filter((token) => token !== null);
  return tokens.length > 0 ? `sends ${tokens.join(", ")}` : "fires";
}

/**
 * Sets up the slider and the Play button. `onNewCycle` is called when the slider has moved.
 * @param {View[]} views
 * @param {() => void} onNewCycle
 */
function setUpReplay(views, onNewCycle) {
  loadRecording();
  const button = /** @type {HTMLButtonElement} */ (byId("play"));
  if (recording.length === 0) {
    button.disabled = true;
    slider.disabled = true;
    byId("now").textContent = `Nothing to replay: ${whyNoReplay()}`;
    return;
  }
  let shownTime = 0;
  /** @type {number | null} The request for the next frame, while the replay is playing. */
  let nextFrame = null;

  /** @param {number} time */
  function show(time) {
    const cycle = Math.floor(time);
    const isPlayingWithinCycle = nextFrame !== null && cycle === Math.floor(shownTime);
    shownTime = time;
    drawMoment(views, time);
    if (isPlayingWithinCycle) return;
    slider.value = String(cycle);
    const firings = formatCount(firedIn[cycle].length);
    const caption = `cycle ${formatCount(phase.replay.start + cycle)}: ${firings} firing`;
    byId("now").textContent = caption;
    slider.ariaValueText = caption;
    onNewCycle();
  }

  function pause() {
    if (nextFrame !== null) cancelAnimationFrame(nextFrame);
    nextFrame = null;
    button.textContent = "Play";
    document.body.classList.remove("playing");
  }

  function play() {
    const isAtEnd = shownTime >= recording.length - 1;
    const startTime = isAtEnd ? 0 : shownTime;
    const startMilliseconds = performance.now();
    button.textContent = "Pause";
    document.body.classList.add("playing");
    nextFrame = requestAnimationFrame(function step() {
      const seconds = (performance.now() - startMilliseconds) / 1000;
      const time = startTime + seconds * CYCLES_PER_SECOND;
      if (time >= recording.length) {
        pause();
      } else {
        show(time);
        nextFrame = requestAnimationFrame(step);
      }
    });
  }

  onLeavingPhase(pause);
  drawActivityBars();
  slider.max = String(recording.length - 1);
  // The replay must not move the slider while the user holds it.
  slider.addEventListener("pointerdown", pause);
  slider.addEventListener("input", () => {
    pause();
    show(Number(slider.value) + MID_CYCLE);
  });
  onClick(button, () => (nextFrame === null ? play() : pause()));
  // A phase's recording may start well before its first operator is configured.
  const firstBusy = data.timeline ? firedIn.findIndex((ids) => ids.length > 0) : 0;
  const firstShown = phase.replay.leadsUp ? recording.length - 1 : Math.max(0, firstBusy);
  show(firstShown + MID_CYCLE);
}

/** Draws a bar above the slider for the firings of each cycle. */
function drawActivityBars() {
  const counts = firedIn.map((ids) => ids.length);
  const highest = largest(counts, 1);
  const bars = counts.map((height, x) => boxPath({ x, y: highest - height, width: 1, height }));
  byId("activity").setAttribute("viewBox", `0 0 ${recording.length} ${highest}`);
  byId("activity").append(svg("path", { d: bars.join("") }));
}

/**
 * Draws the tokens that are on their way at `time`, and underlines the operators that fire.
 * @param {View[]} views
 * @param {number} time
 */
function drawMoment(views, time) {
  const tokens = tokensOnTheirWay(time);
  /** @param {Box} box */
  const underline = ({ x, y, width, height }) =>
    boxPath({ x: x + 8, y: y + height - 2.5, width: width - 16, height: 2.5 });
  for (const { wires, markOfOperator, firingPath, tokenPath } of views) {
    const dots = tokens.map(({ channel, fraction }) => {
      const point = pointAlong(wires[channel.id].points, fraction);
      // A line of no length with round caps is a dot.
      return `${polylinePath([point])}h0`;
    });
    tokenPath.setAttribute("d", dots.join(""));
    const underlines = firedIn[Math.floor(time)].map((id) => underline(markOfOperator[id].box));
    firingPath.setAttribute("d", underlines.join(""));
  }
}

/**
 * Returns each token's channel, and the fraction of the way that it has come.
 * @param {number} time
 */
function tokensOnTheirWay(time) {
  const tokens = [];
  for (let cycle = Math.floor(time); cycle >= 0 && cycle > time - longestDelay; cycle--) {
    for (const { id, sent } of recording[cycle]) {
      for (const channel of operators[id].outputs) {
        const fraction = (time - cycle) / channel.delay;
        if (sent[channel.port] !== null && fraction < 1) tokens.push({ channel, fraction });
      }
    }
  }
  return tokens;
}
