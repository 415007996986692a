import { useEffect, useRef, useState } from "react";

// Storing a long text at every key would slow the typing.
const STORE_EVERY_MILLISECONDS = 2000;

/** State that outlives leaving the view or reloading the tab, until it is discarded. */
export function useDraft<Draft extends object>(name: string, initial: Draft) {
  const key = `oceandb:draft:${name}`;
  const [draft, setDraft] = useState<Draft>(
    () => JSON.parse(sessionStorage.getItem(key) ?? "null") ?? initial,
  );
  const unstored = useRef<Draft>(null);
  useEffect(() => {
    function store() {
      try {
        if (unstored.current) sessionStorage.setItem(key, JSON.stringify(unstored.current));
      } catch {
        // Too large to store: an older copy must not come back in its place.
        sessionStorage.removeItem(key);
      }
      unstored.current = null;
    }
    const timer = setInterval(store, STORE_EVERY_MILLISECONDS);
    addEventListener("pagehide", store);
    // Before a click on Sign out, so that nothing is stored after it has cleared the drafts.
    addEventListener("focusout", store);
    return () => {
      clearInterval(timer);
      removeEventListener("pagehide", store);
      removeEventListener("focusout", store);
      store();
    };
  }, [key]);

  function change(changes: Partial<Draft>) {
    unstored.current = { ...draft, ...changes };
    setDraft(unstored.current);
  }
  function discard() {
    unstored.current = null;
    sessionStorage.removeItem(key);
  }
  return { draft, change, discard };
}
