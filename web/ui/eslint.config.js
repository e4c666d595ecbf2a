import js from "@eslint/js";
import ts from "typescript-eslint";

// tsc knows which names exist.
export default [
  { ignores: ["**/schema.ts"] },
  js.configs.recommended,
  ...ts.configs.recommended,
  { rules: { "no-undef": "off" } },
];
