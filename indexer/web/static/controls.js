// The tabs and the query's fields.

import { byId, html, stepped } from "./dom.js";
import { isLog } from "./format.js";
import { FIELDS, FILTER_FIELDS, TABS, WINDOW_FIELDS } from "./forms.js";
import { isOn } from "./query.js";

const WINDOWS = {
  "": "Everything",
  "since=1m": "Last minute",
  "since=15m": "Last 15 minutes",
  "since=1h": "Last hour",
  "since=24h": "Last 24 hours",
  "since=7d": "Last 7 days",
  "last=100": "Latest 100 items",
  "last=1000": "Latest 1,000 items",
  "last=100000": "Latest 100,000 items",
  custom: "Custom…",
};

const form = byId("controls");
let shown = null;

const textInput = (name, more) =>
  html("input", { name, type: "text", autocomplete: "off", spellcheck: "false", ...more });
const inputsOf = (name) => [...form.querySelectorAll(`[name="${name}"]`)];

function field({ name, label, hint, choices, isSwitch, preset }) {
  if (isSwitch)
    return html("label", { class: "switch", title: hint }, html("input", { name, type: "checkbox" }), label);
  const input = choices.length
    ? html("select", { name }, ...(preset ? choices : ["", ...choices]).map((choice) => html("option", {}, choice)))
    : textInput(name);
  return html("label", { title: hint }, label, input);
}

const valueOf = (input) => (input.type === "checkbox" ? (input.checked ? "true" : "") : input.value.trim());
const entryOf = ({ name, repeats }) => [name, repeats ? inputsOf(name).map(valueOf) : valueOf(form.elements[name])];
const valuesOf = (fields) => Object.fromEntries(fields.map(entryOf));

/** An input for each value, and an empty one for the next. */
function showRepeated({ name, label }, values) {
  for (const extra of inputsOf(name).slice(values.length + 1)) extra.parentNode.remove();
  while (inputsOf(name).length <= values.length) {
    const another = html("label", {}, "and", textInput(name, { "aria-label": `And ${label}` }));
    inputsOf(name).at(-1).parentNode.after(another);
  }
  inputsOf(name).forEach((input, index) => (input.value = values[index] ?? ""));
}

function showCustom() {
  const isCustom = form.elements.window.value === "custom";
  for (const { name } of WINDOW_FIELDS) form.elements[name].parentNode.hidden = !isCustom;
}

export function setUpControls(change) {
  const tabs = Object.entries(TABS).map(([view, tab]) => {
    const button = html("button", { type: "button", role: "tab", value: view, "aria-controls": "answer" }, tab);
    button.onclick = () =>
      view !== shown.view && change({ view, settings: { gap: shown.settings.gap }, pattern: null });
    return button;
  });
  byId("tabs").append(...tabs);
  byId("tabs").onkeydown = (event) => {
    const offered = tabs.filter((tab) => !tab.hidden);
    const next = offered[stepped(event.key, offered.indexOf(event.target), offered.length, "ArrowLeft", "ArrowRight")];
    next?.focus();
    next?.click();
  };
  form.onsubmit = (event) => event.preventDefault();
  form.onchange = () => {
    const preset = form.elements.window.value;
    const window = preset === "custom" ? valuesOf(WINDOW_FIELDS) : Object.fromEntries(new URLSearchParams(preset));
    showCustom();
    change({ settings: valuesOf(FIELDS[shown.view]), filters: valuesOf(FILTER_FIELDS), window });
  };
}

/** Fields are written only when the query changes, so that a refresh never disturbs typing. */
export function showControls(query) {
  const before = shown;
  const { view, settings, filters, window, status } = (shown = query);
  const inForm = (each) => JSON.stringify([each?.view, each?.settings, each?.filters, each?.window]);
  byId("tabs").querySelector('[value="templates"]').hidden = view !== "templates" && !isLog(status?.kind);
  if (inForm(before) === inForm(query)) return;
  if (view !== before?.view) {
    const options = Object.entries(WINDOWS).map(([value, label]) => html("option", { value }, label));
    const chooser = html("label", {}, "Window", html("select", { name: "window" }, ...options));
    const group = html("div", { class: "window" }, chooser, ...WINDOW_FIELDS.map(field));
    form.replaceChildren(...FIELDS[view].map(field), ...FILTER_FIELDS.map(field), group);
    for (const tab of byId("tabs").children) {
      tab.setAttribute("aria-selected", tab.value === view);
      tab.tabIndex = tab.value === view ? 0 : -1;
    }
  }
  for (const declared of [...FIELDS[view], ...FILTER_FIELDS, ...WINDOW_FIELDS]) {
    const { name, isSwitch, repeats } = declared;
    const value = settings[name] ?? filters[name] ?? window[name] ?? "";
    if (repeats) showRepeated(declared, value || []);
    else if (isSwitch) form.elements[name].checked = isOn(value);
    else form.elements[name].value = value;
  }
  const preset = String(new URLSearchParams(window));
  const isEditing = form.elements.window.value === "custom" && form.contains(document.activeElement);
  form.elements.window.value = Object.hasOwn(WINDOWS, preset) && !isEditing ? preset : "custom";
  showCustom();
}
