// The table, the plots, the values and the matches, each kept up to date by a request of its own.

import { Chart } from "./chart.js";
import { COLUMNS } from "./columns.js";
import { byId, fill } from "./dom.js";
import { Live } from "./live.js";
import { matchesView } from "./matches.js";
import * as plots from "./plots.js";
import { Table } from "./table.js";
import { valuesView } from "./values.js";

const MATCHES = 20;
const VALUES_OF_A_SLOT = 5;
const TITLES = {
  templates: ["Templates", ""],
  phrases: ["Phrases", "Phrases by length"],
  patterns: ["Frequent gap patterns", "Patterns by length"],
  top: ["Top patterns of each length", "Best support by length"],
};

/** Each panel's query and parameters. The panels that are left out ask nothing. */
function aboutTemplates({ limit, pattern }, selection) {
  const chosen = pattern && { template: pattern[0], ...selection };
  return {
    table: ["templates", { ...selection, limit }],
    values: chosen && ["values", { ...chosen, limit: VALUES_OF_A_SLOT }],
    matches: chosen && ["find", { ...chosen, limit: MATCHES }],
  };
}

function aboutPatterns({ view, settings, limit, pattern, over }, selection) {
  const isPhrases = view === "phrases";
  const { sort, ...plotted } = { ...settings, ...selection };
  const chosen = { pattern, gap: settings.gap, ...selection };
  const best = settings.beam ? plotted : { ...plotted, k: 1 }; // a beam narrows with k, and would find other patterns
  const matches = isPhrases
    ? ["find", { phrase: pattern, ...selection, limit: MATCHES }]
    : ["count", { ...chosen, examples: MATCHES }];
  return {
    table: [view, { ...settings, ...selection, limit }],
    matches: pattern && matches,
    timeline: pattern && ["timeline", { ...chosen, over }],
    lengths: view === "top" ? ["top", best] : [`${view}/lengths`, plotted],
    thresholds: isPhrases && ["phrases/thresholds", plotted],
  };
}

export class Panels {
  #query = null;

  /** `change(parts)` alters the query. */
  constructor(change) {
    const setThreshold = (threshold) => change({ settings: { ...this.#query.settings, min_docs: threshold } });
    const choose = (pattern) => {
      change({ pattern });
      byId("detail").scrollIntoView({ block: "nearest" });
    };
    const lengths = (answer, request) => (request[1] === "top" ? plots.bestByLength : plots.byLength)(answer, request);
    this.table = new Live(new Table(choose));
    this.thresholds = new Live(new Chart(byId("thresholds"), (...given) => plots.byThreshold(...given, setThreshold)));
    this.lengths = new Live(new Chart(byId("lengths"), lengths));
    this.timeline = new Live(new Chart(byId("timeline"), plots.timeline));
    this.values = new Live(valuesView);
    this.matches = new Live(matchesView);
    byId("more").onclick = () => change({ limit: 2 * this.#query.limit });
    byId("close").onclick = () => change({ pattern: null });
    byId("over").onclick = ({ target }) => target.value && change({ over: target.value });
  }

  /** `stamp` changes whenever the answers may have. */
  show(query, stamp) {
    const { stream, view } = query;
    if (stream !== this.#query?.stream || view !== this.#query?.view) {
      for (const live of [this.table, this.thresholds, this.lengths]) live.view.clear();
    }
    this.#query = query;
    this.#label(query);

    const about = view === "templates" ? aboutTemplates : aboutPatterns;
    const requests = about(query, { ...query.filters, ...query.window });
    for (const panel of ["table", "values", "matches", "timeline", "lengths", "thresholds"])
      this[panel].want(requests[panel] ? [stream, ...requests[panel]] : null, stamp);
  }

  #label({ view, status, pattern, over }) {
    fill(byId("answer-title"), TITLES[view][0]);
    fill(byId("lengths-title"), TITLES[view][1]);
    byId("workspace").dataset.view = view;
    fill(byId("detail-title"), view === "templates" ? "Values and lines" : "Matches");
    for (const id of ["lengths-card", "over", "timeline"]) byId(id).hidden = view === "templates";
    byId("values").hidden = view !== "templates";
    byId("thresholds-card").hidden = view !== "phrases";
    byId("detail").hidden = !pattern;
    if (pattern) fill(byId("chosen"), ...COLUMNS[view].name(pattern, status?.kind));
    for (const button of byId("over").children) button.setAttribute("aria-pressed", button.value === over);
    this.table.view.choose(pattern);
  }
}
