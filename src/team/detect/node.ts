import { parse } from 'jsonc-parser';
import * as z from 'zod';
import { type Folder, has, type Package } from './packages.ts';
import { findObjection } from './tools.ts';

const Manifest = z.object({
  scripts: z.record(z.string(), z.string().catch('')).catch({}),
  packageManager: z.string().catch(''),
  workspaces: z.unknown().optional(),
});
type Manifest = z.infer<typeof Manifest>;

/** One script of each row is taken: the first that only checks. */
const STATIC_SCRIPTS = [
  ['build'],
  ['lint:check', 'lint:ci', 'lint'],
  ['format:check', 'check:format', 'fmt:check', 'prettier:check', 'check-format', 'format', 'fmt'],
  ['typecheck', 'type-check', 'check-types', 'check:types', 'types:check', 'tsc'],
];

/** A broken manifest reads as an empty one. The install then fails, and says why. */
export function parseManifest(text: string): Manifest {
  return Manifest.safeParse(parse(text)).data ?? { scripts: {}, packageManager: '' };
}

export async function node(folder: Folder): Promise<Package | null> {
  if (!has(folder, 'package.json')) return null;
  const { scripts, packageManager, workspaces } = parseManifest(await folder.read('package.json'));
  const [manager, install] = chooseManager(folder, packageManager);
  const isUsable = (name: string): boolean => Boolean(scripts[name]) && findObjection(scripts[name] ?? '') === null;
  const first = (names: string[]): string[] =>
    names
      .filter(isUsable)
      .map((name) => (name === 'test' && manager !== 'bun' ? `${manager} test` : `${manager} run ${name}`))
      .slice(0, 1);
  const integration = first(['test', 'test:ci', 'test:unit']);
  return {
    ecosystem: 'node',
    folder: folder.path,
    manager,
    isWorkspace: workspaces !== undefined || has(folder, 'pnpm-workspace.yaml'),
    // The install runs even with no dependency yet, since a Worker may add the first.
    setup: () => [install],
    static: STATIC_SCRIPTS.flatMap(first),
    integration: integration.length > 0 ? integration : testMembers(folder, manager, workspaces !== undefined),
    e2e: first(['test:e2e', 'e2e']),
  };
}

/** A workspace with no test script at its top has its members' run, where its manager skips those that have none. */
function testMembers(folder: Folder, manager: string, hasWorkspaces: boolean): string[] {
  if (manager === 'pnpm' && has(folder, 'pnpm-workspace.yaml')) return ['pnpm -r --if-present run test'];
  if (!hasWorkspaces) return [];
  if (manager === 'yarn' && has(folder, '.yarnrc.yml')) return ['yarn workspaces foreach -A run test'];
  return ['npm test --workspaces --if-present'];
}

function chooseManager(folder: Folder, declaration: string): [manager: string, install: string] {
  const locked: [manager: string, install: string, isLocked: boolean][] = [
    ['pnpm', 'pnpm install --frozen-lockfile', has(folder, 'pnpm-lock.yaml')],
    ['bun', 'bun install --frozen-lockfile', has(folder, 'bun.lock', 'bun.lockb')],
    [
      'yarn',
      `yarn install ${has(folder, '.yarnrc.yml') ? '--immutable' : '--frozen-lockfile'}`,
      has(folder, 'yarn.lock'),
    ],
    ['npm', 'npm ci', has(folder, 'package-lock.json', 'npm-shrinkwrap.json')],
  ];
  const declared = /^(pnpm|yarn|bun|npm)@/.exec(declaration)?.[1];
  const found = locked.find(([manager, , isLocked]) => isLocked && manager === (declared ?? manager));
  if (found) return [found[0], found[1]];
  if (declared && declared !== 'npm') return [declared, `${declared} install`];
  return ['npm', 'npm install --no-package-lock --no-audit'];
}
