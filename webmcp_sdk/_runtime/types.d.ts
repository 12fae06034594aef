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
  annotations: { readOnlyHint: boolean };
  revision: string;
  timeout: number;
  pages?: string[];
  navigate?: string;
  confirm?: string;
  preview?: string;
  /** Older names of arguments. */
  aliases?: Record<string, string>;
  /** The call goes through the server's ledger. */
  once?: boolean;
  sensitive?: string[];
  /** The page handles it. Such a tool has none of the rest. */
  client?: boolean;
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
  errors?: string;
  uploads?: { name: string; label: string; multiple?: boolean; accept?: string }[];
  /** The server reshapes the endpoint's answer, so a cache's copy of that answer is no result. */
  shaped?: boolean;
}

/** One call by the agent. Fields that start with `_` are shortened in the build. */
interface Call {
  _tool: Tool;
  _values: Values;
  /** Aborts when the agent cancels or the time is up. */
  _signal: AbortSignal;
  _id: string;
  _journey: string;
  _index: number;
  _page: string;
  _started: number;
  /** The ledger that this write is bound to. */
  _ledger?: string;
  /** What the ledger compares in place of the body. */
  _digest?: string;
  /** When a request with this id first left the browser. */
  _firstSent?: number;
  /** A request with this id has left, or a handler has run. */
  _dispatched?: boolean;
  /** The flags of the server's answers. */
  _flags: string;
  /** The server has recorded the call, so it needs no report. */
  _isRecorded?: boolean;
  /** When the first run of this id stopped, if the server knows. */
  _ended?: number;
  /** The endpoint's own JSON, which is for the page alone. */
  _response?: unknown;
  _files?: Pair[];
  /** Which part of a cut result the agent asks for. */
  cursor?: string;
  /** Where a read's result has only the start of a value. */
  cutPaths?: (string | number)[][];
  _invalid: string[];
  _unknown: string[];
}

interface Outgoing {
  _url: string;
  _method: string;
  _headers: Headers;
  _body?: string | URLSearchParams | FormData;
}

/** A fetched form, with the call's values laid over its own. */
interface FilledForm {
  _page: Document;
  _fields: Field[];
  _isMultipart: boolean;
}

interface Problem {
  _path: (string | number)[];
  _text: string;
  _isUnknown?: boolean;
}

/** What a tab keeps in sessionStorage. It holds no arguments. */
interface TabState {
  journey: string;
  calls: number;
  /** When the latest successful read started. */
  read: number;
  /** Writes whose result the agent has not seen: [digest of the call, id, time first sent, ledger]. */
  pending: [number, string, number, string?][];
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
}
