// The answer's rows, with those marked that entered while the question stood.

import { COLUMNS } from "./columns.js";
import { arrange, byId, fill, html, stepped } from "./dom.js";
import { counted, exact, messageNodes } from "./format.js";

const NEW_MILLISECONDS = 12000;

const [card, table, state] = ["answer", "rows", "answer-state"].map(byId);
const body = table.tBodies[0];

/** New rows may lie out of sight, so the header counts them. */
function countNew() {
  const count = body.querySelectorAll("tr.new").length;
  fill(byId("fresh"), `${count} new`);
  byId("fresh").hidden = !count;
}

function markNew(line) {
  const tag = line.cells[0].appendChild(html("span", { class: "tag new" }, "new"));
  line.classList.add("new");
  setTimeout(() => {
    tag.remove();
    line.classList.remove("new");
    countNew();
  }, NEW_MILLISECONDS);
}

/** What the templates past the limit hold. */
function otherEntries({ rows, records, worst_hidden: worst }) {
  const others = records - rows.reduce((sum, row) => sum + row.support, 0);
  const warning = ["warn", "error", "fatal"].includes(worst) ? `, some of level ${worst}` : "";
  return others ? [`The other rows hold ${counted(others, "entry", "entries")}${warning}.`] : [];
}

export class Table {
  #rows = new Map();
  #isFirstAnswer = true;
  #chosen = null;

  constructor(choose) {
    byId("fresh").onclick = () => body.querySelector("tr.new")?.focus();
    body.onclick = ({ target }) => target.closest("tr") && choose(JSON.parse(target.closest("tr").dataset.key));
    body.addEventListener("focusin", ({ target }) => this.#makeTabStop(target));
    body.onkeydown = (event) => {
      const index = stepped(event.key, event.target.sectionRowIndex, body.rows.length, "ArrowUp", "ArrowDown");
      if (index !== undefined) body.rows[index].focus();
      else if (event.key === "Enter" || event.key === " ") event.target.click();
      else return;
      event.preventDefault();
    };
  }

  /** Forget the rows, which were of another stream or view. */
  clear() {
    this.#rows.clear();
    this.#say("Mining…", "");
  }

  loading() {
    this.#isFirstAnswer = true;
    card.setAttribute("aria-busy", true);
    if (table.hidden) this.#say("Mining…", "");
  }

  fail(error) {
    card.setAttribute("aria-busy", false);
    if (error.status !== 400 && error.status !== 404 && !this.#isFirstAnswer && !table.hidden) {
      fill(byId("notes"), "These rows may be out of date. ", ...messageNodes(error.message));
    } else {
      this.#say("This query has no answer", error.message, true);
    }
  }

  show(answer, [, view]) {
    const columns = COLUMNS[view];
    const { group, headers } = columns;
    const most = [];
    for (const row of answer.rows) most[group(row)] = Math.max(most[group(row)] ?? 0, Number(row.support));
    const before = this.#rows;
    this.#rows = new Map();
    if (view === "top") answer.rows.sort((a, b) => b.pattern.length - a.pattern.length);
    for (const row of answer.rows) {
      const [parts, figures] = [columns.key(row), columns.figures(row)];
      const key = JSON.stringify(parts);
      const line = before.get(key) ?? this.#line(key, columns.name(parts, answer.kind), figures.length);
      fill(line.cells[1].firstChild, exact(row.support));
      figures.forEach((figure, index) => fill(line.cells[index + 2], figure));
      line.cells[1].lastChild.style.setProperty("--share", `${(100 * Number(row.support)) / most[group(row)]}%`);
      this.#rows.set(key, line);
    }
    this.#isFirstAnswer = false;
    card.setAttribute("aria-busy", false);
    if (!answer.rows.length) {
      this.#say("Nothing to show yet", answer.notes.join(" ") || "Nothing reaches this threshold. Try a lower one.");
      return;
    }
    fill(table.tHead, html("tr", {}, ...headers.map((header) => html("th", { scope: "col" }, header))));
    [table.hidden, state.hidden] = [false, true];
    arrange(body, [...this.#rows.values()]);
    if (!body.querySelector('[tabindex="0"]')) this.#makeTabStop(body.rows[0]);
    this.choose(this.#chosen);
    countNew();
    const isCut = answer.rows.length < answer.total;
    const total = counted(answer.total, columns.noun);
    fill(
      byId("totals"),
      `${isCut ? `${exact(answer.rows.length)} of ` : ""}${total} in ${counted(answer.records, ...columns.whole)}`,
    );
    const notes = [...(view === "templates" ? otherEntries(answer) : []), ...answer.notes];
    fill(byId("notes"), ...messageNodes(notes.join(" ")));
    byId("more").hidden = !isCut;
  }

  choose(pattern) {
    this.#chosen = pattern;
    const chosen = JSON.stringify(pattern);
    for (const [key, line] of this.#rows) line.setAttribute("aria-current", key === chosen);
  }

  #line(key, name, figures) {
    const support = html("td", { class: "support" }, html("span"), html("span", { class: "meter" }));
    const others = Array.from({ length: figures }, () => html("td"));
    const line = html("tr", { tabindex: -1, "data-key": key }, html("td", {}, ...name), support, ...others);
    if (!this.#isFirstAnswer) markNew(line);
    return line;
  }

  #makeTabStop(line) {
    for (const other of body.rows) other.tabIndex = other === line ? 0 : -1;
  }

  #say(title, detail, isProblem = false) {
    [table.hidden, state.hidden, byId("more").hidden] = [true, false, true];
    const heading = html("strong", isProblem ? { class: "problem" } : {}, title);
    fill(state, heading, html("span", {}, ...messageNodes(detail)));
    for (const part of [body, byId("totals"), byId("notes")]) part.replaceChildren();
    countNew();
  }
}
