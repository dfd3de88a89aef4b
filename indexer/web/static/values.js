// The values behind a chosen template's slots.

import { byId, fill, html } from "./dom.js";
import { counted, exact, messageNodes } from "./format.js";

const list = byId("values");

function item(slot, rows) {
  const spread = "median" in slot && slot.distinct > 1 ? ["median", "p99", "max"] : [];
  const about = [counted(slot.distinct, "distinct value"), ...spread.map((name) => `${name} ${slot[name]}`)];
  const values = rows
    .filter((row) => row.slot === slot.slot && row.id === slot.id)
    .map(({ value, support }) =>
      html("span", { class: "symbol" }, html("bdi", {}, value), html("i", {}, ` ×${exact(support)}`)),
    );
  return html("li", {}, html("p", { class: "aside" }, `Slot ${slot.slot} · ${about.join(" · ")}`), ...values);
}

const say = (text, attributes = {}) => fill(list, html("li", { class: "aside", ...attributes }, ...messageNodes(text)));

export const valuesView = {
  loading: () => say("Counting the values…"),

  fail: (error) => say(error.message, { class: "problem" }),

  show({ rows, slots, notes }) {
    if (slots.length) fill(list, ...slots.map((slot) => item(slot, rows)));
    else say(notes.join(" "));
  },
};
