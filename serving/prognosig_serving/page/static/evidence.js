// Each chosen model's verdict and figures, in the words of its report.
import { exampleFile } from "./api.js";
import { button, heading, html, prose, save } from "./dom.js";
import { capital, plural, reference } from "./format.js";

const figure = (number) => number.toFixed(3);

function metrics(model) {
  const rows = model.metrics.map((run) =>
    run.map(({ title, value, lower, upper, meaning }, at) =>
      html("tr", {},
        html("th", { scope: "row" }, title),
        html("td", {}, html("strong", {}, figure(value))),
        html("td", {}, `${figure(lower)} to ${figure(upper)}`),
        at === 0 && html("td", { class: "quiet meaning", rowspan: run.length }, meaning))));
  const events = model.events === null ? "" : ` with ${plural(model.events, "event")}`;
  return html("details", {},
    html("summary", {}, `All figures: ${model.scheme}, on ${plural(model.samples, model.unit)}${events}`),
    html("div", { class: "scroll" }, html("table", {}, heading("Measure", "Held out", "95% interval", "Meaning"), html("tbody", {}, rows))));
}

function modelEvidence(model, report) {
  const [lead, ...rest] = model.verdict;
  const name = `example-for-${model.name}.${model.unit === "protein" ? "fasta" : "csv"}`;
  return html("article", { class: "answer" },
    html("header", {},
      html("h3", {}, reference(model)),
      html("span", { class: "quiet" }, `${capital(model.endpoint)}, by ${model.method}`),
      button("Download an example file", () => exampleFile(reference(model)).then((file) => save(name, file), report), { class: "last" })),
    html("div", { class: `verdict ${model.beats_chance ? "" : "fails"}` },
      html("p", {}, html("strong", {}, prose(lead)), model.headline && ` Held-out ${model.headline}.`),
      rest.length > 0 && html("ul", {}, rest.map((sentence) => html("li", {}, prose(sentence))))),
    model.metrics.length > 0 && metrics(model));
}

export const evidence = (models, report) =>
  models.length > 0 && html("section", { class: "card" }, html("h2", {}, "Evidence"), models.map((model) => modelEvidence(model, report)));
