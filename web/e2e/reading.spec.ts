import { expect, expectAccessible, test } from "./fixtures";
import { addEntry, remember, savePage } from "./store";

test("a search can be narrowed, and its address brings it back", async ({ page, open }) => {
  await open("/");
  await expect(page.getByRole("heading", { name: "Recent activity" })).toBeVisible();
  await page.keyboard.press("/");
  await expect(page.getByRole("searchbox")).toBeFocused();
  await page.keyboard.type("which database do we use for bookings?");
  await expect(page.getByRole("heading", { name: "Results" })).toBeVisible();
  await expect(
    page.getByRole("link", { name: "We use PostgreSQL for bookings." }).first(),
  ).toBeVisible();

  await page.getByRole("button", { name: "Exact words" }).click();
  await expect(page.getByText("Nothing matches")).toBeVisible();
  await page.getByRole("searchbox").fill("migrations sailing");
  await page.getByLabel("Kind").selectOption("Memory");
  await expect(page).toHaveURL(/q=migrations/);
  await page.reload();
  await expect(page.locator(".columns > section h3")).toHaveText([
    "Never run PostgreSQL migrations during sailing hours.",
  ]);
});

test("provenance leads from a page to the quoted words of a turn", async ({ page, open }) => {
  await open("/?kind=PAGE");
  await page.getByRole("link", { name: "PostgreSQL (Ferry bookings)" }).click();
  await page.getByRole("link", { name: "Why?" }).click();
  const fact = page.locator(".why ul > li", { hasText: "Fact" });
  await fact.locator("mark").click();
  await expect(page.locator(".conversation mark")).toHaveText("We use PostgreSQL for bookings.");
  await expect(page.locator(".conversation mark")).toBeInViewport();

  await expect(page.locator("details .verbatim")).toHaveCount(0);
  await page.getByText("Tool output").click();
  await expect(page.locator("details .verbatim")).toContainText("cache.decr");
});

test("a quote is found past emoji, in the version that was quoted", async ({
  page,
  open,
  store,
}) => {
  const id = await savePage(store, { title: "Tides", content: "🌊🌊 High water is at noon. 🌊" });
  const quote = "High water is at noon.";
  const memory = await remember(store, {
    topic: "tide",
    content: "The tide peaks at midday.",
    evidence: [{ nodeId: id, quote }],
  });
  await savePage(store, { id, title: "Tides", content: `Now: ${quote}`, expectedVersion: 1 });
  await open(`/node/${memory}`);
  await page.locator(".evidence").click();
  await expect(page.locator("mark")).toHaveText(quote);
});

test("wikilinks lead to their pages and headings", async ({ page, open, store }) => {
  await savePage(store, {
    title: "Harbour",
    content: `${"Filler.\n\n".repeat(80)}## Berth 4\n\nDeep.`,
  });
  await savePage(store, {
    title: "Routes",
    content: "🧭 Dock at [[Harbour#Berth 4|the deep berth]], not `[[code]]`.",
  });
  await open(`/node/${await addEntry(store, { title: "Pointer", content: "See [[Routes]]." })}`);
  await page.locator(".prose").getByRole("link", { name: "Routes" }).click();
  await expect(page.locator(".prose")).toHaveText("🧭 Dock at the deep berth, not [[code]].");
  await page.getByRole("link", { name: "the deep berth" }).click();
  await expect(page.getByRole("heading", { name: "Berth 4" })).toBeInViewport();
  await expect(page.locator(".links", { hasText: "Mentioned in" })).toContainText("Routes");
});

test("a view's query opens and runs in GraphiQL", async ({ page, open }) => {
  await open("/?q=sailing+hours&match=words");
  await page.getByRole("link", { name: "Open in GraphiQL" }).click();
  await expect(page.locator(".monaco-editor").first()).toContainText("query Search");
  await page.getByRole("button", { name: /^(Run|Execute)/ }).click();
  await expect(page.getByRole("region", { name: "Result Window" })).toContainText(/Never\srun/);
});

test("a subscription in GraphiQL shows what then changes", async ({ page, open, store }) => {
  await open("/");
  await expect(page.getByRole("heading", { name: "Recent activity" })).toBeVisible();
  await open(`/graphql#${new URLSearchParams({ query: "subscription { changes { id } }" })}`);
  await expect(page.locator(".monaco-editor").first()).toContainText("subscription");
  await page.getByRole("button", { name: /^(Run|Execute)/ }).click();
  // Nothing says when the subscription has taken hold.
  await expect(async () => {
    const id = await addEntry(store, { content: "The tide has turned." });
    const result = page.getByRole("region", { name: "Result Window" });
    await expect(result).toContainText(id, { timeout: 3000 });
  }).toPass();
});

test("a page's snippet reads as text, without its markup", async ({ page, open, store }) => {
  const content = '<!-- draft --> <span class="x">Gangway</span><br>[rules](a.md) for List<T>';
  await savePage(store, { title: "Boarding", content });
  await open("/?q=gangway&match=words");
  await expect(page.locator(".snippet")).toHaveText("Gangway rules for List<T>");
});

for (const [colorScheme, width] of [
  ["light", 1280],
  ["dark", 375],
] as const) {
  test(`every view fits and is accessible, ${colorScheme} at ${width} px`, async ({
    page,
    open,
    store,
  }) => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    const { topic, runs, memories } = await store.ask(`{
      topic: page(slug: "PostgreSQL (Ferry bookings)") { id }
      runs { nodes { id } }
      memories(belief: [FACT]) { nodes { id } }
    }`);
    const tabs = ["", "/why", "/graph", "/revisions", "/edit"].map((tab) => topic.id + tab);
    const nodes = [...tabs, runs.nodes[1].id, memories.nodes[0].id].map((id) => `/node/${id}`);
    for (const path of ["/", "/?q=pool", "/review", "/write", ...nodes]) {
      await test.step(path, async () => {
        await open(path);
        await expect(page.getByRole("link", { name: "Open in GraphiQL" })).toBeVisible();
        await expectAccessible(page);
        expect(await page.evaluate(() => document.body.scrollWidth)).toBeLessThanOrEqual(width);
      });
    }
  });
}
