// What a sample was called, in a word or two, wherever the page shows it.
import { html } from "./dom.js";
import { capital } from "./format.js";

const RISK_GROUPS = ["low", "intermediate", "high"];

/** The prefixes keep a class that is named "refused" or "high" apart from a refusal or a risk group. */
export function outcomeOf(one) {
  if (one.status === "refused") return "refused";
  if (one.risk_group) return one.risk_group;
  return one.notes.some((note) => note.code === "unknown_cell") ? "unknown" : `label:${one.label}`;
}

export const outcomesOf = (model) => [...(model.labels?.map((label) => `label:${label}`) ?? RISK_GROUPS), "unknown", "refused"];

export function outcomeTitle(outcome, model) {
  if (RISK_GROUPS.includes(outcome)) return `${capital(outcome)} risk`;
  return outcome.startsWith("label:") ? labelTitle(outcome.slice("label:".length), model) : capital(outcome);
}

/** A bare number says little: "Grade 3" rather than "3". */
export const labelTitle = (label, model) =>
  /^\d+$/.test(label) && model.endpoint.length <= 12 ? `${capital(model.endpoint)}\u00a0${label}` : label;

export const toneOf = (outcome) => (outcome.startsWith("label:") ? "label" : outcome);

export function badge(one, model) {
  const outcome = outcomeOf(one);
  return html("bdi", { class: `badge ${toneOf(outcome)}` }, outcomeTitle(outcome, model));
}
