// What each chart makes of its answer.

import { clock, compact, counted, day, exact, minute, moment, seconds } from "./format.js";
import { isOn } from "./query.js";

export function byThreshold({ rows, records }, [, , { min_docs: threshold, closed }], pick) {
  const noun = isOn(closed) ? "closed phrase" : "maximal phrase";
  const isShare = threshold.endsWith("%");
  return {
    points: rows,
    caption: `${noun}s at each threshold`,
    tick: compact,
    read: ({ x, y }) => `${counted(y, noun)} in at least ${counted(x, "record")}`,
    current: isShare ? Math.max(1, Math.ceil((parseFloat(threshold) * records) / 100)) : Number(threshold),
    pick: ({ x }) => pick(String(x)),
  };
}

const MOST_BARS = 40;

/** Lengths that no row has get an empty bar, and those past the last bar share it. */
export function byLength({ rows }, [, query]) {
  const noun = query.startsWith("phrases") ? "phrase" : "pattern";
  const longest = rows.at(-1)?.x ?? 0;
  const points = Array.from({ length: Math.min(longest, MOST_BARS) }, (_, index) => ({ x: index + 1, y: 0 }));
  for (const { x, y } of rows) points[Math.min(x, MOST_BARS) - 1].y += y;
  const total = rows.reduce((sum, { y }) => sum + y, 0);
  const tick = (x) => (x === MOST_BARS && longest > x ? `${x}+` : String(x));
  return {
    points,
    caption: `${counted(total, noun)}, by their number of symbols`,
    tick,
    read: ({ x, y }) => `${counted(y, noun)} of length ${tick(x)}`,
  };
}

/** Top-K has K rows of each length, so their number would say nothing. */
export function bestByLength({ rows }) {
  const best = new Map(rows.toReversed().map(({ pattern, support }) => [pattern.length, support])); // the first of each
  return {
    points: [...best].map(([x, y]) => ({ x, y })).sort((a, b) => a.x - b.x),
    caption: "The highest support, by the number of symbols",
    tick: String,
    read: ({ x, y }) => `Support ${exact(y)} at length ${x}`,
  };
}

export function timeline({ rows, step }, [, , { over }]) {
  const place = over === "time" ? (x) => moment(x * 1000) : exact;
  const bin = over === "time" ? seconds(step ?? 0) : counted(step ?? 0, "symbol");
  const timeLabel = step > 4 * 3600 ? day : step > 60 ? minute : clock;
  const total = rows.reduce((sum, { y }) => sum + BigInt(y), 0n);
  return {
    points: rows,
    caption: `${counted(total === 1n ? 1 : total, "occurrence")}, in bins of ${bin}`,
    tick: over === "time" ? (x) => timeLabel(x * 1000) : compact,
    read: ({ x, y }) => `${counted(y, "occurrence")} from ${over === "time" ? "" : "position "}${place(x)}`,
  };
}
