// The queries' fields, as the server declares them.

const declared = await (await fetch("static/forms.json")).json();

export const WINDOW_FIELDS = declared.window;

export const FILTER_FIELDS = declared.filters;

/** By the query's name. */
export const FIELDS = declared.queries;

/** The queries that the page can show. */
export const TABS = { templates: "Templates", phrases: "Phrases", patterns: "Gap patterns", top: "Top-K" };

const shownFields = [...WINDOW_FIELDS, ...FILTER_FIELDS, ...Object.keys(TABS).flatMap((view) => FIELDS[view])];
const LABELS = new Map([...Object.entries(TABS), ...shownFields.map(({ name, label }) => [name, label])]);

/** What the page calls a query, a parameter or a `parameter=value`. Undefined if it has no control for that. */
export function labelled(code) {
  const [, name, value] = code.match(/^([^=]*)=?(.*)$/s);
  return value && value !== "true" && LABELS.has(name) ? `${LABELS.get(name)} ${value}` : LABELS.get(name);
}
