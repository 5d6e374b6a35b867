// What each tumour is made of. The service counts; unknown and refused cells stay apart.
import { csvButton, heading, html, put } from "./dom.js";
import { count, percent, reference } from "./format.js";
import { pager } from "./pager.js";

const PAGE_ROWS = 12;
const SHARE = "share_";
// Okabe and Ito's colours, as in the report, and then hues far apart.
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#f0e442", "#332288"];

const paint = (kind, at) =>
  kind === "unknown" ? { class: "hatched" } : { style: { background: COLOURS[at] ?? `hsl(${at * 137} 45% 55%)` } };

function line(tumour, kinds) {
  const present = kinds.map((kind, at) => ({ kind, at, share: tumour[SHARE + kind] })).filter((one) => one.share);
  const words = present.map(({ kind, share }) => `${kind} ${share === 1 ? "100%" : percent(share)}`);
  const parts = present.map(({ kind, at, share }, place) => {
    const part = html("div", { ...paint(kind, at), title: words[place] });
    part.style.width = `${share * 100}%`;
    return part;
  });
  return html("tr", {},
    html("th", { scope: "row" }, html("bdi", {}, tumour.tumour)),
    html("td", { class: "wide" }, html("div", { class: "stack" }, parts), html("bdi", { class: "quiet" }, words.join(", ") || "Every cell was refused")),
    html("td", {}, html("bdi", {}, tumour.predominant)),
    [tumour.cells, tumour.unknown, tumour.refused].map((number) => html("td", {}, count(number))));
}

export function composition({ model, composition: { by, header, rows, csv } }, fileName) {
  const found = header.filter((name, at) => name.startsWith(SHARE) && rows.some((row) => row[at]));
  const kinds = found.map((name) => name.slice(SHARE.length));
  const body = html("tbody", {});
  const pages = pager(PAGE_ROWS, (shown) => put(body, shown.map((tumour) => line(tumour, kinds))));
  pages.show(rows.map((row) => Object.fromEntries(header.map((name, at) => [name, row[at]]))));
  const grouping = by ? `Tumours are by '${by}'.` : "All cells are taken as one tumour; a column named tumour_id, patient or donor divides them.";
  return html("section", { class: "card composition screen-only" },
    html("header", {},
      html("h2", {}, "Cell composition ", html("span", { class: "quiet" }, reference(model))),
      csvButton("Download composition", fileName, csv)),
    html("ul", { class: "legend" }, kinds.map((kind, at) => html("li", {}, html("i", paint(kind, at)), html("bdi", {}, kind)))),
    html("div", { class: "scroll" }, html("table", {}, heading("Tumour", "Share of scored cells", "Predominant", "Cells", "Unknown", "Refused"), body)),
    pages.node,
    html("p", { class: "quiet" }, `${grouping} An unknown cell was scored and resembles no trained class. A refused cell was not scored, and is in no share.`));
}
