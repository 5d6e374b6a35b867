// One sample in full. This is also the printed summary.
import { drivers, probabilities } from "./bars.js";
import { survival } from "./curve.js";
import { button, html, prose } from "./dom.js";
import { capital, signed } from "./format.js";
import { chanceFlag } from "./models.js";
import { badge, labelTitle } from "./outcomes.js";

const KINDS = {
  "overall survival": "the chance of being alive.",
  "net risk": "as if nobody could die of anything else first, which overstates the real risk in old patients.",
  "cumulative incidence": "the real chance of the event, allowing for the competing event.",
};

function notes(one) {
  const refused = one.status === "refused";
  return one.notes.map(({ code, message }) =>
    html("p", { class: refused ? "problem" : "note" },
      refused && html("strong", {}, "No answer was given. "),
      prose(message),
      code === "missing_covariates" && html("span", { class: "screen-only" }, " On this page, add them as the clinical table.")));
}

function risk(one, model) {
  const margin = one.borderline
    ? "A cut-off between groups lies within the score's uncertainty."
    : one.borderline === false ? "Not borderline." : "This model does not say which calls are borderline.";
  const curve = one.survival.length > 0;
  return [
    html("p", {}, `Risk score ${signed(one.risk_score, 2)}, at percentile ${one.risk_percentile} of the training patients. `, margin),
    html("div", { class: "pair risk" },
      curve ? survival(one, model) : html("p", { class: "quiet" }, "This model ranks patients, and gives no survival probabilities."),
      drivers(one.drivers, "lowers risk", "raises risk", model)),
    curve && html("p", { class: "quiet" }, "Probabilities are ", html("strong", {}, model.probability_kind), `: ${KINDS[model.probability_kind]}`),
  ];
}

function label(one, model) {
  const [best, second] = model.labels.toSorted((a, b) => one.probabilities[b] - one.probabilities[a]);
  const others = one.plausible_labels.slice(1).map((name) => labelTitle(name, model));
  return [
    others.length > 0 && html("p", {}, `Cannot be ruled out: ${others.join(", ")}.`),
    html("div", { class: "pair" },
      probabilities(one, model),
      drivers(one.drivers, `for ${labelTitle(second, model)}`, `for ${labelTitle(best, model)}`, model)),
  ];
}

function answer(one, model) {
  const basis = [
    model.adapted_from && `Adapted from ${model.adapted_from}.`,
    model.cohort_relative && "Trained on z-scores, which hold only within its own cohort.",
    model.headline && `Held-out ${model.headline}.`,
    ...model.verdict,
  ];
  return html("article", { class: "answer" },
    html("header", {},
      html("h3", {}, capital(model.endpoint)),
      badge(one, model),
      one.borderline && html("span", { class: "flag" }, "Borderline"),
      chanceFlag(model),
      html("span", { class: "quiet last" },
        // Each printed page must say whose it is.
        html("span", { class: "print-only" }, html("bdi", {}, one.id), " · "),
        `${model.name}, version ${model.version}`)),
    notes(one),
    one.status === "ok" && (one.risk_group ? risk : label)(one, model),
    html("p", { class: "quiet print-only" }, html("strong", {}, "Evidence. "), prose(basis.filter(Boolean).join(" "))));
}

export function patient({ id, answers }, models, source) {
  const today = new Date().toLocaleDateString("en-GB", { dateStyle: "long" });
  return [
    html("header", {}, html("h2", { id: "patient-title" }, html("bdi", {}, id)), button("Print summary", () => print(), { class: "screen-only" })),
    html("p", { class: "quiet print-only" }, `Scored on ${today}, from `, html("bdi", {}, source), "."),
    answers.map((one, column) => answer(one, models[column])),
  ];
}
