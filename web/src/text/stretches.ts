// Laying out text costs more than all else, so long text is cut into stretches, and the browser
// lays out only those near the screen. Finding in the page and copying still see them all.

export const STRETCH_CHARACTERS = 20_000;

/** Neighbouring items, grouped. A full stretch ends at the next item that `mayEnd` allows. */
export function stretchesOf<Item>(
  items: Item[],
  textOf: (item: Item) => string,
  mayEnd = (_: Item) => true,
) {
  const stretches: Item[][] = [];
  let open: Item[] = [];
  let characters = 0;
  for (const item of items) {
    open.push(item);
    characters += textOf(item).length;
    if (mayEnd(item) && characters >= STRETCH_CHARACTERS) {
      stretches.push(open);
      open = [];
      characters = 0;
    }
  }
  return open.length ? [...stretches, open] : stretches;
}

/** The text, cut after line ends. */
export function cutAtLines(text: string) {
  return stretchesOf(text.match(/[^\n]*\n|[^\n]+/g) ?? [], String).map((lines) => lines.join(""));
}
