import { useEffect, useRef } from "react";

let wentBack = false;
addEventListener("popstate", () => {
  wentBack = true;
});
addEventListener("pushState", () => {
  wentBack = false;
});

/** Starts each new view at its top, with the focus in it. Going back, the browser scrolls. */
export function useArrival(path: string) {
  const main = useRef<HTMLElement>(null);
  const shown = useRef(path);
  useEffect(() => {
    if (shown.current === path) return;
    shown.current = path;
    if (!wentBack) scrollTo(0, 0);
    if (!main.current?.contains(document.activeElement)) {
      main.current?.focus({ preventScroll: true });
    }
  }, [path]);
  return main;
}
