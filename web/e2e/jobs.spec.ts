import { test as base, expect, expectAccessible } from "./fixtures";
import { withListener } from "./listener";

let calls = 0;

const test = base.extend({
  settings: [
    ({ browserName: _ }, use) =>
      withListener(
        (_, response) => {
          calls++;
          response.writeHead(500).end();
        },
        (url) =>
          use({
            OCEANDB_EXTRACTION_URL: url,
            OCEANDB_EXTRACTION_MODEL: "broken",
            OCEANDB_JOB_TRIES: "1",
          }),
      ),
    { scope: "worker" },
  ],
});

test("a failed job appears with its error, and can be retried", async ({ page, open, store }) => {
  await open("/");
  await store.ask(`mutation {
    recordRun(input: {
      externalId: "1", agent: "test", finished: true,
      events: [{externalId: "1", role: USER, content: "We sail at dawn."}]
    }) { id }
  }`);
  await expect(page.locator(".job")).toContainText("Failed");
  await expect(page.locator(".job")).toContainText("500");
  await expectAccessible(page);
  const before = calls;
  await page.getByRole("button", { name: "Retry failed jobs" }).click();
  await expect.poll(() => calls).toBeGreaterThan(before);
});
