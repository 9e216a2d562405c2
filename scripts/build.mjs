// Bundles ctxd into dist/. Each command is a chunk of its own, so it loads only what it uses.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');

/** ctxd reads these files of its libraries as data. Each is copied into dist/ under its own name. */
const ASSETS = [
  'node_modules/chart.js/dist/chart.umd.min.js',
  'node_modules/idiomorph/dist/idiomorph.min.js',
  'node_modules/web-tree-sitter/web-tree-sitter.wasm',
  ...['javascript', 'typescript', 'tsx', 'python', 'go', 'rust'].map(
    (grammar) => `node_modules/@vscode/tree-sitter-wasm/wasm/tree-sitter-${grammar}.wasm`,
  ),
];

/** Ink loads this only for React's debugger, which is not installed. */
const INK_DEBUGGER = './node_modules/ink/build/devtools.js';

const OPTIONS = {
  absWorkingDir: root,
  outdir: dist,
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  // Identifiers keep their names, so that a stack trace can still be read.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  // Libraries written as CommonJS call `require` for Node's own modules.
  banner: { js: "import{createRequire as ctxdRequire}from'node:module';const require=ctxdRequire(import.meta.url);" },
  // The ES builds leave out what ctxd does not use, and jsonc-parser's CommonJS build cannot be bundled at all.
  alias: { bullmq: 'bullmq/dist/esm/index.js', 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
  // These load files that lie beside their own code: a native addon and WebAssembly. They alone are `dependencies`.
  external: ['fs-native-extensions', '@electric-sql/pglite', INK_DEBUGGER],
  // React picks its build by this.
  define: { 'process.env.NODE_ENV': '"production"' },
  metafile: true,
  write: false,
  logLevel: 'warning',
};

// Split together with every command, what `ctxd status` needs would lie in thirty small chunks, which are slow to load.
const mainApart = {
  name: 'main apart',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\.\/main\.ts$/ }, () => ({ path: './chunks/main.js', external: true })),
};
const bundles = await Promise.all([
  build({ ...OPTIONS, entryPoints: { ctxd: 'src/cli/entry.ts' }, plugins: [mainApart] }),
  build({ ...OPTIONS, entryPoints: { 'chunks/main': 'src/cli/main.ts' } }),
]);

// A build that fails leaves the last one in place.
rmSync(dist, { recursive: true, force: true });
for (const { path, contents } of bundles.flatMap(({ outputFiles }) => outputFiles)) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, contents, { mode: basename(path) === 'ctxd.js' ? 0o755 : 0o644 });
}
for (const path of ASSETS) writeFileSync(join(dist, basename(path)), readFileSync(join(root, path)));

const outputs = bundles.flatMap(({ metafile }) => Object.values(metafile.outputs));
const bundled = outputs.flatMap(({ inputs }) => Object.keys(inputs));
writeFileSync(join(dist, 'THIRD-PARTY-NOTICES.txt'), licenceNotices([...bundled, ...ASSETS]));

/** Most licences ask that their text goes wherever the code goes. */
function licenceNotices(paths) {
  const folders = new Set(paths.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const notices = [...folders].sort().map((folder) => {
    const read = (file) => readFileSync(join(root, folder, file), 'utf8').trim();
    const { name, version, license = 'see below', author } = JSON.parse(read('package.json'));
    const files = readdirSync(join(root, folder)).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
    const texts = files.length > 0 ? files.map(read) : [`By ${author?.name ?? author}. It ships no licence file.`];
    return [`${name} ${version} (${license})`, ...texts].join('\n\n');
  });
  return `${['ctxd includes these libraries.', ...new Set(notices)].join(`\n\n${'='.repeat(80)}\n`)}\n`;
}
