// Says what the colours mean. Each relation is also the switch that filters by it.
import type { Rel } from "../api/graphql";
import { sentenceCase } from "../parts/words";
import { RELATIONS, SHAPES } from "./appearance";

export function RelationFilter(props: { shown: Rel[]; toggle: (rel: Rel) => void }) {
  return (Object.keys(RELATIONS) as Rel[]).map((rel) => {
    const { colour, directed } = RELATIONS[rel];
    const shown = props.shown.includes(rel);
    return (
      <button
        key={rel}
        type="button"
        className="pill relation"
        aria-pressed={shown}
        disabled={shown && props.shown.length === 1}
        onClick={() => props.toggle(rel)}
      >
        <svg viewBox="0 0 20 8" aria-hidden="true" style={{ stroke: `var(${colour})` }}>
          <path d={directed ? "M1 4h17M14.5 1L18 4l-3.5 3" : "M1 4h3M8.5 4h3M16 4h3"} />
        </svg>
        {sentenceCase(rel)}
      </button>
    );
  });
}

export function Shape({ kind }: { kind: keyof typeof SHAPES }) {
  return (
    <svg className={`shape kind ${kind}`} viewBox="-1 -1 2 2" aria-hidden="true">
      <path d={SHAPES[kind]} />
    </svg>
  );
}

export function Kinds() {
  return (Object.keys(SHAPES) as (keyof typeof SHAPES)[]).map((kind) => (
    <span key={kind} className="meta">
      <Shape kind={kind} /> {kind}
    </span>
  ));
}
