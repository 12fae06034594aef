/** What page-log.js has seen, and page-calls.js has yet to read. */
interface PageLog {
  entries: PageEntry[];
  /** The tools that each site on the page has registered through the SDK, by name. */
  sdkTools: Map<string, unknown>[];
  isWatching?: boolean;
  onEntry?: () => void;
}

interface PageEntry {
  type: "activate" | "run" | "submit" | "respond";
  name: string;
  at: number;
  page: string;
  event?: Event;
  tool?: any;
  signal?: AbortSignal;
  result?: any;
  thrown?: [unknown];
}

/** A call of one of the site's own tools or forms. */
interface PageCall {
  name: string;
  reported: Call;
  source: "page" | "form";
  form?: FoundForm;
  isReadOnly?: boolean;
  hasStarted?: boolean;
  hasResponded?: boolean;
}

interface FoundForm {
  element: Element;
  submitsItself: boolean;
  /** Its `submit` would be seen. */
  isWatched: boolean;
}

interface PageOutcome {
  outcome: string;
  code?: string;
  rule?: string;
  exception?: string;
}

interface ModelContext {
  addEventListener?(type: string, listener: (event: Event & { toolName: string }) => void): void;
}

interface Catalog {
  /** With `ask_intent`, the schema of the argument that every tool gains. */
  intent?: Schema;
}

interface Call {
  /** Why the agent says that it makes the call. */
  intent?: string;
}
