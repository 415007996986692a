// Starts the given `oceandb` and runs the graphql-http audit suite against it.
// Fails unless every MUST and SHOULD passes. Needs the npm packages graphql-http and graphql.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { auditServer } from "graphql-http";

async function signInLink(output) {
  for await (const line of createInterface({ input: output })) {
    const link = line.match(/(http:\/\/\S+)\/#token=(\S+)/);
    if (link) return link.slice(1);
  }
  throw new Error("The server ended without printing its link.");
}

const home = await mkdtemp(join(tmpdir(), "oceandb-"));
const server = spawn(process.argv[2], ["serve", "--port", "0"], {
  env: { ...process.env, OCEANDB_HOME: home, OCEANDB_DATABASE_URL: "" },
  stdio: ["ignore", "pipe", "inherit"],
});
const ended = once(server, "exit");
try {
  const [url, token] = await signInLink(server.stdout);
  const results = await auditServer({
    url: `${url}/graphql`,
    fetchFn: (target, options) =>
      fetch(target, { ...options, headers: { ...options?.headers, authorization: `Bearer ${token}` } }),
  });
  const missed = results.filter(({ status }) => status !== "ok");
  for (const { name, reason } of missed) console.log(`${name}: ${reason}`);
  console.log(`${results.length - missed.length} of ${results.length} audits passed.`);
  if (missed.some(({ name }) => !name.startsWith("MAY"))) process.exitCode = 1;
} finally {
  server.kill();
  await ended;
  await rm(home, { recursive: true });
}
