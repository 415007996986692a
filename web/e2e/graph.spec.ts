import { expect, test } from "./fixtures";
import { savePage } from "./store";

test("the graph expands, filters by relation and finds a path", async ({ page, open, store }) => {
  await savePage(store, { title: "Estuary", content: "[[Lagoon]]" });
  await savePage(store, { title: "Delta", content: "[[Estuary]]" });
  await savePage(store, { title: "Lagoon", content: "Still water." });
  const id = await savePage(store, { title: "River", content: "[[Delta]]" });
  await open(`/node/${id}/graph`);
  const size = page.locator(".legend [role=status]");
  await expect(size).toHaveText("2 nodes, 1 link");
  await page.getByRole("button", { name: "Delta" }).click();
  await expect(size).toHaveText("3 nodes, 2 links");

  await page.getByLabel("Find a path to").fill("still water");
  const path = page.getByRole("region", { name: "Path" });
  await path.getByRole("button", { name: "Lagoon" }).click();
  await expect(path.getByRole("listitem")).toHaveText(["River", "Delta", "Estuary", "Lagoon"]);

  await page.getByRole("button", { name: "Mentions" }).click();
  await expect(path).toContainText("No path found");
  await expect(size).toContainText("0 links");
});

test("a graph of over 1,000 nodes is drawn, and says it is cut", async ({ page, open, store }) => {
  const content = Array.from({ length: 1100 }, (_, number) => `[[Buoy ${number}]]`).join(" ");
  await open(`/node/${await savePage(store, { title: "Buoys", content })}/graph`);
  await expect(page.locator(".legend [role=status]")).toHaveText("Cut at 1,000 nodes, 999 links");
  await expect(page.locator(".canvas")).toHaveAttribute("aria-busy", "false");
});
