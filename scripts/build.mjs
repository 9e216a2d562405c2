// Bundles ctxd into dist/. Each command is a chunk of its own, so `ctxd status` loads almost nothing.
import { rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
rmSync(`${root}dist`, { recursive: true, force: true });

await build({
  absWorkingDir: root,
  entryPoints: { ctxd: 'src/cli/main.ts' },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  // jsonc-parser's CommonJS build cannot be bundled.
  alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
  target: 'node20',
  // These load files that lie beside their own code: a native addon and WebAssembly.
  external: ['fs-native-extensions', '@electric-sql/pglite'],
  banner: {
    js: "import { createRequire as ctxdRequire } from 'node:module'; const require = ctxdRequire(import.meta.url);",
  },
  logLevel: 'warning',
});
