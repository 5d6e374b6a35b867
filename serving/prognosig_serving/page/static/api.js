// Calls to the service. The API key lives in this variable and nowhere else.
import { byId } from "./dom.js";

let key = null;
let asking = null;

function askForKey() {
  const [dialog, field] = [byId("key-dialog"), byId("key")];
  asking ??= new Promise((resolve, reject) => {
    byId("key-wrong").hidden = key === null;
    byId("key-form").onsubmit = (event) => {
      event.preventDefault();
      // A header holds bytes, not text.
      key = String.fromCharCode(...new TextEncoder().encode(field.value.trim()));
      resolve();
    };
    dialog.oncancel = () => reject(new Error("The service needs an API key. Reload the page to enter one."));
    dialog.showModal();
  }).finally(() => {
    dialog.close();
    field.value = "";
    asking = null;
  });
  return asking;
}

async function call(path, options = {}) {
  const offered = key;
  const headers = offered === null ? {} : { Authorization: `Bearer ${offered}` };
  const response = await fetch(path, { ...options, headers }).catch(() => {
    const changed = options.body ? " If you dropped a folder, or a file has changed since, choose the files again." : "";
    throw new Error(`The service did not answer. Check that it is running.${changed}`);
  });
  if (response.ok) return response;
  if (response.status === 401) {
    if (offered === key) await askForKey();
    return call(path, options);
  }
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.detail ?? `The service, or a proxy before it, answered ${response.status}. Try again.`);
}

const json = async (path, options) => (await call(path, options)).json();
const modelPath = (reference) => `app/models/${encodeURIComponent(reference)}`;
const naming = (references) => new URLSearchParams(references.map((one) => ["model", one]));

export const listModels = async () => (await json("v1/models")).models;

export const describeModel = (reference) => json(modelPath(reference));

export const exampleFile = async (reference) => (await call(`${modelPath(reference)}/example`)).blob();

export const scoreExample = (references, signal) => json(`app/example?${naming(references)}`, { signal });

export function scoreFiles(references, { samples, clinical, genesIn }, signal) {
  const [query, body] = [naming(references), new FormData()];
  if (genesIn) query.set("genes_in", genesIn);
  for (const file of samples) body.append("samples", file);
  for (const file of clinical) body.append("clinical", file);
  return json(`app/answers?${query}`, { method: "POST", body, signal });
}
