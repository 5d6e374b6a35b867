// Whenever the models or the data change, the old answers go and new ones are fetched.
import { scoreExample, scoreFiles } from "./api.js";
import { byId, html, prose, put } from "./dom.js";
import { evidence } from "./evidence.js";
import { checkFiles, chosenData, watchData } from "./files.js";
import { reference } from "./format.js";
import { chosenModels, showModels } from "./models.js";
import { results } from "./results.js";

let running = new AbortController();

function report(error) {
  put(byId("status"));
  put(byId("problem"), html("p", { class: "problem" }, prose(error.message)));
}

async function update() {
  running.abort();
  const { signal } = (running = new AbortController());
  const [models, data] = [chosenModels(), chosenData()];
  for (const id of ["status", "problem", "results"]) put(byId(id));
  put(byId("evidence"), evidence(models, report));
  if (!data.example && !data.samples.length) return;
  if (!models.length) return put(byId("status"), "Choose a model.");
  try {
    checkFiles(data, models[0].max_bytes);
    put(byId("status"), "Scoring…");
    const references = models.map(reference);
    const answered = await (data.example ? scoreExample(references, signal) : scoreFiles(references, data, signal));
    if (signal.aborted) return;
    put(byId("results"), results(answered, data));
    put(byId("status"), html("span", { class: "unseen" }, "The results are ready."));
  } catch (error) {
    if (!signal.aborted) report(error);
  }
}

watchData(async () => {
  await update();
  byId("status").scrollIntoView({ block: byId("results").firstChild ? "start" : "nearest" });
});
showModels(update).then(update, report);
