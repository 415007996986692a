// Bundles src/ and copies public/ into dist/. hatch_build.py runs this when the package is built.
import { cp, mkdir } from "node:fs/promises";
import { build } from "esbuild";

const shared = {
  bundle: true,
  minify: true,
  outdir: "dist",
  jsx: "automatic",
  loader: { ".ttf": "file", ".woff": "file", ".woff2": "file" },
  legalComments: "linked",
  logLevel: "error",
};
const page = { ...shared, format: "esm", splitting: true };

await mkdir("dist", { recursive: true });
await Promise.all([
  build({ ...page, entryPoints: { explorer: "src/shell/main.tsx" } }),
  build({ ...page, entryPoints: { graphiql: "src/graphiql/main.tsx" } }),
  build({
    ...shared,
    entryPoints: {
      "diff.worker": "src/text/diff.worker.ts",
      "editor.worker": "monaco-editor/editor/editor.worker.js",
      "json.worker": "monaco-editor/languages/features/json/json.worker.js",
      "graphql.worker": "monaco-graphql/esm/graphql.worker.js",
    },
  }),
  cp("public", "dist", { recursive: true }),
  ...["inter", "newsreader"].map((font) =>
    cp(`node_modules/@fontsource-variable/${font}/LICENSE`, `dist/${font}.LEGAL.txt`),
  ),
]);
