// Bundles ctxd into dist/. Each command is a chunk of its own, so it loads only what it uses.
import { rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
rmSync(`${root}dist`, { recursive: true, force: true });

const options = {
  absWorkingDir: root,
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  // jsonc-parser's CommonJS build cannot be bundled.
  alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
  target: 'node20',
  // Less to parse at every start. Names stay, so that a stack trace can still be read.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  // These load files that lie beside their own code: a native addon and WebAssembly.
  external: ['fs-native-extensions', '@electric-sql/pglite'],
  banner: {
    js: "import { createRequire as ctxdRequire } from 'node:module'; const require = ctxdRequire(import.meta.url);",
  },
  logLevel: 'warning',
};

await build({ ...options, entryPoints: { main: 'src/cli/main.ts' } });
// Built apart, or the code that `ctxd status` shares with other commands would be cut into some thirty chunks.
await build({ ...options, entryPoints: { ctxd: 'src/cli/launch.ts' }, external: ['./main.js'] });
