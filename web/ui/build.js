// Bundles src/ into ../assets, or into the folder given. The result is committed, so that installing needs no Node.

import { build } from "esbuild";

const credit = `/*! Built from web/ui. GPL-3.0-or-later. It includes chessground (Lichess; GPL-3.0-or-later), its pieces
(Colin M. L. Burnett; GPL-2.0-or-later), chessops (Niklas Fiekas; GPL-3.0-or-later), Preact (© Jason Miller; MIT)
and @badrap/result (© Badrap Oy; MIT). */`;
const common = { outdir: process.argv[2] ?? "../assets", bundle: true, minify: true, target: "es2022" };

await build({
  ...common,
  entryPoints: [
    { in: "src/main.tsx", out: "app" },
    { in: "src/style.css", out: "app" },
    { in: "src/site/main.tsx", out: "site" },
  ],
  format: "esm",
  banner: { js: credit, css: credit },
});
await build({
  ...common,
  entryPoints: [{ in: "src/site/worker.ts", out: "worker" }],
  // It runs from checked bytes, so it has no address; onnxruntime wants one, and fetches nothing from it.
  define: { "import.meta.url": "location.origin" },
  banner: {
    js: "/*! Built from web/ui. GPL-3.0-or-later. It includes ONNX Runtime Web (© Microsoft Corporation; MIT). */",
  },
});
