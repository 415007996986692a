import { expect, expectAccessible, test } from "./fixtures";
import { addEntry } from "./store";

test("the printed link signs in, and leaves no token in any address", async ({ page, store }) => {
  const addresses: string[] = [];
  page.on("request", (request) => addresses.push(request.url()));
  await page.goto(store.link);
  await expect(page.getByRole("heading", { name: "Recent activity" })).toBeVisible();
  expect(page.url()).toBe(`${store.url}/`);
  expect(addresses.join()).not.toContain(store.token);

  await page.reload();
  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page.getByRole("heading", { name: "Sign in to OceanDB" })).toBeVisible();
  await expectAccessible(page);
});

test("a wrong token is named, and a right one opens the view that was asked for", async ({
  page,
  store,
  errors,
}) => {
  await page.goto(`${store.url}/review#token=odb_wrong`);
  await expect(page.getByRole("alert")).toContainText("unknown here, expired or revoked");
  expect(errors.splice(0).filter((error) => !error.includes("401"))).toEqual([]);
  await page.getByLabel("Token").fill(store.token);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: "Review", exact: true })).toBeVisible();
});

test("an empty store offers the demo, and fills as things arrive", async ({ page, store }) => {
  await store.run("user", "add", "newcomer");
  const token = await store.run("token", "create", "--user", "newcomer");
  await page.goto(`${store.url}/#token=${token}`);
  await expect(page.getByText("oceandb demo")).toBeVisible();
  await expectAccessible(page);
  await store.ask('mutation { addEntry(input: {content: "First light"}) { id } }', {}, token);
  await expect(page.getByRole("link", { name: "First light" })).toBeVisible();
});

test("a read-only token is offered no changes", async ({ page, store }) => {
  const id = await addEntry(store, { content: "Look, but do not touch." });
  const token = await store.run("token", "create", "--read-only");
  await page.goto(`${store.url}/node/${id}#token=${token}`);
  await expect(page.getByRole("heading", { name: "Look, but do not touch." })).toBeVisible();
  await expect(page.getByRole("button", { name: "Retract" })).toHaveCount(0);
  await expect(page.getByRole("link", { name: "Write" })).toHaveCount(0);
});
