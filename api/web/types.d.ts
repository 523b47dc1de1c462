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
  options: { name: string; default: string; summary: string }[];
}
interface Tensor extends Remarked {
  id: string;
  shape: Count[];
  entries: Count;
  type: string;
  bytes: Count;
}
interface DamagedTensor {
  id: string;
  damaged: true;
}
interface TensorPage {
  tensors: (Tensor | DamagedTensor)[];
  next?: string;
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
  products: Count;
  estimated_entries: Count;
  estimated_bytes: Count;
}
interface Job {
  id: string;
  state: "queued" | "running" | "done" | "failed" | "cancelled";
  progress: number;
}

/** One description of a request, from which both the request and its curl line are made. */
interface Call {
  path: string;
  /** By default POST if there is a body or a form, and otherwise GET. */
  method?: "DELETE";
  query?: Record<string, string>;
  headers?: Record<string, string>;
  body?: File;
  form?: Record<string, File | string>;
  /** The file that the reply is saved as. */
  output?: string;
}

interface Transfer {
  signal?: AbortSignal;
  onProgress?: (share: number) => void;
}
interface Reply {
  body: Blob;
  header: (name: string) => string;
}

interface DiffLine {
  kind: "same" | "added" | "removed" | "renamed";
  text: string;
}

interface ProductExample {
  title: string;
  file: () => File;
  add: string;
  multiply: string;
  steps: string[];
  transposesB?: boolean;
  isMasked?: boolean;
}

// What browsers have and TypeScript's library does not yet.
interface JSON {
  parse(text: string, reviver: (key: string, value: unknown, context: { source: string }) => unknown): any;
}
interface Window {
  trustedTypes?: {
    createPolicy(name: string, rules: { createScriptURL(): string }): { createScriptURL(url: string): string };
  };
}
