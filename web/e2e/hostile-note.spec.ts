import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, test } from "./fixtures";
import { addEntry, savePage } from "./store";

const RUN = "document.body.dataset.ran=1";

// Stands for another site, and counts who comes by.
let visits = 0;
const elsewhere = createServer((_, response) => response.end()).on("connection", () => visits++);
const address = () => `http://127.0.0.1:${(elsewhere.address() as AddressInfo).port}`;

test.beforeAll(() => once(elsewhere.listen(0, "127.0.0.1"), "listening"));
test.afterAll(() => void elsewhere.close());

test("a hostile note runs nothing and loads nothing", async ({ page, open, store }) => {
  const title = `<img src=x onerror=${RUN}> Trap`;
  const content = [
    `<script>${RUN}</script>`,
    `<img src="${address()}/a" onerror="${RUN}">`,
    `inline <code><img src=x onerror=${RUN} //</code> <b onclick="${RUN}" style="color:red">bold</b>`,
    `![remote](${address()}/b)`,
    `[one](javascript:${RUN}) [two](JaVa&#x53;cript:${RUN}) <a href="javascript:${RUN}">three</a>`,
    `[four](data:text/html,hello) [[Plain|<img src=x onerror=${RUN}>]]`,
    `<iframe src="${address()}/c"></iframe><style>@import "${address()}/d";</style>`,
    `<svg onload="${RUN}"></svg><form action="${address()}/e"><button>Go</button></form>`,
    `<meta http-equiv="refresh" content="0;url=${address()}/f">`,
    `[ordinary link](${address()}/g)`,
  ].join("\n\n");

  for (const write of [savePage, addEntry]) {
    await open(`/node/${await write(store, { title, content })}`);
    const note = page.locator(".prose");
    await expect(page.getByRole("heading", { level: 1 })).toHaveText(title);
    await expect(note).toContainText(`<script>${RUN}</script>`);
    await expect(note.locator("script, img, iframe, style, svg, form, meta, [style]")).toHaveCount(
      0,
    );
    await expect(note.locator("a:not([href^='/'])")).toHaveText(["ordinary link"]);
    await note.locator("b").click();
    await expect(page.locator("body")).not.toHaveAttribute("data-ran");
  }
  await open("/?q=Trap");
  await expect(page.getByRole("link", { name: title }).first()).toBeVisible();
  await expect(page.locator("main img")).toHaveCount(0);
  expect(visits).toBe(0);
});

test("the security policy stops markup that gets past the sanitiser", async ({
  page,
  open,
  errors,
}) => {
  await open("/write");
  await page.locator("main").evaluate((main, markup) => {
    main.insertAdjacentHTML("beforeend", markup);
  }, `<img src="${address()}/h" onerror="${RUN}">`);
  await expect
    .poll(() => errors.filter((error) => error.includes("Content Security Policy")).length)
    .toBe(2);
  await expect(page.locator("body")).not.toHaveAttribute("data-ran");
  expect(visits).toBe(0);
  errors.length = 0;
});
