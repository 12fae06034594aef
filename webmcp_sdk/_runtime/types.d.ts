/** The catalog, which the server wraps around the built script. */
declare const INITIAL_CATALOG: Catalog;

/** The second script's path, or the script itself where a page may not be allowed to fetch it. */
declare const CALL_SCRIPT: string | ModuleDefinition;

/** A CommonJS module. */
type ModuleDefinition = (require: (path: string) => unknown, module: { exports: object }) => void;

type Values = Record<string, any>;
type Schema = Record<string, any>;
type Result = Record<string, any>;
type Place = "path" | "query" | "json" | "form" | "body" | "page";
type Field = [place: Place | undefined, wireName: string, value: any];
/** A word of the WebMCP-Answer header, after the outcome. */
type Flag =
  | "cookies"
  | "drift"
  | "elsewhere"
  | "masked"
  | "mismatch"
  | "open"
  | "page"
  | "redirect"
  | "replay"
  | "save"
  | "settled"
  | "split"
  | "stale"
  | "stay"
  | "unsure"
  | "valid";
type Flags = Set<Flag>;
type Pair = [name: string, value: string | File];

interface Catalog {
  tools: Tool[];
  csrf: {
    cookie?: string;
    meta?: string;
    hidden?: string;
    header?: string;
    field?: string;
    /** Where to get a fresh token, in order. An empty path is the current page. */
    pages: string[];
  } | null;
  maxResultChars: number;
  /** Some tool has `when`, so the catalog follows the visitor's state. */
  perVisitor: boolean;
  loginPaths?: string[];
  /** This copy leaves out the per-visitor tools. */
  partial?: boolean;
  /** Pages on other origins may load the script. */
  crossOrigin?: boolean;
}

interface Tool {
  name: string;
  title?: string;
  description: string;
  inputSchema: Schema;
  outputSchema?: Schema;
  annotations: { readOnlyHint: boolean; consequentialHint?: boolean };
  revision: string;
  timeout: number;
  pages?: string[];
  navigate?: string;
  confirm?: string;
  preview?: string;
  /** The call goes through the server's ledger. */
  once?: boolean;
  /** Its arguments were made for this visitor. */
  perVisitor?: boolean;
  /** It is no longer offered, and is listed only so that its last call can be repeated. */
  withdrawn?: boolean;
  sensitive?: string[];
  /** The page handles it. Such a tool has none of the rest. */
  client?: boolean;
  /** Its endpoint does not know the schema's bounds and patterns, so the script checks them. */
  checksBounds?: boolean;
  method?: string;
  path?: string;
  places?: Record<string, Place>;
  renamed?: Record<string, string>;
  needsJson?: boolean;
  csrfPlace?: Place;
  mediaType?: string;
  fixed?: Field[];
  multipart?: boolean;
  send?: "query" | "form" | "multipart" | "json";
  formPage?: string;
  formSelector?: string;
  formHeaders?: Record<string, string>;
  scriptedFields?: string[];
  errors?: string;
  uploads?: { name: string; label: string; multiple?: boolean; accept?: string }[];
  /** The server reshapes the endpoint's answer, so a cache's copy of that answer is no result. */
  shaped?: boolean;
}

/** One call by the agent. */
interface Call {
  tool: Tool;
  values: Values;
  /** Aborts when the agent cancels or the time is up. */
  signal: AbortSignal;
  id: string;
  journey: string;
  index: number;
  page: string;
  started: number;
  /** The ledger that this write is bound to. */
  ledger?: string;
  /** That ledger's clock, before the id was first sent. */
  ledgerTime?: number;
  /** What the ledger compares in place of the body. */
  digest?: string;
  /** Which of several identical writes the agent means. */
  repeat?: number;
  /** The write that this call has sent, or has sent again. */
  write?: Write;
  /** Lets the next equal call have its turn. */
  releaseLock?: () => void;
  /** When a request with this id first left the browser. */
  firstSent?: number;
  /** A request with this id has left, or a handler has run. */
  dispatched?: boolean;
  /** The flags of the server's answers. */
  flags: Flags;
  /** The server has recorded the call, so it needs no report. */
  isRecorded?: boolean;
  /** When the first run of this id stopped, if the server knows. */
  ended?: number;
  /** The endpoint's own JSON, which is for the page alone. */
  response?: unknown;
  files?: Pair[];
  /** For a preview or a lookup: the tool whose call it is a part of. */
  within?: string;
  /** Runs a preview or a lookup as a part of this call. */
  performRead(read: Call, input: Values, cancel: AbortSignal): Promise<Result>;
  /** The call's preview or lookup found nothing of what it names. */
  readHasDrift?: boolean;
  /** Which part of a cut result the agent asks for. */
  cursor?: string;
  /** Where a read's result has only the start of a value. */
  cutPaths?: (string | number)[][];
  invalid: string[];
  missing: string[];
  unknown: string[];
}

/** What the browser remembers of a write. */
interface Write {
  /** A short digest that equal calls share. */
  key: number;
  id: string;
  ledger?: string;
  /** Its `repeat`, or 1. */
  count: number;
  /** When the agent made the call. */
  started: number;
  sent: number;
  /** When the agent was given a result that is no error. */
  finished?: number;
  /** The script loaded another page after it. */
  navigates?: boolean;
  /** A hash of each credential that had changed once that page had loaded. */
  navigatedChanges?: string[];
  /** The index of each call that has used this id. */
  indexes: number[];
}

/** The parts of a call that a duplicate skips. */
interface WriteSteps {
  confirm(): Promise<void>;
  build(skipsForm?: boolean): Promise<Outgoing>;
}

/** How a call relates to an earlier write with the same key. Without a verdict, that is not known. */
interface Comparison {
  verdict?: "same" | "other_arguments" | "other_visitor" | "unknown";
  earlier?: Result;
  /** A hash of each credential that has changed. */
  changes?: string[];
}

interface WithdrawnTool {
  tool: Tool;
  /** Of the write that withdrew it. */
  id: string;
  until: number;
}

interface Outgoing {
  /** The WebMCP headers of a request that is no part of the call. */
  question?: Values;
  url: string;
  method: string;
  headers: Headers;
  body?: string | FormData | Blob;
  /** The form's page. Many sites redirect back to it, and show their messages only there. */
  referrer?: string;
}

interface Problem {
  path: (string | number)[];
  text: string;
  isUnknown?: boolean;
}

/** What a tab keeps in sessionStorage. It holds no arguments. */
interface TabState {
  journey: string;
  calls: number;
  /** When the latest successful read started. */
  read: number;
  /** For each site on this origin, a copy of the list in IndexedDB. */
  writes?: Record<string, Write[]>;
}

interface ModelContext {
  registerTool(tool: object, options: { signal: AbortSignal }): Promise<void> | void;
  getTools?(): Promise<unknown>;
  waitForToolsUntil?(work: Promise<unknown>): void;
  __isBrowserMcpServer?: boolean;
}
interface Document {
  modelContext?: ModelContext;
}
interface Navigator {
  modelContext?: ModelContext;
}
interface Window {
  webmcpHandlers?: Record<string, (input: Values, options: { signal: AbortSignal }) => unknown>;
}
interface SubmitEvent {
  agentInvoked?: boolean;
}
interface JSON {
  rawJSON?(text: string): object;
  isRawJSON?(value: unknown): boolean;
}
