// The types of the page's scripts, for `tsc`. This file is no part of the page.

// The run's data, as the Rust files in the folder above write it.

interface ReportData {
  title: string;
  facts: [name: string, value: string | number][];
  ending: Ending | null;
  /** Texts such as `n = 3`. */
  arguments: string[];
  results: string[];
  /** The first cycle that the counts cover, and the number of cycles that they cover. */
  firstObserved: number;
  observed: number;
  phases: Phase[];
  /** The number of the phase that the page opens on. */
  firstShown: number;
  /** It is null for a program without phases. */
  timeline: Timeline | null;
  /** Words on the changes of phase, if they limit the run. */
  limit: string | null;
  files: { name: string; text: string }[];
  profile: LoopFigures[];
  /** Why the iterations of some loops are unknown. */
  uncounted: string | null;
  network: Network | null;
}

/** A list of records, as one list for each field. An empty list has no fields. */
type Columns<T> = { [Key in keyof T]?: T[Key][] };

interface Phase {
  at: Place | null;
  operatorCount: number;
  runs: number;
  cycles: number;
  configuring: number;
  operators: Columns<Operator>;
  channels: Columns<Channel>;
  loops: { parent: number | null; at: Place }[];
  grid: Grid | null;
  replay: { start: number; cycles: PackedFiring[][]; leadsUp: boolean };
  links: Link[];
}

/** The observed cycles in slices of equal length, each with the phases that ran in it. */
interface Timeline {
  sliceCycles: number;
  slices: [phase: number, cycles: number, configuring: number][][];
}

interface Ending {
  title: string;
  message: string;
  phase: number;
  culprits: number[];
  haltCycle: number | null;
}

interface Place {
  file: number;
  line: number;
}

/** `common.js` adds `id`, `inputs` and `outputs`. */
interface Operator {
  id: number;
  inputs: Channel[];
  outputs: Channel[];
  name: string;
  class: number;
  ports: number;
  constants: string[];
  at: Place | null;
  loop: number | null;
  seat: Seat | null;
  firings: number;
  starved: number;
  blocked: number;
}

/** `common.js` adds `id`. */
interface Channel {
  id: number;
  from: number;
  port: number;
  output: string;
  to: number;
  toPort: number;
  input: string;
  bit: boolean;
  back: boolean;
  hops: number;
  stages: number;
  room: number;
  packets: boolean;
  delay: number;
  track: number | null;
}

interface Cell {
  row: number;
  column: number;
}

interface Seat extends Cell {
  port: number | null;
}

interface Track extends Cell {
  toward: number;
  bit: boolean;
  index: number;
  staged: boolean;
  source: number | null;
}

interface Grid {
  tile: { columns: number; rows: number; across: number };
  classes: string[];
  ports: (Cell & { west: boolean })[];
  tracks: Columns<Track>;
}

type PackedFiring = [id: number, fires: number, ...sent: (string | null)[]];

interface LoopFigures {
  at: Place;
  depth: number;
  /** The loops of the graphs that do its work at this place. */
  hosts: { phase: number; loop: number }[];
  busiestPhase: number | null;
  /** Whether the loop has other places, which the figures cover too. */
  shared: boolean;
  iterations: number | null;
  interval: number | null;
  limit: string;
  /** Words on the work that it did in vain, if it did any. */
  inVain: string | null;
  /** Sentences on what its load-store queues did, if it has any. */
  queues: string[] | null;
}

interface Network {
  name: string;
  tiles: { used: number; present: number };
  packets: number;
  latency: number;
  queueing: number;
}

/** A link between tiles. `joins`, `sources` and `destinations` are numbers of tiles. */
interface Link {
  name: string;
  busy: number;
  joins: [from: number, to: number] | null;
  operators: number[];
  sinks: { to: number; toPort: number }[];
  sources: number[];
  destinations: number[];
}

// What the scripts make of it.

type Point = number[];

interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

type Child = Node | string | number;
type Attributes = Record<string, string | number>;
type Control = HTMLElement | SVGElement;

interface Choice {
  title: string;
  members: Operator[];
  /** The pane in which the choice was made. That pane does not scroll to it. */
  origin?: Element;
  /** The link of the network whose traffic the members make, if a link was chosen. */
  link?: Link;
}

interface Mark {
  element: Control;
  shape: Control;
  members: Operator[];
}

/** A part of a drawing that can be chosen. */
interface Target {
  element: SVGElement;
  box: Box;
  title: string;
  members: Operator[];
}

type DrawnMark = Mark & Target;

interface Wire {
  element: SVGElement;
  points: Point[];
}

interface ViewParts {
  backdrop: SVGElement[];
  /** The frames of loops, whose elements are in the backdrop. */
  frames: Target[];
  /** In the order of `channels`. */
  wires: Wire[];
  marks: DrawnMark[];
  whole: Box;
  /** Draws a link of the network, or none. Returns the boxes that it has lit. */
  showLink: (link?: Link) => Box[];
}

interface View extends ViewParts {
  drawing: Element;
  markOfOperator: DrawnMark[];
  firingPath: SVGElement;
  tokenPath: SVGElement;
  viewport: Viewport;
}

/** A way to colour the operators. */
interface Mode {
  name: string;
  heat?: Heat;
}

/** A heat map of the count `key` of each operator. */
interface Heat {
  key: "firings" | "starved" | "blocked";
  hue: number;
  caption: string;
}

interface Palette {
  colourOf: (members: Operator[]) => string;
  legend: HTMLElement[];
}

interface Row {
  cells: (Child | Child[])[];
  /** What a click on the row chooses. */
  choice: Choice;
  /** The phase to go to first, if the row's operators are in another than the one shown. */
  elsewhere?: number;
}

/** An operator, a loop or the whole graph, while it is laid out. */
interface LayoutBox extends Box {
  parent: LayoutBox | null;
  /** The boxes in a loop or in the whole graph. An operator has none. */
  members: LayoutBox[];
  layer: number;
  /** The boxes of the same group that feed it, and that it feeds. */
  above: LayoutBox[];
  below: LayoutBox[];
  /** Where its centre would be if no other box were in the way. */
  target: number;
}

/** Boxes of one row that touch, and so move by the same distance. */
interface Block {
  boxes: LayoutBox[];
  shift: number;
}
