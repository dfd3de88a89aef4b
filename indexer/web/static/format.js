// Numbers, times and patterns as people read them.

import { html } from "./dom.js";
import { labelled } from "./forms.js";

const LONGEST_SHOWN = 400;
const CODE_OR_QUOTATION = /(`[^`]+`|(?<!\w)'(?:\\.|[^\\'])*'|(?<!\w)"(?:\\.|[^\\"])*")/;
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** Every digit of an integer, which comes as a string if it is too large for a number. */
export const exact = (value) => BigInt(value).toLocaleString("en");

export const counted = (value, one, many = `${one}s`) => `${exact(value)} ${value === 1 ? one : many}`;

export const compact = (value) => (value < 1e15 ? COMPACT.format(value) : Number(value).toExponential(1));

export const rounded = (value) =>
  value && (value < 0.001 || value >= 1000) ? value.toExponential(2) : value.toPrecision(3);

/** Only all is 100%, and only none is 0%. */
export function percentage(share) {
  if (share === 1) return "100%";
  return share && share < 0.001 ? "<0.1%" : `${(100 * Math.min(share, 0.999)).toFixed(1)}%`;
}

export const rate = (perSecond) => (perSecond == null ? "–" : `${compact(Math.round(perSecond * 10) / 10)}/s`);

export function seconds(value) {
  const [unit, size] = Object.entries({ d: 86400, h: 3600, min: 60, s: 1 }).find(([, size]) => value >= size) ?? [];
  return unit ? `${compact(Math.round((10 * value) / size) / 10)} ${unit}` : `${Math.round(value * 1000)} ms`;
}

export const day = (time) => new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });

export const minute = (time) =>
  new Date(time).toLocaleString(undefined, {
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
  });

export const clock = (time) => new Date(time).toLocaleTimeString(undefined, { hourCycle: "h23" });

/** A message, with what it puts in backticks under the page's label, or else as code. Users' text is in quotes. */
export const messageNodes = (text) =>
  text.split(CODE_OR_QUOTATION).map((part, index) => {
    if (index % 2 === 0 || !part.startsWith("`")) return part;
    const code = part.slice(1, -1);
    return labelled(code) ? html("em", {}, labelled(code)) : html("code", {}, code);
  });

export function bytes(size) {
  const power = Math.min(3, Math.floor(Math.log2(size || 1) / 10));
  return `${(size / 1024 ** power).toFixed(power ? 1 : 0)} ${["B", "KB", "MB", "GB"][power]}`;
}

/** With its date, unless it is today. */
export function moment(time) {
  const date = new Date(time);
  const dated = date.toDateString() === new Date().toDateString() ? {} : { dateStyle: "medium" };
  return date.toLocaleString(undefined, { ...dated, timeStyle: "medium", hourCycle: "h23" });
}

export const isLog = (kind) => ["log", "log-events"].includes(kind);

export const isLetters = (kind) => ["dna", "protein", "chars"].includes(kind);

/** A phrase reads as text. Symbols with gaps between them, or spaces in them, stand apart. */
export function patternNodes(pattern, kind, gapped) {
  const shown = pattern.slice(0, LONGEST_SHOWN);
  const apart = gapped || (!isLetters(kind) && shown.some((symbol) => /\s/.test(symbol)));
  const nodes = apart
    ? shown.map((symbol) => html("bdi", { class: "symbol" }, symbol))
    : [html("bdi", {}, shown.join(isLetters(kind) ? "" : " "))];
  return shown.length < pattern.length ? [...nodes, ` … and ${exact(pattern.length - shown.length)} more`] : nodes;
}
