import type { Span } from "../parts/address";

function reveal(mark: HTMLElement | null) {
  requestAnimationFrame(() => mark?.scrollIntoView({ block: "center" }));
}

/** Text as it was stored, with a quote highlighted. The API counts code points, not UTF-16 units. */
export function Quoted({ text, span }: { text: string; span: Span }) {
  const points = Array.from(text);
  return (
    <div className="prose verbatim">
      {points.slice(0, span.start).join("")}
      <mark ref={reveal}>{points.slice(span.start, span.end).join("")}</mark>
      {points.slice(span.end).join("")}
    </div>
  );
}
