// What content.py writes. A number that stands for a node, a tensor, a series or an array is its
// place in the list of that name.

interface Content {
  title: string;
  nodes: TreeNode[];
  root: number;
  tensors: Tensor[];
  series: Series[];
  arrays: StoredArray[];
  targets: number[];
  focus: number[];
  /** Scopes this deep start closed. The root's children are at 1. */
  depth?: number | null;
  notes: string[];
  steps: Steps | null;
  /** What to show first: a finished drawing for each step, its boxes' text and its folds' ops. */
  picture?: { svgs: string[]; details: Record<string, string>; folds: Record<string, number[]> };
}

/** A scope if it has `children`, and else an op. */
interface TreeNode {
  title: string;
  children?: number[];
  name?: string;
  isInput?: boolean;
  isDead?: boolean;
  inBranch?: boolean;
  equation?: string;
  /** Of a scope, the tensor that its equation is for. */
  gives?: number;
  line?: string;
  device?: string;
  inputs?: number[];
  outputs?: number[];
  after?: number[];
  rules?: { to: number; formula: string; numbers: string | null; gradient: number | null }[];
  keeps?: { tensor: number; bytes: number; isStacked: boolean }[];
}

interface Tensor {
  name: string;
  dtype: string;
  shape: string;
  maker: number | null;
  value: number | null;
  gradient: number | null;
  hasGradient: boolean;
  isWanted: boolean;
  /** The partial gradients that came back to it. The seed comes from no op. */
  parts: { time: number; from: number | null; gradient: number | null }[];
  /** In the trace of a run, the times at which it got a value. */
  live: number[];
}

/** An array for each trip that was kept. A dead tensor has none. */
interface Series {
  trips: number[];
  arrays: number[];
}

interface StoredArray {
  shape: number[];
  /** Along each axis, the distance between the elements that were kept. */
  steps: number[];
  plane: number[];
  type?: "float32" | "float64" | "int32" | "int64" | "uint32" | "uint64" | "bool";
  data?: string;
  words?: string[];
  /** Least, most, rms, zeros, NaNs and Infs, of the whole array. */
  statistics?: [number | null, number | null, number | null, number, number, number];
}

interface Steps {
  kind: "backward" | "run" | "pictures";
  events: StepEvent[];
  /** The time at which each step ends. */
  ends: number[];
  start: number;
  /** By op: when it was popped or run. */
  passed: Record<number, number[]>;
  /** By op: each time at which its count changed, and the new count. */
  pending: Record<number, [number, number][]>;
}

interface StepEvent {
  time: number;
  op: number | null;
  text: string;
  queue: number[];
  queued: number;
  nanoseconds?: number;
}

/** What can be clicked: one side of a node, or of a target's row at the bottom. */
interface Box {
  node: number;
  side: "value" | "gradient" | "saved" | "result" | "seed" | "header";
  tensor?: number;
}

/** A value and a gradient that the inspector shows side by side. */
interface Pair {
  tensor: Tensor;
  gradient: number | null;
  gradientName: string;
}
