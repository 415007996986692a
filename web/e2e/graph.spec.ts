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

test("on the canvas, the view pans, and a node is dragged and clicked", async ({
  page,
  open,
  store,
}) => {
  const id = await savePage(store, { title: "Skerry", content: "Alone." });
  await savePage(store, { title: "Reef", content: "[[Skerry]]" });
  // With its one link hidden, the node is alone in the middle.
  await open(`/node/${id}/graph?hide=MENTIONS`);
  await expect(page.locator(".canvas")).toHaveAttribute("aria-busy", "false");
  const canvas = page.locator("canvas");
  const { x, y, width, height } = await canvas.evaluate((box) =>
    box.getBoundingClientRect().toJSON(),
  );
  const at = (offset: number) => [x + width / 2 + offset, y + height / 2] as const;
  const isPainted = (offset: number) =>
    canvas.evaluate((box: HTMLCanvasElement, offset) => {
      const pixel = box
        .getContext("2d")
        ?.getImageData(box.width / 2 + offset, box.height / 2, 1, 1);
      return pixel?.data[3] === 255;
    }, offset);
  async function drag(from: number, to: number) {
    await page.mouse.move(...at(from));
    await page.mouse.down();
    await page.mouse.move(...at(to), { steps: 3 });
    await page.mouse.up();
  }

  await expect.poll(() => isPainted(0)).toBe(true);
  await drag(-200, -150);
  await expect.poll(() => isPainted(50)).toBe(true);
  await drag(50, 120);
  await expect.poll(() => isPainted(120)).toBe(true);
  expect(await isPainted(50)).toBe(false);

  await page.getByRole("button", { name: "Mentions" }).click();
  await page.getByRole("button", { name: "Reef" }).click();
  await expect(page.locator(".beside-graph h3")).toHaveText("Reef");
  await page.getByRole("button", { name: "Mentions" }).click();
  await expect(page.locator(".legend [role=status]")).toHaveText("2 nodes, 0 links");
  await page.getByRole("button", { name: "1 hop" }).click();
  await expect(page.locator(".legend [role=status]")).toHaveText("1 node, 0 links");
  await expect(page.locator(".canvas")).toHaveAttribute("aria-busy", "false");
  await page.getByRole("button", { name: "Fit" }).click();
  await canvas.click();
  await expect(page.locator(".beside-graph h3")).toHaveText("Skerry");
});
