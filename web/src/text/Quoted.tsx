import type { Span } from "../parts/address";
import { slicer } from "./codePoints";
import { Verbatim } from "./Verbatim";

function reveal(mark: HTMLElement | null) {
  requestAnimationFrame(() => mark?.scrollIntoView({ block: "center" }));
}

/** Text as it was stored, with a quote highlighted. */
export function Quoted({ text, span }: { text: string; span: Span }) {
  const slice = slicer(text);
  return (
    <div className="prose verbatim">
      <Verbatim text={slice(0, span.start)} />
      <mark ref={reveal}>{slice(span.start, span.end)}</mark>
      <Verbatim text={slice(span.end)} />
    </div>
  );
}
