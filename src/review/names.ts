import { basename } from 'node:path/posix';
import type { LeftOut } from '../core/schema/outcome.ts';
import { extensionOf, kindOf } from '../files/path-kinds.ts';

const LOCKFILES = new Set(
  `package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb deno.lock Cargo.lock go.sum
  go.work.sum poetry.lock uv.lock pdm.lock pixi.lock Pipfile.lock Gemfile.lock composer.lock mix.lock pubspec.lock
  Podfile.lock Package.resolved packages.lock.json gradle.lockfile flake.lock .terraform.lock.hcl`.split(/\s+/),
);
const COVERAGE_FILE = /^(lcov\.info|.*\.lcov|\.coverage|coverage\.(xml|out)|coverage-(final|summary)\.json)$/;
const COVERAGE_FOLDERS = ['coverage', 'htmlcov', '.nyc_output'];
const OUTPUT_FILE = /\.(min\.(js|mjs|css)|(js|mjs|cjs|css|d\.ts)\.map|tsbuildinfo)$/;
const OUTPUT_FOLDERS = ['dist', 'build', 'out', 'target', '.next', '.nuxt', '.svelte-kit', '.turbo', '__pycache__'];
/** Below these, `build/` and `coverage/` are a program's own modules. */
const SOURCE_FOLDERS = 'src lib app pkg internal cmd scripts tools test tests docs .github'.split(' ');
/**
 * Compilers, bundlers and coverage tools write such files. A shell script or a Dockerfile in `build/` is a person's.
 */
const EMITTED = /\.([cm]?js|css|html|map|json|xml|info|txt|svg|d\.[cm]?ts|d|log)$/;
/** Many projects keep their bundler's settings in `build/`. */
const BUILD_SETTINGS = /(^|[.-])(conf|config|webpack|rollup|gulpfile)\./;
const GENERATED_NAME = /(^|\/)__generated__\/|[._](generated|gen|pb|pb2|pb2_grpc)\.\w+$|\.(g|freezed)\.dart$/;

/** Says why a file with this path is not worth a reviewer's time, or null. */
export function reasonByName(path: string): LeftOut['reason'] | null {
  const name = basename(path);
  if (LOCKFILES.has(name)) return 'lockfile';
  if (COVERAGE_FILE.test(name) || isEmittedInto(COVERAGE_FOLDERS, path)) return 'coverage report';
  if (OUTPUT_FILE.test(name) || isEmittedInto(OUTPUT_FOLDERS, path)) return 'build output';
  return path.startsWith('node_modules/') ? 'vendored' : null;
}

/** Compilers take such files up unasked, so the name counts only for one that was there before. */
export function hasGeneratedName(path: string): boolean {
  return GENERATED_NAME.test(path);
}

/** A file in a programming language is source, whatever folder it lies in. */
export function isSource(path: string): boolean {
  return kindOf(`file.${extensionOf(path)}`) === 'source';
}

function isEmittedInto(outputs: string[], path: string): boolean {
  const folders = path.split('/').slice(0, -1);
  const outermost = folders.find((folder) => outputs.includes(folder) || SOURCE_FOLDERS.includes(folder));
  const isInOutput = outermost !== undefined && outputs.includes(outermost);
  return isInOutput && EMITTED.test(path) && !BUILD_SETTINGS.test(basename(path));
}
