// Bundles src/ into ../assets, or into the folder given. The result is committed, so that installing needs no Node.

import { build } from "esbuild";

const credit = `/*! Built from web/ui. GPL-3.0-or-later. It includes chessground (Lichess; GPL-3.0-or-later), its pieces
(Colin M. L. Burnett; GPL-2.0-or-later), chessops (Niklas Fiekas; GPL-3.0-or-later), Preact (© Jason Miller; MIT),
idb-keyval (© Jake Archibald; Apache-2.0) and @badrap/result (© Badrap Oy; MIT). */`;
const common = { outdir: process.argv[2] ?? "../assets", bundle: true, minify: true, target: "es2022" };

await build({
  ...common,
  entryPoints: [
    { in: "src/main.tsx", out: "app" },
    { in: "src/style.css", out: "app" },
    { in: "src/site/main.tsx", out: "site" },
  ],
  loader: { ".tsv": "text" },
  format: "esm",
  banner: { js: credit, css: credit },
});
await build({
  ...common,
  entryPoints: [
    { in: "src/engine/worker.ts", out: "worker" },
    { in: "src/site/offline.ts", out: "offline" },
  ],
  banner: { js: "/*! Built from web/ui. GPL-3.0-or-later. */" },
});
