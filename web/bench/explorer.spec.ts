// Times every action on a small store and on one ten times as large, and prints a Markdown table.
import { type Browser, test } from "@playwright/test";
import { startStore } from "../e2e/store";
import { actionsOn } from "./actions";
import { furnish } from "./furnish";
import { type Measurement, measure } from "./measure";

async function measureAll(browser: Browser, scale: number) {
  // A worker would spend the cores on embedding the inputs while they are timed.
  const store = await startStore({ OCEANDB_WORKER: "false" });
  try {
    const measurements = new Map<string, Measurement>();
    for (const action of actionsOn(await furnish(store, scale))) {
      measurements.set(action.name, await measure(browser, store.link, action));
    }
    return measurements;
  } finally {
    await store.stop();
  }
}

const compared = (small: number, large: number) =>
  `${small.toFixed()} | ${large.toFixed()} | ${(large / small).toFixed(1)}x`;

test("the explorer on small and large inputs", async ({ browser }) => {
  const small = await measureAll(browser, 1);
  const large = await measureAll(browser, 10);
  console.log(
    "| Milliseconds | Small | Large | Ratio | CPU, small | Large | Ratio | Longest task |",
  );
  console.log(`| --- |${" ---: |".repeat(7)}`);
  for (const [name, before] of small) {
    const { wall, cpu, longest } = large.get(name) as Measurement;
    const cells = [name, compared(before.wall, wall), compared(before.cpu, cpu), longest.toFixed()];
    console.log(`| ${cells.join(" | ")} |`);
  }
});
