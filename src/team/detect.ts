import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { AGENT_CLIS } from '../core/schema/agent.ts';
import type { Gates } from '../core/schema/outcome.ts';
import { readJsonFile } from '../files/data.ts';
import { readIfPresent } from '../files/read.ts';
import { findProgram } from '../process/run.ts';
import type { DefaultClis } from './resolve.ts';

interface DetectedTeam {
  agents: { name: string; cli: string }[];
  workspace: { setup: string | null; copy: string[]; cache: string[] };
  verify: { gates: Gates };
}

export function detectTeam(root: string): DetectedTeam {
  const found = detectEcosystems(root);
  const all = (key: keyof Ecosystem): string[] => [...new Set(found.flatMap((each) => each[key] ?? []))];
  return {
    agents: Object.entries(defaultClis()).map(([name, cli]) => ({ name, cli })),
    workspace: { setup: all('setup').join(' && ') || null, copy: [], cache: all('cache') },
    verify: { gates: { static: all('static'), integration: all('integration'), e2e: all('e2e') } },
  };
}

/** Another maker's model is likelier to see what the Worker's missed, so the Critic gets the second CLI found. */
export function defaultClis(): DefaultClis {
  const [first = 'claude', second = first] = AGENT_CLIS.filter((cli) => cli !== 'command' && findProgram(cli));
  return { planner: first, worker: first, critic: second };
}

interface Ecosystem {
  setup?: string[];
  cache?: string[];
  static?: string[];
  integration?: string[];
  e2e?: string[];
}

const Names = z.record(z.string(), z.string()).catch({});
const Manifest = z.object({
  scripts: Names,
  packageManager: z.string().catch(''),
});

/** npm's placeholder always fails, and a script that watches never ends. */
const UNUSABLE_SCRIPT = /no test specified|--watch\b(?!=false)/;
const PYTEST_SECTION = /^\[(tool[.:])?pytest\b/m;
const PYTEST_FILE = /^(test_.*|.*_test)\.py$/;
const TEST_EXTRA = /^\[project\.optional-dependencies\](?:\n(?!\[).*)*?\n(tests?|testing|dev) *=/m;

export function detectEcosystems(root: string): Ecosystem[] {
  const found = [node, rust, go, python].flatMap((detect) => detect(root) ?? []);
  // A Makefile usually wraps the same commands, so it only fills a gap.
  return found.some(({ integration }) => integration?.length) ? found : [...found, make(root)];
}

function node(root: string): Ecosystem | null {
  if (!has(root, 'package.json')) return null;
  const manifest = readJsonFile(join(root, 'package.json'), Manifest, 'package.json');
  const [manager, install] = nodeManager(root, manifest.packageManager);
  const usable = (name: string): boolean =>
    name in manifest.scripts && !UNUSABLE_SCRIPT.test(manifest.scripts[name] ?? '');
  const first = (...names: string[]): string[] =>
    names
      .filter(usable)
      .map((name) => `${manager} run ${name}`)
      .slice(0, 1);
  return {
    // The install runs even with no dependency yet, since a Worker may add the first.
    setup: [install],
    static: [...first('build'), ...first('lint'), ...first('typecheck', 'type-check', 'check-types')],
    integration: usable('test') ? [manager === 'bun' ? 'bun run test' : `${manager} test`] : [],
    e2e: first('test:e2e', 'e2e'),
  };
}

function nodeManager(root: string, declared: string): [manager: string, install: string] {
  if (has(root, 'pnpm-lock.yaml')) return ['pnpm', 'pnpm install --frozen-lockfile'];
  if (has(root, 'bun.lock', 'bun.lockb')) return ['bun', 'bun install --frozen-lockfile'];
  if (has(root, 'yarn.lock')) {
    return ['yarn', `yarn install ${has(root, '.yarnrc.yml') ? '--immutable' : '--frozen-lockfile'}`];
  }
  if (has(root, 'package-lock.json', 'npm-shrinkwrap.json')) return ['npm', 'npm ci'];
  const manager = /^(pnpm|yarn|bun)@/.exec(declared)?.[1];
  return manager ? [manager, `${manager} install`] : ['npm', 'npm install --no-package-lock --no-audit'];
}

function rust(root: string): Ecosystem | null {
  if (!has(root, 'Cargo.toml')) return null;
  const flags = /^\[workspace\]/m.test(read(root, 'Cargo.toml')) ? ' --workspace' : '';
  return { cache: ['target'], integration: [`cargo test${flags}`] };
}

function go(root: string): Ecosystem | null {
  return has(root, 'go.mod') ? { static: ['go vet ./...'], integration: ['go test ./...'] } : null;
}

/** Each clone gets an environment of its own, so that an editable install loads the candidate. */
function python(root: string): Ecosystem | null {
  const project = read(root, 'pyproject.toml');
  const requirements = readdirSync(root).filter((name) => /^requirements([-_](dev|tests?))?\.txt$/.test(name));
  const installable = has(root, 'setup.py') || /^\[(project|build-system|tool\.poetry)\]/m.test(project);
  const usesPytest =
    has(root, 'pytest.ini', 'conftest.py') ||
    PYTEST_SECTION.test([project, read(root, 'tox.ini'), read(root, 'setup.cfg')].join('\n'));
  if (!installable && requirements.length === 0) return usesPytest ? { integration: ['python3 -m pytest'] } : null;

  const hasTests = usesPytest || has(root, 'tests', 'test') || readdirSync(root).some((name) => PYTEST_FILE.test(name));
  const ifTested = (word: string): string[] => (hasTests ? [word] : []);
  if (has(root, 'uv.lock')) return { setup: ['uv sync --frozen'], integration: ifTested('uv run --frozen pytest') };
  const extra = TEST_EXTRA.exec(project)?.[1];
  const itself = extra ? `-e '.[${extra}]'` : '-e .';
  const packages = [
    ...(installable ? [itself] : []),
    ...requirements.map((name) => `-r ${name}`),
    ...ifTested('pytest'),
  ];
  return {
    setup: ['python3 -m venv .venv', `.venv/bin/pip install -q ${packages.join(' ')}`],
    integration: ifTested('.venv/bin/python -m pytest'),
  };
}

function make(root: string): Ecosystem {
  const makefile = read(root, 'Makefile');
  const first = (...targets: string[]): string[] =>
    targets
      .filter((target) => new RegExp(`^${target} *:(?!=)`, 'm').test(makefile))
      .map((target) => `make ${target}`)
      .slice(0, 1);
  return { static: first('lint'), integration: first('test', 'check') };
}

function has(root: string, ...names: string[]): boolean {
  return names.some((name) => existsSync(join(root, name)));
}

/** `readUserFile` will not do: a Makefile need not be UTF-8, and that is no reason to refuse the project. */
function read(root: string, name: string): string {
  const text = readIfPresent(join(root, name)) ?? '';
  return text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');
}
