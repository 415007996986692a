import { useLayoutEffect, useRef } from "react";
import { navigate } from "wouter/use-browser-location";
import { pause } from "../parts/pause";
import { revealAnchor } from "./anchors";
import { toHtml } from "./toHtml";

// So few stretches are quick to lay out, and with true heights, going back finds its place.
const MOST_AT_ONCE = 3;

interface Props {
  text: string;
  /** Where its wikilinks lead. */
  workspaceId: string;
  /** Whether a single line end breaks the line, as in a chat. */
  breaks?: boolean;
}

export function Markdown({ text, workspaceId, breaks = false }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const arrived = useRef(false);
  useLayoutEffect(() => {
    const element = box.current;
    if (!element) return;
    const replaced = new AbortController();
    const { signal } = replaced;
    element.addEventListener("click", (event) => follow(event, element), { signal });
    fill(element, () => toHtml(text, workspaceId, breaks), signal)
      // Nested too deeply to parse. It must still be readable, so that it can be judged.
      .catch(() => element.replaceChildren(text))
      .then(() => {
        if (signal.aborted || arrived.current) return;
        arrived.current = true;
        requestAnimationFrame(() => revealAnchor(element));
      });
    return () => replaced.abort();
  }, [text, workspaceId, breaks]);
  return <div className="prose" ref={box} />;
}

/** Shows the first stretch at once, and lets the page answer between the others. */
async function fill(box: HTMLElement, parse: () => ReturnType<typeof toHtml>, signal: AbortSignal) {
  const renderers = parse();
  if (renderers.length <= MOST_AT_ONCE)
    return box.replaceChildren(...renderers.map((render) => render()));
  const stretches = renderers.map((render) => {
    const element = Object.assign(document.createElement("div"), { className: "stretch" });
    element.setAttribute("aria-busy", "true");
    return { element, render };
  });
  box.replaceChildren(...stretches.map(({ element }) => element));
  for (const { element, render } of stretches) {
    if (signal.aborted) return;
    element.append(render());
    element.removeAttribute("aria-busy");
    await pause(0);
  }
}

function follow(event: MouseEvent, text: HTMLElement) {
  const link = (event.target as Element).closest("a");
  if (link?.origin !== location.origin || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const samePage = link.pathname === location.pathname;
  event.preventDefault();
  navigate(link.href);
  if (samePage) revealAnchor(text);
}
