/** The catalog, which the server wraps around the built script. */
declare const INITIAL_CATALOG: Catalog;

type Values = Record<string, any>;
type Schema = Record<string, any>;
type Result = Record<string, any>;
type Place = "path" | "query" | "json" | "form" | "body";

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
  /** The fields of a tool whose code was left out of this script. */
  lacks: string[];
}

interface Tool {
  name: string;
  title?: string;
  description: string;
  inputSchema: Schema;
  annotations: { readOnlyHint: boolean };
  revision: string;
  timeout: number;
  pages?: string[];
  navigate?: string;
  confirm?: string;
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
}

/** One call by the agent. Fields that start with `_` are shortened in the build. */
interface Call {
  _id: string;
  _journey: string;
  _index: number;
  _page: string;
  _started: number;
  /** When a request with this id first left the browser. */
  _firstSent?: number;
  /** This call has sent a request or run a handler. */
  _dispatched?: boolean;
  /** The server's flags, once it has answered and so recorded the call. */
  _flags: string;
  /** When the first run of this id stopped, if the server knows. */
  _ended?: number;
  /** The result is a page's text, which may be a form's error page. */
  _isBarePage?: boolean;
  _invalid: string[];
  _unknown: string[];
}

interface Outgoing {
  _url: string;
  _method: string;
  _headers: Headers;
  _body?: string | URLSearchParams;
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
  /** Writes whose result the agent has not seen: [digest of the call, id, time first sent]. */
  pending: [number, string, number][];
}

interface ModelContext {
  registerTool(tool: object, options: { signal: AbortSignal }): Promise<void> | void;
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
