// Bundles ctxd into dist/. Each command is a chunk of its own, so it loads only what it uses. See src/cli/launch.ts.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { build, transform } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');
// Names stay, so that a stack trace can still be read.
const output = { platform: 'node', target: 'node20', minifyWhitespace: true, minifySyntax: true, lineLimit: 200 };
const bundling = { ...output, absWorkingDir: root, bundle: true, logLevel: 'warning' };

const { outputFiles } = await build({
  ...bundling,
  entryPoints: ['src/cli/entry.ts'],
  outdir: join(dist, 'chunks'),
  write: false,
  splitting: true,
  format: 'esm',
  // The ES builds leave out what ctxd does not use, and jsonc-parser's CommonJS build cannot be bundled at all.
  alias: { bullmq: 'bullmq/dist/esm/index.js', 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
  // These load files that lie beside their own code: a native addon and WebAssembly.
  external: ['fs-native-extensions', '@electric-sql/pglite'],
});
const chunks = await Promise.all(outputFiles.map(async ({ path, text }) => ({ path, code: await asFunction(text) })));

rmSync(dist, { recursive: true, force: true });
mkdirSync(join(dist, 'chunks'), { recursive: true });
for (const { path, code } of chunks) {
  writeFileSync(path, code);
  writeFileSync(`${path}.v8`, compiled(code, relative(root, path)));
}

// As CommonJS, the launcher does not wait for Node's module loader to start.
writeFileSync(join(dist, 'package.json'), '{ "type": "commonjs" }\n');
await build({
  ...bundling,
  entryPoints: { ctxd: 'src/cli/launch.ts' },
  outdir: dist,
  format: 'cjs',
  define: { COMPILED_FOR: JSON.stringify(`${process.version} ${process.platform} ${process.arch}`) },
});

/** esbuild splits only ES modules, and Node can load only scripts from compiled code. */
async function asFunction(module) {
  const { code } = await transform(module, {
    ...output,
    platform: 'neutral',
    format: 'cjs',
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'ctxdUrl' },
  });
  return `(function (module, require, ctxdUrl) {'use strict';${code}})`;
}

/** Left to itself, V8 compiles a function only when it is first called. It refuses code that was saved under other flags. */
function compiled(code, filename) {
  setFlagsFromString('--no-lazy');
  const script = new Script(code, { filename });
  setFlagsFromString('--lazy');
  return script.createCachedData();
}
