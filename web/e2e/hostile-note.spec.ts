import { test as base, expect } from "./fixtures";
import { withListener } from "./listener";
import { addEntry, savePage } from "./store";

const RUN = "document.body.dataset.ran=1";

const test = base.extend<{ elsewhere: string }>({
  elsewhere: async ({ browserName: _ }, use) => {
    const visits: unknown[] = [];
    await withListener((request, response) => {
      visits.push(request.url);
      response.end();
    }, use);
    expect(visits).toEqual([]);
  },
});

test("a hostile note runs nothing and loads nothing", async ({ page, open, store, elsewhere }) => {
  const title = `<img src=x onerror=${RUN}> Trap`;
  const content = [
    `<script>${RUN}</script>`,
    `<img src="${elsewhere}/a" onerror="${RUN}">`,
    `inline <code><img src=x onerror=${RUN} //</code> <b onclick="${RUN}" style="color:red">bold</b>`,
    `![remote](${elsewhere}/b)`,
    `[one](javascript:${RUN}) [two](JaVa&#x53;cript:${RUN}) <a href="javascript:${RUN}">three</a>`,
    `[four](data:text/html,hello) [[Plain|<img src=x onerror=${RUN}>]]`,
    `<iframe src="${elsewhere}/c"></iframe><style>@import "${elsewhere}/d";</style>`,
    `<svg onload="${RUN}"></svg><form action="${elsewhere}/e"><button>Go</button></form>`,
    `<meta http-equiv="refresh" content="0;url=${elsewhere}/f">`,
    `<table onclick="${RUN}"><tr><td colspan="2" background="${elsewhere}/i">cell</table>`,
    `[ordinary link](${elsewhere}/g)`,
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
    await note.locator("td[colspan]").click();
    await expect(page.locator("body")).not.toHaveAttribute("data-ran");
  }
  await open("/?q=Trap");
  await expect(page.getByRole("link", { name: title }).first()).toBeVisible();
  await expect(page.locator("main img")).toHaveCount(0);
});

test("the security policy stops markup that gets past the sanitiser", async ({
  page,
  open,
  errors,
  elsewhere,
}) => {
  await open("/write");
  await page.locator("main").evaluate((main, markup) => {
    main.insertAdjacentHTML("beforeend", markup);
  }, `<img src="${elsewhere}/h" onerror="${RUN}">`);
  await expect
    .poll(() => errors.filter((error) => error.includes("Content Security Policy")).length)
    .toBe(2);
  await expect(page.locator("body")).not.toHaveAttribute("data-ran");
  errors.length = 0;
});
