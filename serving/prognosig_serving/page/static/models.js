// The list of models to choose from. A choice is of one version, so a promotion cannot change it unseen.
import { describeModel, listModels } from "./api.js";
import { byId, html, prose, put } from "./dom.js";
import { capital, plural } from "./format.js";

const UNITS = { counts: "counts", linear: "unlogged values", log: "log values", "z-score": "z-scores" };
let choices = [];

/** Risk models come first. */
export function chosenModels() {
  const models = choices.filter((one) => one.box.checked && one.model).map((one) => one.model);
  return models.sort((one, other) => Boolean(one.labels) - Boolean(other.labels));
}

export const chanceFlag = (model) => !model.beats_chance && html("span", { class: "flag" }, "Not shown to beat chance");

function needs(model) {
  if (model.unit === "protein") return "protein sequences, as FASTA";
  const clinical = model.clinical.length ? `; ${model.clinical.join(", ")}` : "";
  return `${plural(model.genes, "gene")}, as ${UNITS[model.units]}${clinical}`;
}

function versionPicker({ name, versions, aliases }) {
  const options = versions.toReversed().map((version) => {
    const names = Object.keys(aliases).filter((alias) => aliases[alias] === version);
    return html("option", { value: version, selected: version === aliases.champion }, [`v${version}`, ...names].join(" "));
  });
  return html("select", { "aria-label": `Version of ${name}` }, options);
}

function choice(summary, changed) {
  const [box, picker] = [html("input", { type: "checkbox" }), versionPicker(summary)];
  const detail = html("p", { class: "quiet" });
  const row = html("li", {}, html("label", {}, box, html("strong", {}, summary.name)), picker, detail);
  const self = { box, row, model: null, champion: "champion" in summary.aliases };
  self.load = async () => {
    const version = picker.value;
    const model = await describeModel(`${summary.name}@${version}`).catch((error) => error);
    if (version !== picker.value) return;
    self.model = model instanceof Error ? null : model;
    if (self.model) put(detail, `${capital(model.endpoint)}. Reads ${needs(model)}. `, chanceFlag(model));
    else put(detail, html("span", { class: "flag" }, prose(model.message)));
  };
  row.addEventListener("change", async ({ target }) => {
    if (target === picker) box.checked = true;
    if (target === picker || !self.model) await self.load();
    changed();
  });
  if (!self.champion) put(detail, "It has no champion. Choose it to see why.");
  return self;
}

export async function showModels(changed) {
  choices = (await listModels()).map((summary) => choice(summary, changed));
  const none = html("li", {}, html("p", {}, prose("There is no model yet. Run `prognosig demo` or `prognosig train`, then reload.")));
  put(byId("models"), choices.length ? choices.map((one) => one.row) : none);
  // The service keeps its champions loaded; any other version costs it a download.
  const champions = choices.filter((one) => one.champion);
  await Promise.all(champions.map((one) => one.load()));
  const first = champions.find((one) => one.model?.probability_kind) ?? champions.find((one) => one.model);
  if (first && !chosenModels().length) first.box.checked = true;
}
