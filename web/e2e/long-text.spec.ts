import { expect, test } from "./fixtures";
import { addEntry, savePage } from "./store";

const filler = (paragraphs: number) =>
  `${"The sea is calm tonight. ".repeat(20)}\n\n`.repeat(paragraphs);

test("a link to a block scrolls to it, from a page, an entry and the same page", async ({
  page,
  open,
  store,
}) => {
  const content = [
    "[[#^Crew|Who sails]]",
    "Low water is at six. ^ebb-1",
    `- First mate\n${"- Deckhand\n".repeat(60)}\n^crew`,
    "The area is x^2",
  ].join(`\n\n${filler(60)}`);
  await savePage(store, { title: "Almanac", content });
  for (const write of [savePage, addEntry]) {
    await open(`/node/${await write(store, { title: "Ebb", content: "[[Almanac#^ebb-1|When]]" })}`);
    await page.getByRole("link", { name: "When", exact: true }).click();
    await expect(page.getByText("Low water is at six.")).toBeInViewport();
  }
  await page.getByRole("link", { name: "Who sails" }).click();
  await expect(page.getByText("First mate")).toBeInViewport();
  await page.reload();
  await expect(page.getByText("First mate")).toBeInViewport();
  await expect(page.locator(".block-id")).toHaveText(["^ebb-1", "^crew"]);
});

test("a long note is shown whole, and its markup holds from end to end", async ({
  page,
  open,
  store,
}) => {
  const code = Array.from({ length: 3000 }, (_, number) => `buoy ${number} <moored>`).join("\n");
  const content = [
    "[The chart][chart]",
    `<details><summary>Log</summary>\n\n${filler(100)}Folded away.\n\n</details>`,
    `\`\`\`\n${code}\n\`\`\``,
    code.replaceAll("buoy", "1. mark"),
    `Name | Note\n--- | ---\n${code.replaceAll("buoy", "row |")}`,
    `${filler(100)}Landfall.`,
    "[chart]: https://example.com/chart",
  ].join("\n\n");
  await open(`/node/${await savePage(store, { title: "Voyage", content })}`);
  await expect(page.getByText("Landfall.")).toBeAttached();
  await expect(page.getByRole("link", { name: "The chart" })).toBeVisible();
  await expect(page.locator(".prose details")).toContainText("Folded away.");
  expect(await page.locator(".prose pre").textContent()).toBe(code);
  await expect(page.locator(".prose tbody tr")).toHaveCount(3000);
  const numbers = await page
    .locator(".prose ol")
    .evaluateAll((lists: HTMLOListElement[]) =>
      lists.flatMap((list) => [...list.children].map((_, index) => list.start + index)),
    );
  expect(numbers).toEqual(Array.from({ length: 3000 }, (_, index) => index + 1));
});
