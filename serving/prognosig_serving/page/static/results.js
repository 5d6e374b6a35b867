// The answers of all the chosen models: a tally for each, the list of samples, and one sample in full.
import { composition } from "./composition.js";
import { button, csvButton, html, put } from "./dom.js";
import { fileNames } from "./files.js";
import { capital, count, plural, reference } from "./format.js";
import { chanceFlag } from "./models.js";
import { outcomeOf, outcomesOf, outcomeTitle, toneOf } from "./outcomes.js";
import { patient } from "./patient.js";
import { sampleTable } from "./table.js";

/** One row a sample, with each model's answer. Two files may use the same id, and then it has two rows. */
function rowsOf(answered) {
  const rows = new Map();
  answered.forEach(({ predictions }, column) => {
    const seen = new Map();
    for (const one of predictions) {
      seen.set(one.id, (seen.get(one.id) ?? 0) + 1);
      const key = `${seen.get(one.id)} ${one.id}`;
      if (!rows.has(key)) rows.set(key, { id: one.id, answers: [] });
      rows.get(key).answers[column] = one;
    }
  });
  return [...rows.values()];
}

const fileStem = (model, data) => `${data.example ? "example-" : ""}${model.name}-v${model.version}`;

function tally({ model, predictions, csv }, data, filterBy) {
  const counts = Map.groupBy(predictions, outcomeOf);
  const chips = outcomesOf(model).filter((outcome) => counts.has(outcome)).map((outcome) =>
    button(
      [html("bdi", {}, outcomeTitle(outcome, model)), ": ", html("strong", {}, count(counts.get(outcome).length))],
      ({ currentTarget }) => filterBy(currentTarget, outcome),
      { class: `badge ${toneOf(outcome)}`, "aria-pressed": "false", title: "List only these" },
    ),
  );
  return html("div", { class: "tally", role: "group", "aria-label": reference(model) },
    html("div", {}, html("strong", {}, reference(model)), " ", html("span", { class: "quiet" }, model.endpoint), " ", chanceFlag(model)),
    html("div", { class: "chips" }, chips),
    csvButton("Download CSV", `${fileStem(model, data)}.csv`, csv));
}

export function results(answered, data) {
  const [models, rows] = [answered.map((one) => one.model), rowsOf(answered)];
  const unit = models.every((model) => model.unit === models[0].unit) ? models[0].unit : "sample";
  const files = [data.samples, data.clinical].map(fileNames).filter(Boolean).join(" and ");
  const source = data.example ? "the example: made-up values, drawn for each model" : files;
  const detail = html("section", { id: "patient", class: "card", tabindex: "-1", "aria-labelledby": "patient-title" });
  const table = sampleTable(rows, models, capital(unit), (row, reveal) => {
    put(detail, row ? patient(row, models, source) : html("h2", { id: "patient-title" }, `No ${unit} matches`));
    // On a narrow screen it lies below the list.
    if (reveal && detail.offsetTop > table.node.offsetTop) detail.focus();
  });

  let pressed = null;
  const filterIn = (column) => (chip, outcome) => {
    pressed?.setAttribute("aria-pressed", "false");
    pressed = chip === pressed ? null : chip;
    pressed?.setAttribute("aria-pressed", "true");
    table.filter(({ answers }) => !pressed || (answers[column] && outcomeOf(answers[column]) === outcome));
  };

  return [
    html("section", { class: "card screen-only" },
      html("h2", {}, plural(rows.length, unit), " ", html("span", { class: "quiet" }, "from ", html("bdi", {}, source))),
      answered.map((one, column) => tally(one, data, filterIn(column)))),
    answered.map((one) => one.composition && composition(one, `${fileStem(one.model, data)}-composition.csv`)),
    html("div", { class: "explorer" }, table.node, detail),
  ];
}
