import { useState } from "react";

/** State that outlives leaving the view or reloading the tab, until it is discarded. */
export function useDraft<Draft extends object>(name: string, initial: Draft) {
  const key = `oceandb:draft:${name}`;
  const [draft, setDraft] = useState<Draft>(
    () => JSON.parse(sessionStorage.getItem(key) ?? "null") ?? initial,
  );
  function change(changes: Partial<Draft>) {
    const next = { ...draft, ...changes };
    setDraft(next);
    try {
      sessionStorage.setItem(key, JSON.stringify(next));
    } catch {
      // Too large to store: an older copy must not come back in its place.
      sessionStorage.removeItem(key);
    }
  }
  return { draft, change, discard: () => sessionStorage.removeItem(key) };
}
