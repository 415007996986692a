// What a person does in the explorer. Each action starts on a newly loaded page.
import type { Page } from "@playwright/test";
import type { Furniture } from "./furnish";

export interface Action {
  name: string;
  /** Where it starts. Loading this is not timed. */
  from: string;
  run: (page: Page) => Promise<unknown>;
}

/** Waits for a frame that shows `selector` with nothing still loading. */
export function settled(page: Page, selector: string) {
  // Playwright's own selectors walk the whole page at each try, which would be most of the time.
  return page.evaluate(async (selector) => {
    const frame = () => new Promise(requestAnimationFrame);
    const has = (selector: string) => document.querySelector(selector);
    while (!has(selector) || has(".loading, [aria-busy=true]")) {
      const failure = has(".banner[role=alert], .notice.failed");
      if (failure) throw new Error(failure.textContent);
      await frame();
    }
    await frame();
    await frame();
  }, selector);
}

async function press(page: Page, label: string, shows: string) {
  await page.evaluate((label) => {
    const buttons = [...document.querySelectorAll("button")];
    const button = buttons.findLast((each) => each.textContent.startsWith(label));
    if (!button) throw new Error(`There is no button "${label}".`);
    button.click();
  }, label);
  await settled(page, shows);
}

function opening(name: string, path: string, shows: string): Action {
  const run = async (page: Page) => {
    await page.evaluate((path) => history.pushState(null, "", path), path);
    await settled(page, shows);
  };
  return { name, from: "/write", run };
}

function pressing(name: string, from: string, label: string, shows: string): Action {
  return { name, from, run: (page) => press(page, label, shows) };
}

async function loadAfresh(page: Page) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Network.clearBrowserCache");
  await page.goto(new URL("/", page.url()).href);
  await settled(page, ".row");
}

async function drag(page: Page) {
  const { x, y } = await page.evaluate(() =>
    document.querySelector("canvas")?.getBoundingClientRect().toJSON(),
  );
  await page.mouse.move(x + 8, y + 8);
  await page.mouse.down();
  await page.mouse.move(x + 150, y + 100, { steps: 20 });
  await page.mouse.up();
  await settled(page, "canvas");
}

async function zoomIn(page: Page) {
  for (let step = 0; step < 7; step++) await press(page, "+", "canvas");
}

async function scroll(page: Page) {
  for (let step = 1; step <= 10; step++) {
    await page.evaluate((step) => scrollTo(0, (document.body.scrollHeight * step) / 10), step);
    await settled(page, "main");
  }
}

async function type(page: Page) {
  await page.evaluate(() => document.querySelector("textarea")?.focus());
  await page.keyboard.type("Low water.");
  await settled(page, "textarea");
}

export function actionsOn(ids: Furniture): Action[] {
  const note = `/node/${ids.note}`;
  const graph = `/node/${ids.hub}/graph?depth=2`;
  const quote = `${ids.noteLength - 100}-${ids.noteLength - 50}`;
  return [
    { name: "First load", from: "/assets/icon.svg", run: loadAfresh },
    opening("Search by meaning", "/?q=when+is+the+ferry+in+harbour", ".snippet"),
    opening("Search for words", "/?q=ferry+harbour&match=words", ".snippet"),
    opening("Note: open", note, ".prose h3"),
    opening("Note: open at its last block", `${note}#b-${ids.lastBlock}`, ".prose h3"),
    { name: "Note: scroll through", from: note, run: scroll },
    opening("Note: open at a quote", `${note}?quote=${quote}&version=1`, "mark"),
    opening("Note: diff of an edit", `${note}/revisions`, ".diff"),
    opening("Note: diff of its first version", `${note}/revisions?version=1`, ".diff"),
    opening("Note: open the editor", `${note}/edit`, "textarea"),
    { name: "Note: type ten characters", from: `${note}/edit`, run: type },
    pressing("Note: save", `${note}/edit`, "Save", ".prose h3"),
    opening("Pasted log: open", `/node/${ids.log}`, ".prose br"),
    opening("Long list: open", `/node/${ids.list}`, ".prose li"),
    opening("Long table: open", `/node/${ids.table}`, ".prose td"),
    opening("Links and backlinks: open", `/node/${ids.index}`, ".prose li"),
    pressing("Links and backlinks: more", `/node/${ids.index}`, "Show more", ".links a + a"),
    opening("Run: open", `/node/${ids.run}`, ".turn"),
    pressing("Run: more", `/node/${ids.run}`, "Show more", ".turn:nth-child(200)"),
    opening("Memory: open", `/node/${ids.memory}`, ".claim"),
    opening("Memory: provenance", `/node/${ids.memory}/why`, ".why"),
    pressing("Memory: preview a retraction", `/node/${ids.memory}`, "Retract", "dialog"),
    opening("Review: open", "/review", ".under-review"),
    pressing("Review: more", "/review", "Show more", ".under-review:nth-child(21)"),
    pressing("Review: verify", "/review", "Verify", ".notice"),
    opening("Graph: first draw", graph, "canvas"),
    { name: "Graph: drag", from: graph, run: drag },
    { name: "Graph: zoom in until labels show", from: graph, run: zoomIn },
    pressing("Graph: hide a relation", graph, "Relates", ".relation[aria-pressed=false]"),
    opening("Graph: draw with a path", `${graph}&to=${ids.spoke}`, "[aria-label=Path] li"),
  ];
}
