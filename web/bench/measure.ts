import type { Browser } from "@playwright/test";
import { type Action, settled } from "./actions";

interface TraceEvent {
  name: string;
  pid: number;
  tid: number;
  /** Microseconds of the thread's CPU time. */
  tdur?: number;
  args: { name?: string };
}

/** Milliseconds: by the clock, of the page's own thread, and of that thread's longest task. */
export async function measure(browser: Browser, link: string, action: Action) {
  const page = await browser.newPage();
  await page.goto(link.replace("/#", "/write#"));
  await settled(page, "textarea");
  if (action.from !== "/write") await page.goto(new URL(action.from, link).href);
  await settled(page, "main, :root:is(svg)");

  await browser.startTracing(page, { categories: ["disabled-by-default-devtools.timeline"] });
  const start = performance.now();
  await action.run(page);
  const wall = performance.now() - start;
  const events: TraceEvent[] = JSON.parse(String(await browser.stopTracing())).traceEvents;
  await page.close();

  const thread = ({ pid, tid }: TraceEvent) => `${pid} ${tid}`;
  const pages = new Set(events.filter(({ args }) => args?.name === "CrRendererMain").map(thread));
  const tasks = events
    .filter((event) => event.name === "RunTask" && pages.has(thread(event)))
    .map(({ tdur = 0 }) => tdur / 1000);
  return { wall, cpu: tasks.reduce((sum, task) => sum + task), longest: Math.max(...tasks) };
}

export type Measurement = Awaited<ReturnType<typeof measure>>;
