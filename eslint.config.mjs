import { readdirSync, readFileSync } from "node:fs";
import js from "@eslint/js";
import globals from "globals";

// The site's scripts are joined into one, so each sees what the others declare at their top level.
const folder = new URL("site/scripts/", import.meta.url);
const shared = readdirSync(folder, { recursive: true })
  .filter((name) => name.endsWith(".js"))
  .flatMap((name) => readFileSync(new URL(name, folder), "utf8").match(/(?<=^(const|class) )\w+/gm) ?? []);

export default [
  { ignores: ["**/*", "!site/", "!site/scripts/", "!site/scripts/**", "!eslint.config.mjs"] },
  js.configs.recommended,
  {
    files: ["site/scripts/**/*.js"],
    languageOptions: {
      sourceType: "script",
      globals: {
        ...globals.browser,
        ...Object.fromEntries([...shared, "SPECS", "vegaEmbed"].map((name) => [name, "readonly"])),
      },
    },
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-redeclare": ["error", { builtinGlobals: false }],
      "no-unused-vars": ["error", { vars: "local" }],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  { files: ["*.mjs"], languageOptions: { globals: globals.node } },
];
