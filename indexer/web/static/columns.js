// What the table shows of each query's rows.

import { html, svg } from "./dom.js";
import { exact, patternNodes, percentage, rounded } from "./format.js";

const BAR = { step: 4, width: 3, height: 18 };

/** Against the row's own peak. A bin with any entry stays visible. */
function sparkline(trend) {
  const peak = Math.max(1, ...trend);
  const bars = trend.map((count, bin) => {
    const height = count ? Math.max(2, (BAR.height * count) / peak) : 1;
    const box = { x: bin * BAR.step, y: BAR.height - height, width: BAR.width, height };
    return svg("rect", { ...box, class: count ? "bar" : "none" });
  });
  const size = { width: trend.length * BAR.step, height: BAR.height };
  return svg("svg", { ...size, class: "sparkline", role: "img", "aria-label": trend.join(", ") }, ...bars);
}

const PHRASES = {
  headers: ["Phrase", "Records", "Length"],
  noun: "phrase",
  whole: ["record"],
  key: (row) => row.pattern,
  name: (pattern, kind) => patternNodes(pattern, kind, false),
  group: () => 0,
  figures: (row) => [exact(row.pattern.length)],
};

const PATTERNS = {
  ...PHRASES,
  headers: ["Pattern", "Support", "Length", "Ratio", "Lift"],
  noun: "pattern",
  name: (pattern, kind) => patternNodes(pattern, kind, true),
  group: (row) => row.pattern.length,
  figures: (row) => [exact(row.pattern.length), rounded(row.ratio), rounded(row.lift)],
};

const TEMPLATES = {
  ...PHRASES,
  headers: ["Template", "Count", "Share", "Level", "Trend"],
  noun: "template",
  whole: ["entry", "entries"],
  key: (row) => [row.id, row.template],
  name: ([, template]) => [html("bdi", {}, template ?? "")],
  figures: ({ share, level, trend }) => [
    percentage(share),
    level ? html("span", { class: "level", "data-level": level }, level) : "",
    sparkline(trend),
  ],
};

/**
 * By the query's name. `key` gives the strings that stand for a row in the address, and `name` shows them.
 * Supports compare only within a `group`, and `figures` are the cells after the support.
 */
export const COLUMNS = { templates: TEMPLATES, phrases: PHRASES, patterns: PATTERNS, top: PATTERNS };
