// The places in a text that a link can name: headings, and blocks that end in `^id`.

const BLOCK_ID = /(?<!\S)\^[a-z\d-]+(?=[ \t]*$)/gim;

/** The id of the element that an anchor names. Its prefix keeps it apart from the app's own ids. */
export function anchorId(anchor: string) {
  const last = anchor.split("#").at(-1) ?? "";
  const words = last.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return `${last.startsWith("^") ? "b" : "h"}-${words.join("-")}`;
}

/** Escaped text, with each block id made a place that a link can lead to. */
export function withBlockIds(html: string) {
  return html.replace(BLOCK_ID, (id) => `<span class="block-id" id="${anchorId(id)}">${id}</span>`);
}

/** Scrolls to the heading or block that the address names, if it is in `text`. */
export function revealAnchor(text: HTMLElement) {
  const [id = ""] = new URLSearchParams(location.hash.slice(1)).keys();
  const named = document.getElementById(id);
  if (!named || !text.contains(named)) return;
  const block = named.matches(".block-id") ? blockOf(named) : named;
  block?.scrollIntoView();
}

/** An id that stands alone names the list, quote or table before it. */
function blockOf(id: Element) {
  const block = id.closest("p, li, tr");
  if (block?.textContent.trim() !== id.textContent) return block ?? id;
  return block.closest("table") ?? block.previousElementSibling ?? block;
}
