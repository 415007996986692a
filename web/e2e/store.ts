// A real OceanDB on a temporary data folder. The `oceandb` command must be on the PATH.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

export async function startStore(settings: Record<string, string> = {}) {
  const home = await mkdtemp(join(tmpdir(), "oceandb-"));
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^OCEANDB_(?!CACHE|CONDA_CHANNEL)/.test(name),
  );
  const env = { ...Object.fromEntries(inherited), ...settings, OCEANDB_HOME: home };
  const server = spawn("oceandb", ["serve", "--port", "0"], {
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = once(server, "exit");
  const link = await signInLink(server.stdout);
  const token = link.hash.replace("#token=", "");
  return {
    link: link.href,
    url: link.origin,
    token,
    async run(...args: string[]) {
      return (await promisify(execFile)("oceandb", args, { env })).stdout.trim();
    },
    async ask(query: string, variables = {}, as = token) {
      const response = await fetch(`${link.origin}/graphql`, {
        method: "POST",
        headers: { "Content-Type": "application/json", Authorization: `Bearer ${as}` },
        body: JSON.stringify({ query, variables }),
      });
      const { data, errors } = await response.json();
      if (errors) throw new Error(errors[0].message);
      return data;
    },
    async stop() {
      server.kill();
      await ended;
      await rm(home, { recursive: true });
    },
  };
}

export type Store = Awaited<ReturnType<typeof startStore>>;

async function signInLink(output: NodeJS.ReadableStream) {
  for await (const line of createInterface(output)) {
    const link = line.match(/http:\S+\/#token=\S+/);
    if (link) return new URL(link[0]);
  }
  throw new Error("The server ended without printing its sign-in link.");
}

export async function addEntry(store: Store, input: object): Promise<string> {
  const add = "mutation ($input: EntryInput!) { addEntry(input: $input) { id } }";
  return (await store.ask(add, { input })).addEntry.id;
}

export async function savePage(store: Store, input: object): Promise<string> {
  const save = "mutation ($input: PageInput!) { savePage(input: $input) { id } }";
  return (await store.ask(save, { input })).savePage.id;
}

export async function remember(store: Store, input: object): Promise<string> {
  const keep = "mutation ($input: MemoryInput!) { remember(input: $input) { id } }";
  return (await store.ask(keep, { input })).remember.id;
}
