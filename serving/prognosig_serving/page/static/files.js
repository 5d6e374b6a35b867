// Choosing and dropping files. They are sent as they are; only the service reads them.
import { byId, put } from "./dom.js";

const HDF5 =
  "is HDF5, which cannot be uploaded. Send the counts as a table with a row for each cell, such as " +
  '`adata.to_df().to_parquet("cells.parquet")`, or score the file itself with `prognosig predict MODEL FILE`.';
const nothing = { example: false, samples: [], clinical: [] };
let data = nothing;

export const chosenData = () => ({ ...data, genesIn: byId("genes-in").value });

/** Several files are only counted: their names may be those of other patients than the one printed. */
export const fileNames = (files) => (files.length > 1 ? `${files.length} files` : files[0]?.name);

/** A browser often hides the answer to an upload that the service cuts short, so the size is checked first. */
export function checkFiles({ samples, clinical }, maxBytes) {
  const files = [...samples, ...clinical];
  const hdf5 = files.find((file) => /\.(h5|h5ad|hdf5|loom)(\.gz)?$/i.test(file.name));
  if (hdf5) throw new Error(`${hdf5.name} ${HDF5}`);
  if (files.reduce((sum, file) => sum + file.size, 0) > maxBytes) {
    throw new Error(`That is over ${maxBytes >> 20} MiB. Gzip it, send fewer samples at a time, or use \`prognosig predict\`.`);
  }
}

export function watchData(changed) {
  function set(next) {
    data = next;
    for (const kind of ["samples", "clinical"]) put(byId(`${kind}-chosen`), fileNames(data[kind]));
    changed();
  }

  function take(kind, files) {
    if (files.length) set({ ...data, example: false, [kind]: [...files].slice(0, kind === "clinical" ? 1 : undefined) });
  }

  for (const kind of ["samples", "clinical"]) {
    const [input, zone] = [byId(kind), byId(`${kind}-drop`)];
    input.addEventListener("change", () => {
      take(kind, input.files);
      // Otherwise choosing the same file again, once corrected, would do nothing.
      input.value = "";
    });
    for (const event of ["dragover", "dragleave", "drop"]) {
      zone.addEventListener(event, () => zone.classList.toggle("over", event === "dragover"));
    }
  }
  // Anywhere on the page, because a near miss would make the browser leave it to open the file.
  document.addEventListener("dragover", (event) => event.preventDefault());
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    take(byId("clinical-drop").contains(event.target) ? "clinical" : "samples", event.dataTransfer.files);
  });
  byId("example").addEventListener("click", () => set({ ...nothing, example: true }));
  byId("clear").addEventListener("click", () => set(nothing));
  byId("genes-in").addEventListener("change", changed);
}
