// The list of samples: searched, filtered, sorted, and walked with the arrow keys.
import { button, html, put } from "./dom.js";
import { percent } from "./format.js";
import { badge, outcomeOf, outcomesOf } from "./outcomes.js";
import { pager } from "./pager.js";

const PAGE_ROWS = 15;
const STEPS = { ArrowDown: 1, ArrowUp: -1 };

function cell(one, model) {
  if (!one) return html("td", {});
  const chance = outcomeOf(one).startsWith("label:") && percent(one.probabilities[one.label]);
  const noted = one.status === "ok" && outcomeOf(one) !== "unknown" && one.notes.length > 0;
  const remarks = [chance, one.borderline && "borderline", noted && "note"].filter(Boolean);
  return html("td", {}, badge(one, model), " ", html("span", { class: "quiet" }, remarks.join(", ")));
}

/** The highest risk first, or class by class with the surest first. Refusals come last. */
function sorted(rows, column, model) {
  const outcomes = outcomesOf(model);
  const rank = (one) => {
    if (one?.status !== "ok") return Number.MAX_VALUE;
    return one.risk_group ? -one.risk_score : 2 * outcomes.indexOf(outcomeOf(one)) - Math.max(...Object.values(one.probabilities));
  };
  const ranked = rows.map((row) => [rank(row.answers[column]), row]);
  return ranked.sort(([one], [other]) => one - other).map(([, row]) => row);
}

export function sampleTable(rows, models, noun, opened) {
  let [ordered, keep, listed, current] = [rows, () => true, rows, null];
  const body = html("tbody", { keydown: walk });
  const search = html("input", { type: "search", placeholder: "Find by id", "aria-label": "Find by id", input: relist });
  const pages = pager(PAGE_ROWS, (shown) => put(body, shown.map(line)));

  function line(row) {
    const name = button(html("bdi", {}, row.id), null, { class: "plain", title: row.id });
    return html("tr", { "aria-current": row === current && "true", click: () => open(row, { focus: true, reveal: true }) },
      html("th", { scope: "row" }, name),
      models.map((model, column) => cell(row.answers[column], model)));
  }

  function open(row, { focus = false, reveal = false } = {}) {
    current = row;
    pages.show(listed, Math.max(listed.indexOf(row), 0));
    if (focus) body.querySelector("[aria-current] button").focus();
    opened(row, reveal);
  }

  function walk(event) {
    if (!(event.key in STEPS)) return;
    event.preventDefault();
    open(listed[listed.indexOf(current) + STEPS[event.key]] ?? current, { focus: true });
  }

  function relist() {
    const sought = search.value.trim().toLowerCase();
    listed = ordered.filter((row) => keep(row) && row.id.toLowerCase().includes(sought));
    open(listed[0]);
  }

  const titles = models.map((model, column) => {
    const sort = () => {
      const again = title.hasAttribute("aria-sort");
      for (const other of titles) other.removeAttribute("aria-sort");
      if (!again) title.setAttribute("aria-sort", "other");
      ordered = again ? rows : sorted(rows, column, model);
      relist();
    };
    const title = html("th", { scope: "col" }, button(model.name, sort, { class: "plain sort", title: "Sort by this model" }));
    return title;
  });

  function filter(test) {
    keep = test;
    relist();
  }

  const head = html("thead", {}, html("tr", {}, html("th", { scope: "col" }, noun), titles));
  const table = html("div", { class: "scroll" }, html("table", {}, head, body));
  relist();
  return { filter, node: html("section", { id: "list", class: "card screen-only", "aria-label": `${noun}s` }, search, table, pages.node) };
}
