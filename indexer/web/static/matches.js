// A chosen row's occurrences, highlighted in the text that they came from.

import { byId, fill, html } from "./dom.js";
import { counted, exact, isLetters, isLog, moment } from "./format.js";

const [list, summary] = ["matches", "match-summary"].map(byId);

/** Spans count code points, where JavaScript's strings count UTF-16 units. */
function highlighted({ text, spans }) {
  const characters = Array.from(text);
  const part = (start, stop) => characters.slice(start, stop).join("");
  let done = 0;
  const nodes = spans.flatMap(([start, stop]) => [part(done, start), html("mark", {}, part(start, (done = stop)))]);
  return [...nodes, part(done)];
}

function item(match) {
  const name = match.id ?? match.key;
  const isPlaced = name == null && match.source;
  const isShown = ([field, value]) => isPlaced && field === "source" && value === match.source;
  const fields = Object.entries(match.fields).filter((field) => !isShown(field));
  const place = isPlaced ? `${match.source}:${match.row}` : `Record ${name ?? `#${match.record}`}`;
  const details = html(
    "p",
    { class: "aside" },
    html("bdi", {}, place),
    ` · position ${exact(match.position)} · ${match.time ? moment(match.time) : "no time"}`,
    ...fields.flatMap(([field, value]) => [" · ", html("bdi", {}, `${field}=${value}`)]),
  );
  return html("li", {}, html("p", { class: "text" }, ...highlighted(match)), details);
}

export const matchesView = {
  loading() {
    fill(summary, "Looking for matches…");
    fill(list);
  },

  fail(error) {
    fill(summary, html("span", { class: "problem" }, error.message));
    fill(list);
  },

  show({ rows, total, kind }, [, query]) {
    const matches = query === "find" ? rows : (rows[0].examples ?? []);
    const whole = query === "find" ? counted(total, "record") : counted(rows[0].support, "occurrence");
    fill(summary, matches.length ? `Showing ${exact(matches.length)} of ${whole}` : "It does not occur here.");
    list.classList.toggle("letters", isLetters(kind));
    list.classList.toggle("lines", isLog(kind));
    fill(list, ...matches.map(item));
  },
};
