import { expect, expectAccessible, test } from "./fixtures";
import { addEntry, remember, savePage } from "./store";

test("retracting shows what it would affect, and can be undone", async ({ page, open, store }) => {
  const source = await addEntry(store, {
    title: "Log",
    content: "Lighthouse keys hang by the door.",
  });
  const memory = await remember(store, {
    topic: "keys",
    content: "The keys are beside the door.",
    evidence: [{ nodeId: source, quote: "keys hang by the door" }],
  });
  const belief = async () =>
    (await store.ask(`{ node(id: "${memory}") { ... on Memory { belief } } }`)).node.belief;

  await open(`/node/${source}`);
  await page.getByRole("button", { name: "Retract" }).click();
  await expect(page.getByRole("dialog")).toContainText("The keys are beside the door.");
  await expectAccessible(page);
  await page.keyboard.press("Escape");
  expect(await belief()).toBe("INFERENCE");

  await page.getByRole("button", { name: "Retract" }).click();
  await page.getByLabel("Why is it wrong?").fill("They were moved.");
  await page.keyboard.press("Enter");
  await expect(page.getByText("Retracted: They were moved.")).toBeVisible();
  expect(await belief()).toBe("REFUTED");

  await page.getByRole("button", { name: "Undo" }).click();
  await expect(page.getByText("Retracted: They were moved.")).toHaveCount(0);
  expect(await belief()).toBe("INFERENCE");
});

test("the review queue is settled from the keyboard", async ({ page, open, store }) => {
  const { createWorkspace } = await store.ask('mutation { createWorkspace(name: "Queue") { id } }');
  const workspaceId = createWorkspace.id;
  for (const content of ["Gulls nest here.", "Seals rest here.", "Crabs hide here."]) {
    await remember(store, { topic: content, content, workspaceId });
  }
  await open(`/review?workspace=${workspaceId}`);
  const card = (name: string) => page.getByRole("article", { name });
  async function giveReason() {
    await expect(page.getByLabel("Why is it wrong?")).toBeFocused();
    await page.keyboard.type("Never seen, j k v x.\n");
  }

  await expect(page.getByRole("article")).toHaveCount(3);
  await page.keyboard.press("j");
  await expect(card("Crabs")).toBeFocused();
  await page.keyboard.press("v");
  await expect(card("Seals")).toBeFocused();
  await page.keyboard.press("r");
  await giveReason();
  await expect(card("Gulls")).toBeFocused();
  await page.keyboard.press("x");
  await giveReason();
  await expect(page.getByText("Nothing to review")).toBeVisible();
  await expect(page.getByRole("button", { name: "Undo" })).toBeVisible();
  await page.keyboard.press("u");
  await expect(card("Gulls")).toBeVisible();

  const { memories } = await store.ask(
    `{ memories(filter: {workspaceId: "${workspaceId}", includeHidden: true}) { nodes { belief } } }`,
  );
  expect(memories.nodes).toEqual(["FACT", "REFUTED", "UNVERIFIED"].map((belief) => ({ belief })));
});

test("a contradiction shows both sides with their evidence", async ({ page, open }) => {
  await open("/review");
  const sides = page.locator(".pair", { hasText: "release day" }).locator("q");
  await expect(sides).toHaveCount(2);
  expect((await sides.allTextContents()).sort()).toEqual([
    "Our release day is Thursday.",
    "Our release day is Tuesday.",
  ]);
});

test("when the server stops answering, a view says so and can try again", async ({
  page,
  open,
  errors,
}) => {
  await page.routeWebSocket("**/graphql", () => {});
  await open("/write");
  await expect(page.getByLabel("Text")).toBeVisible();
  await page.route("**/graphql", (route) => route.abort());
  await page.getByRole("link", { name: "Review" }).click();
  await expect(page.getByRole("alert")).toContainText("The server did not answer");
  await page.unroute("**/graphql");
  await page.getByRole("button", { name: "Try again" }).click();
  await expect(page.getByRole("heading", { name: "Contradictions" })).toBeVisible();
  expect(errors.splice(0).filter((error) => !error.includes("ERR_FAILED"))).toEqual([]);
});

test("a conflicting edit keeps the person's text", async ({ page, open, store }) => {
  const id = await savePage(store, { title: "Fares", content: "Adults pay 10.", tags: ["money"] });
  await open(`/node/${id}/edit`);
  await page.getByLabel("Text").fill("Adults pay 12.");
  await savePage(store, { id, title: "Fares", content: "Adults pay 11.", expectedVersion: 1 });
  await expect(page.getByRole("alert")).toContainText("Version 2 was saved");
  await page.reload();
  await expect(page.getByLabel("Text")).toHaveValue("Adults pay 12.");

  await page.getByRole("button", { name: "Save over version 2" }).click();
  await expect(page.locator(".prose")).toHaveText("Adults pay 12.");
  await expect(page.getByRole("link", { name: "#money" })).toBeVisible();
  await page.getByRole("link", { name: "Revisions" }).click();
  await expect(page.locator("del")).toHaveText("Adults pay 11.");
  await expect(page.locator("ins")).toHaveText("Adults pay 12.");
});

test("an entry can be written, and a refused one is kept", async ({ page, open }) => {
  await open("/write");
  await page.getByLabel("Text").fill("Fog delays the **first** crossing.");
  await page.getByLabel("Tags").fill("x".repeat(2000));
  await page.getByRole("button", { name: "Save entry" }).click();
  await expect(page.locator(".notice.failed")).toBeVisible();
  await page.getByLabel("Tags").fill("weather, timetable");
  await page.getByRole("button", { name: "Save entry" }).click();
  await expect(page.locator(".prose strong")).toHaveText("first");
  await expect(page.getByRole("link", { name: "#weather" })).toBeVisible();
});
