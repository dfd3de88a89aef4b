// The question that the page shows. It lives in the URL, under the API's own parameter names.

import { isLetters, isLog } from "./format.js";
import { FIELDS, FILTER_FIELDS, TABS, WINDOW_FIELDS } from "./forms.js";

const PAGE = 100;

export const isOn = (value) => ["true", "1"].includes(value);

/** In DNA, about one turn of the helix. */
const usualGap = (kind) => (kind === "dna" ? "9,12" : "0,2");

/** A sequence is often one record, which has no phrases. */
const usualView = (kind) => (isLog(kind) ? "templates" : isLetters(kind) ? "top" : "phrases");

/** Values for the fields that a query requires, chosen to suit a stream. */
const STARTING_VALUES = {
  templates: () => ({}),
  phrases: ({ items = 0 }) => ({ min_docs: String(Math.max(2, Math.round(Math.sqrt(items) / 10))) }),
  patterns: ({ kind }) => ({ gap: usualGap(kind), min_ratio: "0.005", max_length: "4" }),
  top: ({ kind }) => ({ gap: usualGap(kind), k: "5", max_length: "4" }),
};

function chosenPattern(text) {
  try {
    const pattern = JSON.parse(text);
    return pattern.length && pattern.every((symbol) => typeof symbol === "string") ? pattern : null;
  } catch {
    return null;
  }
}

/** The URL's question, completed with the defaults that suit its stream. */
export function currentQuery(streams) {
  const given = new URLSearchParams(location.search);
  const stream = given.get("stream") ?? Object.keys(streams)[0];
  const status = Object.hasOwn(streams, stream) ? streams[stream] : null;
  const view = Object.hasOwn(TABS, given.get("view")) ? given.get("view") : usualView(status?.kind);
  const starting = STARTING_VALUES[view](status ?? {});
  const entry = ({ name, preset, repeats }) => [
    name,
    repeats ? given.getAll(name).filter(Boolean) : given.get(name) || starting[name] || preset,
  ];
  const picked = (fields) => Object.fromEntries(fields.map(entry).filter(([, value]) => value.length));
  return {
    stream,
    status,
    view,
    settings: picked(FIELDS[view]),
    filters: picked(FILTER_FIELDS),
    window: picked(WINDOW_FIELDS),
    limit: Number(given.get("limit")) || PAGE,
    pattern: chosenPattern(new URLSearchParams(location.hash.slice(1)).get("pattern")),
    over: given.get("over") ?? (isLetters(status?.kind) ? "position" : "time"),
  };
}

/** The chosen pattern is in the fragment, since it may be longer than a server takes in a URL. */
export function address({ stream, view, settings, filters, window, limit, pattern, over }) {
  const shown = { limit: limit !== PAGE && limit, over: pattern && view !== "templates" && over };
  const parts = Object.entries({ stream, view, ...settings, ...filters, ...window, ...shown });
  const pairs = parts.flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  const search = new URLSearchParams(pairs.filter(([, value]) => value));
  return `?${search}${pattern ? `#${new URLSearchParams({ pattern: JSON.stringify(pattern) })}` : ""}`;
}
