// The list of streams, and the figures of the one that is shown.

import { arrange, byId, fill, html } from "./dom.js";
import { bytes, compact, exact, isLog, rate, seconds } from "./format.js";

let entries = new Map();

function entry(name, go) {
  const link = html("a", { href: `?${new URLSearchParams({ stream: name })}`, title: name });
  link.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(link.href);
  };
  return html("li", {}, link);
}

export function showStreams(streams, query, go) {
  entries = new Map(Object.keys(streams).map((name) => [name, entries.get(name) ?? entry(name, go)]));
  for (const [name, { firstChild: link }] of entries) {
    const { kind, items, lag, error, rate: perSecond } = streams[name];
    const summary = error ? "Damaged" : `${compact(items)} items · ${rate(perSecond)} · lag ${seconds(lag)}`;
    if (!link.firstChild)
      link.append(html("b", {}, name), html("span", { class: "tag" }), html("span", { class: "aside" }));
    fill(link.children[1], kind ?? "?");
    fill(link.children[2], summary);
    link.setAttribute("aria-current", name === query.stream ? "page" : "false");
  }
  arrange(byId("streams"), [...entries.values()]);
  fill(byId("title"), query.stream);
  fill(byId("figures"), ...figures(query.status));
  document.title = `${query.stream} · pattern-indexer`;
}

function figures(status) {
  if (!status || status.error) return [];
  return Object.entries({
    Items: exact(status.items),
    ...(isLog(status.kind) ? {} : { Symbols: exact(status.symbols) }), // for a log they repeat the items
    Stored: bytes(status.bytes),
    Rate: rate(status.rate),
    Pending: exact(status.pending),
    Lag: seconds(status.lag),
  }).map(([label, value]) => html("div", {}, html("dt", {}, label), html("dd", {}, value)));
}
