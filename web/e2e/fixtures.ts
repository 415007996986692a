// Every test fails on a console error or a request to anywhere but the server.
import AxeBuilder from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";
import { type Store, startStore } from "./store";

interface ForEachTest {
  /** Opens a path, signed in. */
  open: (path: string) => Promise<unknown>;
  /** The console errors so far. A test takes out those that it expects. */
  errors: string[];
}

interface ForEachWorker {
  /** OCEANDB_* variables. With none, the store holds the demo. */
  settings: Record<string, string> | undefined;
  store: Store;
}

export const test = base.extend<ForEachTest, ForEachWorker>({
  settings: [undefined, { scope: "worker" }],
  store: [
    async ({ settings }, use) => {
      const store = await startStore(settings);
      try {
        if (!settings) await store.run("demo");
        await use(store);
      } finally {
        await store.stop();
      }
    },
    { scope: "worker", timeout: 300_000 },
  ],
  errors: [
    async ({ context, store }, use) => {
      const errors: string[] = [];
      context.on("console", (message) => message.type() === "error" && errors.push(message.text()));
      context.on("weberror", (failure) => errors.push(String(failure.error())));
      context.on("request", (request) => {
        if (new URL(request.url()).origin !== store.url) errors.push(`Asked for ${request.url()}`);
      });
      await use(errors);
      expect(errors).toEqual([]);
    },
    { auto: true },
  ],
  open: ({ page, store }, use) =>
    use(async (path) => {
      if (page.url() !== "about:blank") return page.goto(store.url + path);
      return page.goto(`${store.url}${path}#token=${store.token}`);
    }),
});

export async function expectAccessible(page: Page) {
  await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
  const { violations } = await new AxeBuilder({ page }).analyze();
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect(serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))).toEqual([]);
}

export { expect };
