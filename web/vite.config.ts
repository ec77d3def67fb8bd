import { existsSync, readdirSync, readFileSync } from "node:fs";
import react from "@vitejs/plugin-react";
import { defineConfig, type Plugin } from "vite";

/** Bundles the icons that the built-in operators name, so that a new operator needs no web code. */
function operatorIcons(): Plugin {
  const id = "virtual:operator-icons";
  const folder = "../src/prepline/operators";
  const componentOf = (icon: string) =>
    `Icon${icon.replace(/(?:^|-)(.)/g, (_, letter) => letter.toUpperCase())}`;
  const fileOf = (icon: string) => `@tabler/icons-react/dist/esm/icons/${componentOf(icon)}.mjs`;
  return {
    name: id,
    resolveId: (wanted) => (wanted === id ? `\0${id}` : null),
    load(wanted) {
      if (wanted !== `\0${id}`) return null;
      const named = readdirSync(folder, { recursive: true, encoding: "utf8" })
        .filter((name) => name.endsWith(".py"))
        .map((name) => readFileSync(`${folder}/${name}`, "utf8"))
        .flatMap((text) =>
          [...text.matchAll(/^ +icon\b.*= "([\w-]+)"/gm)].map((found) => found[1]),
        );
      const icons = [...new Set(named)].filter((icon) =>
        existsSync(`node_modules/${fileOf(icon)}`),
      );
      const imports = icons.map((icon) => `import ${componentOf(icon)} from "${fileOf(icon)}";`);
      const entries = icons.map((icon) => `["${icon}", ${componentOf(icon)}]`);
      return `${imports.join("\n")}\nexport default new Map([${entries}]);`;
    },
  };
}

export default defineConfig({
  plugins: [react(), operatorIcons()],
  build: {
    outDir: process.env.PREPLINE_WEB_BUILD ?? "../src/prepline/server/static",
    emptyOutDir: true,
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 1500,
    reportCompressedSize: false,
    // React's "use client" and "use no memo" mean nothing in one bundle.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
});
