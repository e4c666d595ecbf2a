// Bundles src/ into ../assets, or into the folder given. The result is committed, so that installing needs no Node.

import { build } from "esbuild";

const credit = `/*! Built from web/ui. GPL-3.0-or-later. It includes chessground (Lichess; GPL-3.0-or-later), its pieces
(Colin M. L. Burnett; GPL-2.0-or-later), chessops (Niklas Fiekas; GPL-3.0-or-later), Preact (© Jason Miller; MIT)
and @badrap/result (© Badrap Oy; MIT). */`;

await build({
  entryPoints: [
    { in: "src/main.tsx", out: "app" },
    { in: "src/style.css", out: "app" },
  ],
  outdir: process.argv[2] ?? "../assets",
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  banner: { js: credit, css: credit },
});
