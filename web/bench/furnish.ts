// Fills a store with everything that the explorer is timed on. `scale` multiplies every input.
import { addEntry, remember, type Store, savePage } from "../e2e/store";

const WORDS = `anchor ballast berth cargo channel compass current deck engine ferry harbour keel
  lantern mooring north pilot quay rudder signal tide vessel weather winch the of and to in is was`.split(
  /\s+/,
);
const BATCH = 500;

const times = <Item>(count: number, make: (number: number) => Item) =>
  Array.from({ length: count }, (_, number) => make(number));

function sentence(seed: number, length = 12) {
  const word = (place: number) => Math.abs(Math.sin(seed * 31 + place + 1) * 1e4) % WORDS.length;
  return `${times(length, (place) => WORDS[Math.floor(word(place))]).join(" ")} ${seed}.`;
}

/** About a kilobyte of Markdown. */
function section(number: number) {
  const say = (line: number, length?: number) => sentence(number * 20 + line, length);
  return `## Section ${number}

${say(0, 30)} **${say(1, 3)}** See [[Stop ${number % 100}]] and \`code\`. ${say(2, 30)}

- ${say(3)}
- ${say(4)} [A link](https://example.com/${number})

> ${say(5)}

| Name | Remark |
| --- | --- |
| ${number} | ${say(6, 6)} |

\`\`\`
${say(7)}
\`\`\`

${say(8, 40)} ^block-${number}

`;
}

async function inBatches(store: Store, mutation: string, inputs: object[]) {
  const ids: string[] = [];
  for (let start = 0; start < inputs.length; start += BATCH) {
    const { added } = await store.ask(mutation, { inputs: inputs.slice(start, start + BATCH) });
    ids.push(...added.map(({ id }: { id: string }) => id));
  }
  return ids;
}

const addEntries = (store: Store, inputs: object[]) =>
  inBatches(
    store,
    "mutation ($inputs: [EntryInput!]!) { added: addEntries(inputs: $inputs) { id } }",
    inputs,
  );

const addLinks = (store: Store, inputs: object[]) =>
  inBatches(
    store,
    "mutation ($inputs: [LinkInput!]!) { added: addLinks(inputs: $inputs) { id } }",
    inputs,
  );

async function recordRun(store: Store, length: number) {
  const events = times(length, (number) => ({
    externalId: String(number),
    role: ["USER", "ASSISTANT", "TOOL", "ASSISTANT"][number % 4],
    content: number % 2 ? section(number) : sentence(number, 40),
  }));
  const record = "mutation ($input: RunInput!) { recordRun(input: $input) { id } }";
  let id = "";
  for (let start = 0; start < length; start += BATCH) {
    const input = {
      externalId: "long",
      agent: "bench",
      events: events.slice(start, start + BATCH),
    };
    id = (await store.ask(record, { input })).recordRun.id;
  }
  return id;
}

export async function furnish(store: Store, scale: number) {
  const content = times(100 * scale, section).join("");
  const note = await savePage(store, { title: "Logbook", content });
  const edited = content.replace(/^## Section \d*0$/gm, "$& (revised)");
  await savePage(store, { id: note, title: "Logbook", content: edited, expectedVersion: 1 });

  const stops = times(100 * scale, (number) => `- [[Stop ${number}]]`).join("\n");
  const index = await savePage(store, { title: "Stops", content: stops });
  await addEntries(
    store,
    times(100 * scale, (number) => ({ content: `${sentence(number)} [[Stops]]` })),
  );

  // A hub whose spokes are also linked among themselves: two links a node.
  const [hub = "", ...spokes] = await addEntries(
    store,
    times(100 * scale, (number) => ({ content: sentence(number, 4) })),
  );
  await addLinks(
    store,
    spokes.flatMap((sourceId, number) => [
      { sourceId, targetId: hub, rel: "MENTIONS" },
      ...(number ? [{ sourceId, targetId: spokes[Math.floor(number / 3)], rel: "RELATES" }] : []),
    ]),
  );

  const quotes = times(25 * scale, (number) => sentence(number));
  const sources = await addEntries(
    store,
    quotes.map((quote) => ({ content: `Heard today: ${quote}` })),
  );
  let memory = "";
  for (const [number, nodeId] of sources.entries()) {
    const evidence = [{ nodeId, quote: quotes[number] }];
    memory = await remember(store, { topic: "ferry", content: "The ferry is late.", evidence });
  }
  for (let number = 0; number < 25 * scale; number++) {
    await remember(store, { topic: `guess ${number}`, content: sentence(number) });
  }

  const lines = times(1000 * scale, (number) => sentence(number, 15));
  const prefixed = (prefix: string) => lines.map((line) => prefix + line).join("\n");
  return {
    note,
    noteLength: content.length,
    lastBlock: `block-${100 * scale - 1}`,
    log: await addEntry(store, { title: "Pasted log", content: prefixed("") }),
    list: await addEntry(store, { title: "List", content: prefixed("- ") }),
    table: await addEntry(store, {
      title: "Table",
      content: `a | b\n--- | ---\n${prefixed("Seen | ")}`,
    }),
    index,
    hub,
    spoke: spokes.at(-1) ?? "",
    memory,
    run: await recordRun(store, 200 * scale),
  };
}

export type Furniture = Awaited<ReturnType<typeof furnish>>;
