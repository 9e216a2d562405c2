import { parse as parseToml } from 'smol-toml';
import * as z from 'zod';
import { type Folder, has, type Package } from './packages.ts';

const Table = z.record(z.string(), z.unknown()).catch({});
const Pyproject = z.object({
  project: z.object({ 'optional-dependencies': Table }).optional().catch(undefined),
  'build-system': z.unknown().optional(),
  'dependency-groups': Table,
  tool: Table,
});
type Pyproject = z.infer<typeof Pyproject>;

const PYTEST_SECTION = /^\[(tool:)?pytest\]/m;
const PYTEST_FILE = /^(test_.*|.*_test)\.py$/;
const REQUIREMENTS = /^requirements([-_](dev|tests?))?\.txt$/;
const FOR_TESTS = /^(tests?|testing|dev)$/;
/** CI often gets these from an action or from the runner's image, so the setup has to add them. */
const TOOLS = /(?<![\w./-])(pytest|ruff|black|isort|flake8|mypy|pyright|pylint|tox|nox|hatch|coverage)(?![\w./-])/g;

/** Each clone gets an environment of its own, so that an editable install loads the candidate. */
export async function python(folder: Folder): Promise<Package | null> {
  const text = has(folder, 'pyproject.toml') ? await folder.read('pyproject.toml') : '';
  const manifest = parsePyproject(text);
  const { tool } = manifest;
  const requirements = folder.names.filter((name) => REQUIREMENTS.test(name));
  const isInstallable =
    has(folder, 'setup.py') || Boolean(manifest.project ?? manifest['build-system'] ?? tool.poetry ?? tool.uv);
  let usesPytest = has(folder, 'pytest.ini', 'conftest.py') || 'pytest' in tool;
  for (const name of ['tox.ini', 'setup.cfg']) {
    usesPytest ||= has(folder, name) && PYTEST_SECTION.test(await folder.read(name));
  }
  const base = {
    ecosystem: 'python',
    folder: folder.path,
    isWorkspace: /^\[tool\.uv\.workspace\]/m.test(text),
  } as const;
  if (!isInstallable && requirements.length === 0) {
    // Further down, a conftest.py belongs to the project around it.
    return usesPytest && folder.path === '.'
      ? { ...base, manager: 'python3', integration: ['python3 -m pytest'] }
      : null;
  }

  const hasTests = usesPytest || (await holdsTests(folder));
  const isDependency = (name: string): boolean => new RegExp(`(["']|^)${name}\\b *["'=<>~\\[]`, 'm').test(text);
  const linters = [
    ...(('ruff' in tool || has(folder, 'ruff.toml', '.ruff.toml')) && isDependency('ruff') ? ['ruff check .'] : []),
    ...(('mypy' in tool || has(folder, 'mypy.ini', '.mypy.ini')) && isDependency('mypy') ? ['mypy .'] : []),
  ];
  const runWith = (runner: string): Pick<Package, 'static' | 'integration'> => ({
    static: linters.map((linter) => `${runner}${linter}`),
    integration: hasTests ? [`${runner}pytest`] : [],
  });
  const extras = Object.keys(manifest.project?.['optional-dependencies'] ?? {}).filter((name) => FOR_TESTS.test(name));
  const groups = Object.keys(manifest['dependency-groups']).filter((name) => FOR_TESTS.test(name));

  if (has(folder, 'poetry.lock') || (tool.poetry && !has(folder, 'uv.lock'))) {
    const setup = ({ installs }: { installs: string[] }): string[] => [
      `POETRY_VIRTUALENVS_IN_PROJECT=true ${installs.find((line) => /^poetry (install|sync)/.test(line)) ?? 'poetry install'}`,
    ];
    return { ...base, manager: 'poetry', setup, ...runWith('poetry run ') };
  }
  if (has(folder, 'uv.lock') || tool.uv) {
    const frozen = has(folder, 'uv.lock') ? ' --frozen' : '';
    const flags = [
      ...extras.map((name) => ` --extra ${name}`),
      ...groups.filter((name) => name !== 'dev').map((name) => ` --group ${name}`),
    ].join('');
    const setup = ({ installs }: { installs: string[] }): string[] => [
      installs.find((line) => line.startsWith('uv sync')) ?? `uv sync${frozen}${flags}`,
    ];
    return { ...base, manager: 'uv', setup, ...runWith(`uv run${frozen}${flags} `) };
  }
  const own = [
    ...(isInstallable ? [extras.length > 0 ? `-e '.[${extras.join(',')}]'` : '-e .'] : []),
    ...requirements.map((name) => `-r ${name}`),
    ...groups.flatMap((name) => listGroup(manifest, name)),
  ];
  const setup = ({ installs, checks }: { installs: string[]; checks: string[] }): string[] => {
    const asked = installs.flatMap(
      (line) => /\bpip3? install (.*)/.exec(line)?.[1]?.replace(/--(system|user) ?/, '') ?? [],
    );
    const tools = checks.flatMap((line) => line.match(TOOLS) ?? []);
    const lines = [...new Set([...asked, [...new Set([...own, ...tools])].join(' ')])];
    return ['python3 -m venv .venv', ...lines.map((line) => `.venv/bin/pip install -q ${line}`)];
  };
  // The virtualenv at the top is active for every check. Not naming it lets the gates work with a setup of the user's own.
  return {
    ...base,
    manager: 'python3',
    setup,
    ...runWith(folder.path === '.' ? 'python3 -m ' : '.venv/bin/python -m '),
  };
}

/** pytest is red where it finds no test, as in a folder of shell scripts. */
async function holdsTests(folder: Folder): Promise<boolean> {
  if (folder.names.some((name) => PYTEST_FILE.test(name))) return true;
  for (const name of ['tests', 'test']) if ((await folder.list(name, /\.py$|\/$/)).length > 0) return true;
  return false;
}

/** Older pips have no `--group`, so its requirements are named one by one. */
function listGroup(manifest: Pyproject, name: string): string[] {
  const entries = z.array(z.unknown()).catch([]).parse(manifest['dependency-groups'][name]);
  return entries.flatMap((entry) => (typeof entry === 'string' ? `'${entry.replaceAll("'", '"')}'` : []));
}

/** A broken manifest still marks a package. The install then fails, and says why. */
function parsePyproject(text: string): Pyproject {
  try {
    return Pyproject.parse(parseToml(text));
  } catch {
    return Pyproject.parse({ project: {} });
  }
}
