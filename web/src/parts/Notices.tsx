// Makes changes, and tells the person how they went.
import { useEffect } from "react";
import { refresh } from "../api/client";
import { Icon } from "./Icon";
import { shortcutOf } from "./keyboard";
import { createStore } from "./store";

interface Notice {
  text: string;
  failed?: boolean;
  undo?: () => unknown;
}

const SHOWN_MILLISECONDS = 5000;
const current = createStore<Notice | null>(null);
// One change at a time, so that a double click or a hasty key does nothing twice.
let changing = false;

/** Runs a change and brings the screen up to date. The change gives no notice if it was called off. */
export async function act(change: () => Promise<Notice | undefined>) {
  if (changing) return;
  changing = true;
  try {
    const notice = await change().finally(() => {
      changing = false;
    });
    if (!notice) return;
    await refresh();
    current.set(notice);
  } catch (error) {
    current.set({ text: (error as Error).message, failed: true });
  }
}

export function Notices() {
  const notice = current.useValue();
  useEffect(() => {
    if (notice?.undo) {
      const undo = (event: KeyboardEvent) => shortcutOf(event) === "u" && notice.undo?.();
      addEventListener("keydown", undo);
      return () => removeEventListener("keydown", undo);
    }
    if (notice?.failed) return;
    const timer = setTimeout(() => current.set(null), SHOWN_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [notice]);
  return (
    <div className="notices" role="status">
      {notice && (
        <div className={notice.failed ? "notice failed" : "notice"}>
          <span>{notice.text}</span>
          {notice.undo && (
            <button type="button" onClick={notice.undo} aria-keyshortcuts="u">
              Undo
            </button>
          )}
          <button type="button" title="Dismiss" onClick={() => current.set(null)}>
            <Icon name="close" />
          </button>
        </div>
      )}
    </div>
  );
}
