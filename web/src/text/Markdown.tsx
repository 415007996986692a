import { useLayoutEffect, useRef } from "react";
import { navigate } from "wouter/use-browser-location";
import { toHtml } from "./toHtml";

interface Props {
  text: string;
  /** Where its wikilinks lead. */
  workspaceId: string;
  /** Whether a single line end breaks the line, as in a chat. */
  breaks?: boolean;
}

export function Markdown({ text, workspaceId, breaks = false }: Props) {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = box.current;
    try {
      element?.replaceChildren(toHtml(text, workspaceId, breaks) ?? text);
    } catch {
      // Nested too deeply to parse. It must still be readable, so that it can be judged.
      element?.replaceChildren(text);
    }
    element?.addEventListener("click", follow);
    return () => element?.removeEventListener("click", follow);
  }, [text, workspaceId, breaks]);
  return <div className="prose" ref={box} />;
}

function follow(event: MouseEvent) {
  const link = (event.target as Element).closest("a");
  const elsewhere = link?.origin === location.origin && link.pathname !== location.pathname;
  if (elsewhere && !event.ctrlKey && !event.metaKey && !event.shiftKey) {
    event.preventDefault();
    navigate(link.getAttribute("href") ?? "/");
  }
}
