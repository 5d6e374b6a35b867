// Class probabilities and driving genes, as tables with bars.
import { heading, html } from "./dom.js";
import { percent, signed } from "./format.js";
import { labelTitle } from "./outcomes.js";

const MOST_CLASSES = 8;

const track = (kind, from, width) =>
  html("div", { class: "track" }, html("div", { class: `bar ${kind}`, style: { marginLeft: `${from * 100}%`, width: `${width * 100}%` } }));

const line = (name, bar, ...figures) =>
  html("tr", {}, html("th", { scope: "row" }, html("bdi", {}, name)), html("td", { class: "wide" }, bar), figures.map((one) => html("td", {}, one)));

/** A few classes keep their own order, as grades should. Of many, the most probable are shown. */
export function probabilities(one, model) {
  const chance = (label) => one.probabilities[label];
  const hidden = model.labels.length - MOST_CLASSES;
  const shown = hidden > 0 ? model.labels.toSorted((a, b) => chance(b) - chance(a)).slice(0, MOST_CLASSES) : model.labels;
  const rows = shown.map((label) =>
    line(labelTitle(label, model), track(label === one.label ? "up" : "", 0, chance(label)), percent(chance(label))));
  return html("figure", { class: "bars chances" },
    html("figcaption", {}, "Probabilities"),
    html("table", {}, html("tbody", {}, rows)),
    hidden > 0 && html("p", { class: "quiet" }, `The CSV has the other ${hidden}.`));
}

export function drivers(genes, down, up, model) {
  const moved = genes.filter((one) => one.contribution !== 0);
  if (!moved.length) return null;
  const noun = model.unit === "protein" ? "Feature" : "Gene";
  const reach = 2 * Math.max(...moved.map((one) => Math.abs(one.contribution)));
  const rows = moved.map(({ gene, contribution, z_score }) => {
    const width = Math.abs(contribution) / reach;
    const bar = contribution > 0 ? track("up", 0.5, width) : track("down", 0.5 - width, width);
    return line(gene, bar, signed(contribution, 2), signed(z_score, 1));
  });
  const sides = html("div", { class: "sides" }, html("bdi", {}, down), html("bdi", {}, up));
  return html("figure", { class: "bars drivers" },
    html("figcaption", {}, `Driving ${noun.toLowerCase()}s`),
    html("table", {}, heading(noun, sides, "Effect", html("abbr", { title: "Standard deviations from the training mean" }, "z")), html("tbody", {}, rows)),
    model.clinical.length > 0 && html("p", { class: "quiet" }, "Clinical values count too, and are not shown here."));
}
