// The replies of openapi.yaml that the page reads, and the shapes that its modules share.
type Count = number | bigint;

interface Diagnostic {
  severity: string;
  message: string;
  file?: string;
  line?: number;
  column?: number;
}
interface Problem {
  status: number;
  detail: string;
  diagnostics?: Diagnostic[];
  ir?: string;
  log?: string;
}
interface Remarked {
  notes?: string[];
  remarks?: Diagnostic[];
}
interface Optimized {
  ir: string;
  log?: string;
  diagnostics: Diagnostic[];
  statistics?: { operations_before: number; operations_after: number };
}
interface Pass {
  name: string;
  summary: string;
  options: { name: string; default?: string; summary?: string }[];
}
interface Engine {
  name: string;
  available: boolean;
  reason?: string;
  version?: string;
  passes?: Pass[];
}
interface LanguageFunction {
  name: string;
  parameters: string;
  summary: string;
}
interface Origin {
  route?: string;
  file?: string;
  operands?: Record<string, string>;
  files?: Record<string, string>;
  parameters?: Record<string, string>;
}
interface Named {
  id: string;
  name: string;
  owner: string;
  created: string;
  origin: Origin;
}
interface Tensor extends Named, Remarked {
  dense?: boolean;
  labelled?: number[];
  shape: Count[];
  entries: Count;
  type: string;
  bytes: Count;
}
interface DamagedTensor extends Named {
  damaged: true;
}
interface TensorPage {
  tensors: (Tensor | DamagedTensor)[];
  owner: string;
  total: { tensors: Count; bytes: Count };
  next?: string;
}
interface EntryPage {
  total: Count;
  data: Scalar["value"][][];
  next?: number;
}
interface Scalar extends Remarked {
  value: Count | string | boolean | (number | string)[];
  type: string;
}
interface Explanation extends Remarked {
  before: string;
  after: string;
  shape: Count[];
  type: string;
  dense?: boolean;
  products: Count;
  estimated_entries: Count;
  estimated_bytes: Count;
}
interface Job {
  id: string;
  state: "queued" | "running" | "done" | "failed" | "cancelled";
  progress: number;
  created: string;
  route?: string;
  error?: Problem;
}

/** One description of a request, from which both the request and its curl line are made. */
interface Call {
  path: string;
  /** By default POST if there is a body or a form, and otherwise GET. */
  method?: "DELETE" | "PATCH";
  query?: Record<string, string>;
  headers?: Record<string, string>;
  /** The body, which the curl line carries too. */
  text?: string;
  form?: Record<string, File | string>;
  /** The file that the reply is saved as. */
  output?: string;
  /** A shell command that the curl line pipes the reply through. */
  filter?: string;
}

interface Transfer {
  signal?: AbortSignal;
  /** In milliseconds. */
  timeout?: number;
  onProgress?: (share: number) => void;
  onReceived?: (bytes: number) => void;
}
interface Reply {
  body: Blob;
  header: (name: string) => string;
}

interface DiffLine {
  kind: "same" | "added" | "removed" | "renamed";
  text: string;
}

/** A name has gone, or it has moved to `tensor`. With no name, something was stored. */
interface StoreChange {
  name?: string;
  tensor?: Tensor;
}

/** A computation as it was asked for, with the words that tell the user what it is. */
interface Work {
  call: Call;
  formula: string;
  operands: string[];
}

// The slices of state.js. `isOwn` tells the user's work from an example.
interface OptimizeForm {
  isOwn: boolean;
  ir: string;
  passes: string;
  engine: string;
  syntax: string;
  switches: string[];
}
interface EvaluateForm {
  isOwn: boolean;
  expression: string;
  /** The stored names that identifiers stand for, where the two differ. */
  aliases: Record<string, string>;
}
interface Step {
  name: string;
  constant?: string;
}
interface MultiplyForm {
  isOwn: boolean;
  a: Tensor | null;
  b: Tensor | null;
  mask: Tensor | null;
  switches: string[];
  add: string;
  multiply: string;
  type: string;
  overflow: string;
  steps: Step[];
}
interface Run {
  /** "running" until the job's end is known; then what to call that end. Empty if there is no run. */
  state: string;
  job: string;
  work: Work | null;
  started: number;
  wantsCancel: boolean;
  result: Tensor | Scalar | null;
  timings: Record<string, string>;
  errors: Diagnostic[];
}

// What browsers have and TypeScript's library does not yet.
interface JSON {
  rawJSON(text: string): unknown;
  parse(text: string, reviver: (key: string, value: unknown, context: { source: string }) => unknown): any;
}
interface Window {
  trustedTypes?: {
    createPolicy(name: string, rules: { createScriptURL(): string }): { createScriptURL(url: string): string };
  };
}
