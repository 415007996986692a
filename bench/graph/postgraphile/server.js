// PostGraphile over the views and functions of schema.sql, behind OceanDB's own tokens.

import { createHash } from "node:crypto";
import { createServer } from "node:http";

import pg from "pg";
import { postgraphile } from "postgraphile";
import { makePgService } from "postgraphile/adaptors/pg";
import { grafserv } from "postgraphile/grafserv/node";
import { PostGraphileAmberPreset } from "postgraphile/presets/amber";

const pool = new pg.Pool({
  connectionString: process.env.DATABASE_URL,
  max: 10,
  idleTimeoutMillis: 0,
  // What OceanDB sets in every transaction is set here once for each connection.
  options: "-c plan_cache_mode=force_generic_plan -c enable_seqscan=off -c statement_timeout=30s",
});

async function context(request) {
  const secret = request.node.req.headers.authorization?.replace("Bearer ", "") ?? "";
  const { rows } = await pool.query({
    name: "caller",
    text: "SELECT caller::text, app_role() FROM token_callers WHERE secret_hash = $1",
    values: [createHash("sha256").update(secret).digest("hex")],
  });
  if (rows.length === 0) throw new Error("Unknown token");
  return { pgSettings: { role: rows[0].app_role, "oceandb.caller": rows[0].caller } };
}

const KeepIdPlugin = {
  name: "KeepIdPlugin",
  inflection: {
    replace: {
      _attributeName: (previous, _, details) => previous({ ...details, skipRowId: true }),
    },
  },
};

const instance = postgraphile({
  extends: [PostGraphileAmberPreset],
  // Its global ids would take the names `Node` and `id`.
  disablePlugins: ["NodePlugin"],
  plugins: [KeepIdPlugin],
  pgServices: [makePgService({ pool, schemas: ["peer"], pubsub: false })],
  schema: { defaultBehavior: "+list" },
  grafast: { context },
  grafserv: { graphiql: false, outputDataAsString: true, maxRequestLength: 32 * 2 ** 20 },
});

const server = createServer();
await instance.getSchema();
await instance.createServ(grafserv).addTo(server, false);
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
