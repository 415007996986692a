import { useEffect, useRef } from "react";
import { shortcutOf } from "../parts/keyboard";

const STEPS: Record<string, number> = { j: 1, k: -1 };

const cards = () => [...document.querySelectorAll<HTMLElement>(".under-review")];
const focusedIndex = () => cards().findIndex((card) => card.contains(document.activeElement));

function focusCard(index: number) {
  const all = cards();
  all[Math.max(0, Math.min(index, all.length - 1))]?.focus();
}

/** `j` and `k` move between cards. Any other key presses the focused card's button for it. */
export function useReviewKeys() {
  const actedOn = useRef(-1);

  useEffect(() => {
    function press(event: KeyboardEvent) {
      const key = shortcutOf(event);
      if (!key) return;
      const index = focusedIndex();
      const step = STEPS[key];
      if (step) return focusCard(index + step);
      const shortcut = `[aria-keyshortcuts="${CSS.escape(key)}"]`;
      const card = cards()[index];
      const button =
        card?.querySelector<HTMLElement>(shortcut) ??
        card?.closest(".pair")?.querySelector<HTMLElement>(`footer ${shortcut}`);
      if (button && !event.repeat) {
        event.preventDefault();
        actedOn.current = index;
        button.click();
      }
    }
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  }, []);

  // When a settled card leaves the queue, the one that takes its place takes the focus.
  useEffect(() => {
    if (actedOn.current >= 0 && document.activeElement === document.body) {
      focusCard(actedOn.current);
      actedOn.current = -1;
    }
  });
}
