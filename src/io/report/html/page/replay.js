// Replays the recorded cycles. A token moves along its channel from the cycle in which it is sent
// until its consumer can take it.
//
// A *time* counts cycles from the start of the recording, and has a fraction so that tokens move
// smoothly.

const CYCLES_PER_SECOND = 5;
/** A still picture shows the middle of its cycle, when even the fastest tokens are on their way. */
const MID_CYCLE = 0.5;

/** For each cycle, its firings. `sent` has the text of the token, or null, for each output. */
const recording = data.replay.cycles.map((firings) =>
  firings.map(([id, fires, ...sent]) => ({ id, fires, sent })),
);
/** For each cycle, the operators that fired. One that only sent a late reply is left out. */
const firedIn = recording.map((firings) =>
  firings.filter(({ fires }) => fires).map(({ id }) => id),
);
const longestDelay = largest(
  channels.map((channel) => channel.delay),
  1,
);
const slider = byId("cycle");

/** Says what an operator did in the slider's cycle. */
function describeFiring(operator) {
  const firing = recording[slider.value]?.find(({ id }) => id === operator.id);
  if (!firing) return "";
  const tokens = firing.sent.filter((token) => token !== null);
  return tokens.length > 0 ? `sends ${tokens.join(", ")}` : "fires";
}

/** Sets up the slider and the Play button. `onNewCycle` is called when the slider has moved. */
function setUpReplay(views, onNewCycle) {
  const button = byId("play");
  if (recording.length === 0) {
    button.disabled = true;
    slider.disabled = true;
    const start = formatCount(data.replay.start);
    byId("now").value = `Nothing to replay: the run stopped before cycle ${start}`;
    return;
  }
  let shownTime = 0;
  // The request for the next frame. It is null unless the replay is playing.
  let nextFrame = null;

  function show(time) {
    const cycle = Math.floor(time);
    const isPlayingWithinCycle = nextFrame !== null && cycle === Math.floor(shownTime);
    shownTime = time;
    drawMoment(views, time);
    if (isPlayingWithinCycle) return;
    slider.value = cycle;
    const firings = formatCount(firedIn[cycle].length);
    byId("now").value = `cycle ${formatCount(data.replay.start + cycle)}: ${firings} firing`;
    onNewCycle();
  }

  function pause() {
    cancelAnimationFrame(nextFrame);
    nextFrame = null;
    button.textContent = "Play";
  }

  function play() {
    const isAtEnd = shownTime >= recording.length - 1;
    const startTime = isAtEnd ? 0 : shownTime;
    const startMilliseconds = performance.now();
    button.textContent = "Pause";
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

  drawActivityBars();
  slider.max = recording.length - 1;
  slider.addEventListener("input", () => {
    pause();
    show(Number(slider.value) + MID_CYCLE);
  });
  onClick(button, () => (nextFrame === null ? play() : pause()));
  show(MID_CYCLE);
}

/** Draws a bar above the slider for the firings of each cycle. */
function drawActivityBars() {
  const counts = firedIn.map((ids) => ids.length);
  const highest = largest(counts, 1);
  const bars = counts.map((height, x) => boxPath({ x, y: highest - height, width: 1, height }));
  byId("activity").setAttribute("viewBox", `0 0 ${recording.length} ${highest}`);
  byId("activity").append(svg("path", { d: bars.join("") }));
}

/** Draws the tokens that are on their way at `time`, and underlines the operators that fire. */
function drawMoment(views, time) {
  const tokens = tokensOnTheirWay(time);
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

/** Returns each token's channel, and the fraction of the way that it has come. */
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
