// What the settings and options for script-driven sites add to the types in types.d.ts.

interface ValueSource {
  kind: "local_storage" | "session_storage" | "cookie" | "meta" | "script" | "fetch" | "global";
  /** A key, a name, the text before the JSON, or an address. */
  key: string;
  /** Into its JSON. Without one, the value is the text itself. */
  path?: string[];
  /** If a whole page is fetched, where that page has the value. */
  inner?: ValueSource;
}

interface Catalog {
  values?: Record<string, ValueSource>;
  /** Templates, by the header's name. */
  headers?: Record<string, string>;
  /** The values that tell visitors apart and are in no header, by the header that carries their digest. */
  digests?: Record<string, string>;
  /** The path of the owner's script, or the script itself where a page may not be allowed to fetch it. */
  script?: string | (() => void);
}

interface Tool {
  /** It is offered while the page has this value, or, if that is not `wanted`, while it lacks it. */
  when?: { value: string; wanted: boolean };
  /** The text before and after an argument that is only a part of a query's value. */
  around?: Record<string, [string, string]>;
  lookup?: string;
  unchanged?: string[];
  /**
   * The path of each argument that takes the lookup's value if it is left out, and where that may be.
   * With no source, the lookup's `result` hides it.
   */
  keeps?: [path: string[], sources: string[][]][];
  /** For a PUT: a lookup that has none of these paths is not the record that the PUT replaces. */
  recordFields?: string[][];
  /** For a PUT: the body's objects that get the record's other fields. `except` holds stems of names. */
  unlisted?: { place: string[]; sources: string[][]; only?: string[]; except?: string[] }[];
  body?: unknown;
  /** Headers of its own. A placeholder is a name in `unchanged`. */
  headers?: Record<string, string>;
  /** The arguments that its `result` reads. */
  resultArguments?: string[];
}

interface Lookup {
  /** The read tool's result, without masks and with the site's own digits. */
  fields: Result;
  /** The same without the keys that the SDK adds. */
  record: unknown;
}

interface Call {
  /** The texts of the site's values, as the call has read them. */
  secrets?: string[];
  /** Those in its body, for a request that follows a redirect and so has no body. */
  bodySecrets?: string;
  /** The site's headers that its request went without, since the page lacked their values. */
  headersLeftOut?: string[];
  /** The browser refused to store what `save` names. */
  couldNotSave?: boolean;
}
