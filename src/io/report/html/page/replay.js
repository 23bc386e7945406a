// Replays the window of cycles. A token moves along its channel from the cycle it is sent until it can be taken.

const CYCLES_A_SECOND = 5;
const recorded = data.replay.cycles;
const fired = recorded.map((firings) => firings.filter(([, fires]) => fires).map(([id]) => id));
const slider = byId("cycle");

/** What an operator did in the slider's cycle, in words. */
function doingNow(operator) {
  const firing = recorded[slider.value]?.find(([id]) => id === operator.id);
  if (!firing) return "";
  const sent = firing.slice(2).filter((value) => value !== null);
  return sent.length ? `sends ${sent.join(", ")}` : "fires";
}

function along(points, fraction) {
  const lengths = points.slice(1).map(([x, y], at) => Math.hypot(x - points[at][0], y - points[at][1]));
  let [left, at] = [fraction * lengths.reduce((a, b) => a + b), 0];
  while (at < lengths.length - 1 && left > lengths[at]) left -= lengths[at++];
  return points[at].map((start, axis) => start + ((points[at + 1][axis] - start) * left) / (lengths[at] || 1));
}

function offerReplay(views, onCycle) {
  const longest = largest(channels.map((channel) => channel.delay), 1);
  let [time, frame] = [0, null];

  /** Each token that is on its way, as its channel and how far it has come. */
  function* tokens() {
    for (let cycle = Math.floor(time); cycle >= 0 && cycle > time - longest; cycle--) {
      for (const [id, , ...sent] of recorded[cycle]) {
        for (const channel of operators[id].outputs) {
          const fraction = (time - cycle) / channel.delay;
          if (fraction < 1 && (sent[channel.port] ?? null) !== null) yield [channel, fraction];
        }
      }
    }
  }

  function show(moment) {
    const isNewCycle = Math.floor(moment) !== Math.floor(time) || frame === null;
    time = moment;
    const [cycle, moving] = [Math.floor(time), [...tokens()]];
    for (const { wires, markOf, firing, tokens } of views) {
      const dots = moving.map(([channel, fraction]) => `${polyline([along(wires[channel.id].points, fraction)])}h0`);
      const bar = ({ x, y, width, height }) => square({ x: x + 8, y: y + height - 2.5, width: width - 16, height: 2.5 });
      tokens.setAttribute("d", dots.join(""));
      firing.setAttribute("d", fired[cycle].map((id) => bar(markOf[id].box)).join(""));
    }
    if (!isNewCycle) return;
    slider.value = cycle;
    byId("now").value = `cycle ${count(data.replay.start + cycle)}: ${count(fired[cycle].length)} firing`;
    onCycle();
  }

  function pause() {
    cancelAnimationFrame(frame);
    frame = null;
    byId("play").textContent = "Play";
  }

  function play() {
    const [from, began] = [time >= recorded.length - 1 ? 0 : time, performance.now()];
    byId("play").textContent = "Pause";
    frame = requestAnimationFrame(function step() {
      const moment = from + ((performance.now() - began) / 1000) * CYCLES_A_SECOND;
      if (moment >= recorded.length) return pause();
      show(moment);
      frame = requestAnimationFrame(step);
    });
  }

  if (!recorded.length) {
    slider.disabled = byId("play").disabled = true;
    byId("now").value = `Nothing to replay: the run stopped before cycle ${count(data.replay.start)}`;
    return;
  }
  const busiest = largest(fired.map((ids) => ids.length), 1);
  const bars = fired.map(({ length }, x) => square({ x, y: busiest - length, width: 1, height: length }));
  byId("activity").setAttribute("viewBox", `0 0 ${recorded.length} ${busiest}`);
  byId("activity").append(svg("path", { d: bars.join("") }));
  slider.max = recorded.length - 1;
  slider.addEventListener("input", () => {
    pause();
    show(Number(slider.value) + 0.5);
  });
  onClick(byId("play"), () => (frame === null ? play() : pause()));
  show(0.5);
}
