/** Slices `text` as the API counts it: by code points, not UTF-16 units. */
export function slicer(text: string): (start: number, end?: number) => string {
  if (!/[\ud800-\udbff]/.test(text)) return (start, end) => text.slice(start, end);
  const points = Array.from(text);
  return (start, end) => points.slice(start, end).join("");
}
