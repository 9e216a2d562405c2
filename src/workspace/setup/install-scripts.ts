import { posix } from 'node:path';
import { quote } from 'shell-quote';
import * as z from 'zod';
import { parseObject } from '../../core/json.ts';

const NODE_INSTALL = /^(npm|pnpm|bun|yarn)(?: +(?:ci|i|install)\b|$)/;
/** These fetch packages or only prepare for that. */
const PLAIN_STEP =
  /^(cd|echo|true|corepack|export|(npx|pnpm exec|yarn|bunx) playwright install|python3? -m venv|(\S*pip3?|uv pip|\S*python3? -m pip) install|uv (sync|venv)|(poetry|pdm|bundle|composer) install|go mod download|cargo fetch|dotnet restore|mix deps\.get)\b/;
const Manifest = z.object({ scripts: z.record(z.string(), z.unknown()).default({}) }).catch({ scripts: {} });

/** Says whether a setup line does nothing but have package managers install. */
export function onlyInstalls(setup: string): boolean {
  return splitSteps(setup).every((step) => NODE_INSTALL.test(step) || PLAIN_STEP.test(step));
}

/**
 * Builds the line that runs the project's own install scripts as its setup does, the top package last. Returns null if it has
 * none. `manifests` holds the text of each `package.json` that the setup read.
 */
export function buildScriptsLine(setup: string, manifests: ReadonlyMap<string, string>): string | null {
  const manager = splitSteps(setup).flatMap((step) => NODE_INSTALL.exec(step)?.[1] ?? [])[0];
  if (!manager || setup.includes('--ignore-scripts')) return null;
  const depth = (path: string): number => path.split('/').length;
  const lines = [...manifests]
    .sort(([a], [b]) => depth(b) - depth(a))
    .flatMap(([path, text]) => {
      const { scripts } = Manifest.parse(parseObject(text));
      // `run install` brings its `postinstall`. Yarn 2 and later run no `prepare`.
      const names = [
        'install' in scripts ? 'install' : 'postinstall',
        ...(setup.includes('--immutable') ? [] : ['prepare']),
      ];
      const line = names.filter((name) => name in scripts).map((name) => `${manager} run ${name}`);
      if (line.length === 0 || depth(path) === 1) return line;
      return `(cd ${quote([`./${posix.dirname(path)}`])} && ${line.join(' && ')})`;
    });
  return lines.join(' && ') || null;
}

/** Says whether the install copies a package of this repository, so that running the scripts would leave that copy stale. */
export function copiesLocalPackage(setup: string, manifests: ReadonlyMap<string, string>): boolean {
  const copies = /\b(pnpm|yarn|bun)\b|--install-links/.test(setup);
  return copies && [...manifests.values()].some((text) => /"file:|"injected"/.test(text));
}

function splitSteps(setup: string): string[] {
  const steps = setup.split(/&&|\|\|?|[;\n]/).map((step) => step.replace(/^[\s(]*(\w+=\S* +)*|[\s)]*$/g, ''));
  return steps.filter(Boolean);
}
