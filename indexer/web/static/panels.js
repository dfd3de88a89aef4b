// The table, the plots and the matches, each kept up to date by a request of its own.

import { Chart } from "./chart.js";
import { byId, fill } from "./dom.js";
import { patternNodes } from "./format.js";
import { Live } from "./live.js";
import { matchesView } from "./matches.js";
import * as plots from "./plots.js";
import { Table } from "./table.js";

const MATCHES = 20;
const TITLES = {
  phrases: ["Phrases", "Phrases by length"],
  patterns: ["Frequent gap patterns", "Patterns by length"],
  top: ["Top patterns of each length", "Best support by length"],
};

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
    this.matches = new Live(matchesView);
    byId("more").onclick = () => change({ limit: 2 * this.#query.limit });
    byId("close").onclick = () => change({ pattern: null });
    byId("over").onclick = ({ target }) => target.value && change({ over: target.value });
  }

  /** `stamp` changes whenever the answers may have. */
  show(query, stamp) {
    const { stream, view, settings, window, limit, pattern, over } = query;
    if (stream !== this.#query?.stream || view !== this.#query?.view) {
      for (const live of [this.table, this.thresholds, this.lengths]) live.view.clear();
    }
    this.#query = query;
    this.#label(query);

    const isPhrases = view === "phrases";
    const { sort, ...plotted } = { ...settings, ...window };
    const chosen = { pattern, gap: settings.gap, ...window };
    const best = settings.beam ? plotted : { ...plotted, k: 1 }; // a beam narrows with k, and would find other patterns
    const lengths = view === "top" ? ["top", best] : [`${view}/lengths`, plotted];
    const matches = isPhrases
      ? ["find", { phrase: pattern, ...window, limit: MATCHES }]
      : ["count", { ...chosen, examples: MATCHES }];
    const want = (live, request) => live.want(request ? [stream, ...request] : null, stamp);
    want(this.table, [view, { ...settings, ...window, limit }]);
    want(this.matches, pattern && matches);
    want(this.timeline, pattern && ["timeline", { ...chosen, over }]);
    want(this.lengths, lengths);
    want(this.thresholds, isPhrases && ["phrases/thresholds", plotted]);
  }

  #label({ view, status, pattern, over }) {
    fill(byId("answer-title"), TITLES[view][0]);
    fill(byId("lengths-title"), TITLES[view][1]);
    byId("thresholds-card").hidden = view !== "phrases";
    byId("detail").hidden = !pattern;
    if (pattern) fill(byId("chosen"), ...patternNodes(pattern, status?.kind, view !== "phrases"));
    for (const button of byId("over").children) button.setAttribute("aria-pressed", button.value === over);
    this.table.view.choose(pattern);
  }
}
