// What a view keeps in its URL.
import { useSearchParams } from "wouter";

export interface Span {
  start: number;
  end: number;
  version: number | null;
}

/** The view's parameters, and a function that changes some. An empty value removes one. */
export function useParameters() {
  const [parameters, setParameters] = useSearchParams();
  function change(changes: Record<string, string>) {
    const next = new URLSearchParams(location.search);
    for (const [name, value] of Object.entries(changes)) {
      if (value) next.set(name, value);
      else next.delete(name);
    }
    setParameters(next, { replace: true });
  }
  return [parameters, change] as const;
}

/** The address of a node, with the words at `span` highlighted. */
export function addressOf(id: string, span?: Span | null) {
  if (!span) return `/node/${id}`;
  const version = span.version === null ? "" : `&version=${span.version}`;
  return `/node/${id}?quote=${span.start}-${span.end}${version}`;
}

export function useQuotedSpan(): Span | null {
  const [parameters] = useSearchParams();
  const found = parameters.get("quote")?.match(/^(\d+)-(\d+)$/);
  const version = Number(parameters.get("version")) || null;
  return found ? { start: Number(found[1]), end: Number(found[2]), version } : null;
}
