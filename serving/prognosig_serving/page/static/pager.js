// Only one page of a long list is in the document, so that thousands of rows cost nothing.
import { button, html, put } from "./dom.js";
import { count } from "./format.js";

/** `draw` is given the items of the page. `show` goes to the page that holds position `at`. */
export function pager(size, draw) {
  let [items, start] = [[], 0];
  const step = (by) => () => items[start + by] && show(items, start + by);
  const [back, next] = [button("Previous", step(-size)), button("Next", step(size))];
  const place = html("span", { class: "quiet", "aria-live": "polite" });
  const node = html("div", { class: "row pager" }, back, place, next);

  function show(list, at = 0) {
    [items, start] = [list, at - (at % size)];
    const shown = items.slice(start, start + size);
    // Not `disabled`, which would drop the keyboard's focus on the last page.
    back.setAttribute("aria-disabled", start === 0);
    next.setAttribute("aria-disabled", start + size >= items.length);
    node.hidden = items.length <= size;
    put(place, `${count(start + 1)}–${count(start + shown.length)} of ${count(items.length)}`);
    draw(shown);
  }

  return { node, show };
}
