// A patient's survival against the training groups. Nothing is drawn past the model's last horizon.
import { html, svg } from "./dom.js";
import { capital, count, percent, plural } from "./format.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [380, 230, 42, 12, 10, 36];

function measure(model) {
  if (model.probability_kind === "cumulative incidence") return `Cumulative incidence, ${model.endpoint}`;
  return /survival/i.test(model.endpoint) ? capital(model.endpoint) : `Free of ${model.endpoint}`;
}

function chart(points, groups, start, title) {
  const end = points.at(-1).years;
  const x = (years) => LEFT + (years / end) * (WIDTH - LEFT - RIGHT);
  const y = (chance) => TOP + (1 - chance) * (HEIGHT - TOP - BOTTOM);
  const line = (pairs) => pairs.map(([years, chance]) => `${x(years)},${y(chance)}`).join(" ");
  const along = (field) => [[0, start], ...points.map((point) => [point.years, point[field]])];
  return svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${title}, by year. The figures follow.` },
    [0, 0.25, 0.5, 0.75, 1].map((chance) => [
      svg("line", { class: "grid", x1: x(0), x2: x(end), y1: y(chance), y2: y(chance) }),
      svg("text", { x: LEFT - 6, y: y(chance) + 4, "text-anchor": "end" }, `${chance * 100}%`),
    ]),
    along("probability").map(([years]) => svg("text", { x: x(years), y: y(0) + 16, "text-anchor": "middle" }, years)),
    svg("text", { x: x(end / 2), y: HEIGHT - 3, "text-anchor": "middle" }, "Years"),
    svg("polygon", { class: "band", points: line([...along("upper"), ...along("lower").reverse()]) }),
    groups.map(({ group, years, event_free }) => {
      const pairs = years.map((at, step) => [at, start ? event_free[step] : 1 - event_free[step]]);
      return svg("polyline", { class: `group ${group}`, points: line(pairs.filter(([at]) => at <= end)) });
    }),
    svg("polyline", { class: "own", points: line(along("probability")) }),
    points.map(({ years, probability }) => svg("circle", { cx: x(years), cy: y(probability), r: 3.5 })));
}

function key(kind, words) {
  const band = kind === "own" && svg("rect", { class: "band", width: 26, height: 12 });
  const sample = svg("svg", { viewBox: "0 0 26 12", "aria-hidden": "true" }, band, svg("polyline", { class: kind, points: "0,6 26,6" }));
  return html("li", {}, sample, words);
}

export function survival(one, model) {
  const [points, groups, title] = [one.cumulative_incidence ?? one.survival, model.group_curves, measure(model)];
  const pooled = model.stratum ? `, with every ${model.stratum} together` : "";
  const figures = points.map(({ years, probability, lower, upper }) =>
    html("div", {},
      html("dt", { class: "quiet" }, plural(years, "year")),
      html("dd", {}, html("strong", {}, percent(probability))),
      html("dd", { class: "quiet" }, `${Math.round(lower * 100)}–${Math.round(upper * 100)}%`)));
  return html("figure", { class: "survival" },
    html("figcaption", {}, title),
    chart(points, groups, one.cumulative_incidence ? 0 : 1, title),
    html("ul", { class: "legend" },
      key("own", "This patient"),
      groups.map(({ group, samples }) => key(`group ${group}`, `${capital(group)} risk (${count(samples)})`))),
    html("dl", { class: "horizons" }, figures),
    html("p", { class: "quiet" },
      "The model answers at the dots; the band and the ranges are 95% intervals. ",
      groups.length ? `The groups are training patients, each scored while held out${pooled}.` : "It holds no curves of its training groups."));
}
