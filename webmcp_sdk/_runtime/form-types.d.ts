/** What the catalog says of a tool that fills a form. Lists and keys hold the names of arguments. */
interface Tool {
  /** Path values that may be left out. */
  mayBeEmpty?: string[];
  /** Arguments whose schemas' defaults are sent. */
  defaults?: string[];
  formats?: Record<string, Format>;
  rows?: Record<string, Rows>;
  /** The body is an HTML form's, and not a typed signature's. */
  htmlForm?: boolean;
  /** Values are encoded as the present page's links and forms would encode them. */
  pageCharset?: boolean;
  /** Optional in the schema only because the form may have a value. */
  needed?: string[];
  /** Placeholders of the route's query. */
  inAddress?: string[];
  /** Numbers and choices that empty text clears. */
  blankable?: string[];
  /** A form class on the server checks the values, and has better messages than the markup. */
  formClass?: boolean;
  /** `formPage` is the tool's own route, which may show no form. */
  ownPage?: boolean;
  /** If that route shows no form, the call must give every field. */
  mustBeWhole?: boolean;
  /** The form is known to add a record. */
  startsEmpty?: boolean;
  /** The form's fields that the owner keeps from the agent. */
  hidden?: string[];
}

/** How a person types a value. `Format` in declare/tool.py explains the fields. */
interface Format {
  decimal?: string;
  pattern?: string;
  false?: string;
}

/** How a form names the rows of a list. `Rows` in declare/tool.py explains the fields. */
interface Rows {
  name: string;
  count?: string;
  saved?: string;
  key?: string;
  formats?: Record<string, Format>;
}

/** A value that a call sets. */
interface Change {
  place: Place | undefined;
  /** The field's name in the request. */
  name: string;
  value: any;
  /** The argument that it comes from. A `fixed` value has none. */
  argument?: string;
  /** It is sent even if the form has no control for it. */
  needsNoControl?: boolean;
}

/** A read that succeeded. */
interface Read {
  tool: string;
  arguments: Values;
  /** It is no part of a result that was cut. */
  isWhole: boolean;
  /** The texts of its arguments. */
  values: string[];
  result: Result;
  started: number;
  /** The values that the agent has given the record's fields since. */
  sent: Map<string, unknown>;
}

type Control = HTMLInputElement & Pick<HTMLSelectElement, "options" | "selectedOptions">;

/** A form, and where and how one of its buttons would submit it. */
interface Submission {
  form: HTMLFormElement;
  controls: Control[];
  /** In upper case. Undefined if the markup does not say, as when a script sends the form. */
  method?: string;
  action: URL;
  /** The markup names the action. Otherwise it is the page's own address. */
  hasAction: boolean;
  /** htmx sends it, and always as UTF-8. */
  isHtmx: boolean;
  enctype: string;
}

/** A fetched form, with the call's values entered. */
interface FilledForm {
  page: Document;
  /** What the form submits. */
  fields: Field[];
  /** The query of the form's action, as the browser encodes it. */
  query: string;
  enctype: string;
  charset: string;
}
