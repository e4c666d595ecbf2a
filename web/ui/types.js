// Turns the server's OpenAPI description, on the standard input, into the pages' types.

import { readFileSync } from "node:fs";
import { compile } from "json-schema-to-typescript";

// A description beside a reference would make a copy of the type.
const { components } = JSON.parse(readFileSync(0, "utf8"), (key, value) =>
  key === "description" ? undefined : value,
);
const properties = Object.fromEntries(
  Object.keys(components.schemas).map((name) => [name, { $ref: `#/components/schemas/${name}` }]),
);
for (const [name, schema] of Object.entries(components.schemas)) schema.title = name;
const types = await compile(
  { type: "object", properties, required: Object.keys(properties), components },
  "Schemas",
  {
    additionalProperties: false,
    bannerComment: "// `make types` writes this file from the server's OpenAPI description.",
    ignoreMinAndMaxItems: true,
    style: { printWidth: 110 },
  },
);
process.stdout.write(types);
