import { posix } from 'node:path';
import { quote } from 'shell-quote';
import { parse as parseToml } from 'smol-toml';
import * as z from 'zod';
import { type Folder, has, type Install, type Package } from './packages.ts';
import { cdCommand } from './shell.ts';
import { bareCommand } from './tools.ts';

const Table = z.record(z.string(), z.unknown()).catch({});
const List = z.array(z.unknown()).catch([]);
const Inclusion = z.object({ 'include-group': z.string() });
const Pyproject = z.object({
  project: z
    .object({ name: z.unknown().optional(), dependencies: List, 'optional-dependencies': Table })
    .optional()
    .catch(undefined),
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
const PIP = '.venv/bin/pip install -q';
const PROJECT_ITSELF = /(?<=^| )(?<!(?:-[eft]|--editable|--find-links|--target) )["']?\.(?:\[[^\]]*\])?["']?(?= |$)/;
/** An earlier step built what is in `dist`, and only uv or a recent pip takes the others. */
const NOT_IN_A_CLONE = /(^|[ /])dist\/|--(group|extra)[ =]|--all-extras|pyproject\.toml/;
/** setuptools passes over the folders that are named here, and more. */
const MAY_BE_PACKAGE = /^(?!(tests?|docs?|examples?|scripts|tools|build|dist|venv|env)\/)[a-z]\w*\/$/i;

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
  const optional = manifest.project?.['optional-dependencies'] ?? {};
  const extras = Object.keys(optional).filter((name) => FOR_TESTS.test(name));
  const groups = Object.keys(manifest['dependency-groups']).filter((name) => FOR_TESTS.test(name));

  if (has(folder, 'poetry.lock') || (tool.poetry && !has(folder, 'uv.lock'))) {
    const setup: Package['setup'] = ({ installs }) => [
      `POETRY_VIRTUALENVS_IN_PROJECT=true ${installs.find(({ command }) => /^poetry (install|sync)/.test(command))?.command ?? 'poetry install'}`,
    ];
    return { ...base, manager: 'poetry', setup, adapt: await keepLintersOutOfVenv(folder), ...runWith('poetry run ') };
  }
  if (has(folder, 'uv.lock') || tool.uv) {
    const frozen = has(folder, 'uv.lock') ? ' --frozen' : '';
    const flags = [
      ...extras.map((name) => ` --extra ${name}`),
      ...groups.filter((name) => name !== 'dev').map((name) => ` --group ${name}`),
    ].join('');
    const setup: Package['setup'] = ({ installs }) => [
      installs.find(({ command }) => command.startsWith('uv sync'))?.command ?? `uv sync${frozen}${flags}`,
    ];
    return { ...base, manager: 'uv', setup, ...runWith(`uv run${frozen}${flags} `) };
  }
  const isPackage = isInstallable && canBuild(folder, manifest);
  const named = [
    ...(isPackage
      ? []
      : [manifest.project?.dependencies, ...extras.map((name) => optional[name])].flatMap(quoteRequirements)),
    ...groups.flatMap((name) => listGroup(manifest, name)),
  ];
  const own = [
    ...(isPackage ? [extras.length > 0 ? `-e '.[${extras.join(',')}]'` : '-e .'] : []),
    ...requirements.map((name) => `-r ${name}`),
    ...named,
  ];
  const setup: Package['setup'] = ({ installs, checks }) => {
    const tools = checks.flatMap((line) => line.match(TOOLS) ?? []);
    const last = [...new Set([...own, ...tools])].join(' ');
    const lines = [
      ...installs.flatMap((each) => repeatInstall(each, folder.path) ?? []),
      ...(last ? [`${PIP} ${last}`] : []),
    ];
    return ['python3 -m venv .venv', ...new Set(lines)];
  };
  // The virtualenv at the top is active for every check. Not naming it lets the gates work with a setup of the user's own.
  return {
    ...base,
    manager: 'python3',
    setup,
    repeatsManifest: named.length > 0 || (isInstallable && !isPackage),
    adapt: await keepLintersOutOfVenv(folder),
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
function listGroup(manifest: Pyproject, name: string, outer: readonly string[] = []): string[] {
  const entries = outer.includes(name) ? [] : List.parse(manifest['dependency-groups'][name]);
  const included = entries.flatMap((entry) => Inclusion.safeParse(entry).data?.['include-group'] ?? []);
  return [...quoteRequirements(entries), ...included.flatMap((each) => listGroup(manifest, each, [...outer, name]))];
}

function quoteRequirements(entries: unknown): string[] {
  return List.parse(entries).flatMap((entry) => (typeof entry === 'string' ? `'${entry.replaceAll("'", '"')}'` : []));
}

/** An application often says nothing of a build, and setuptools refuses to guess among several folders or modules. */
function canBuild(folder: Folder, { project, tool, 'build-system': system }: Pyproject): boolean {
  if (system || tool.setuptools || !project?.name || has(folder, 'setup.py', 'setup.cfg', 'src/')) return true;
  return folder.names.filter((name) => MAY_BE_PACKAGE.test(name)).length === 1;
}

/** Returns one of CI's install commands as it works in a clone, or null if the rest of the setup has to do for it. */
function repeatInstall({ command, folder }: Install, home: string): string | null {
  const asked = /\bpip3? install (.*)/.exec(command)?.[1]?.replace(/--(system|user) ?/, '');
  if (!asked || NOT_IN_A_CLONE.test(asked)) return null;
  // A copy of the project would leave a stale `build/`, and every change to the source would need a new install.
  const line = `${PIP} ${asked.replace(PROJECT_ITSELF, '-e $&')}`;
  if (folder === home) return line;
  return `(${cdCommand(posix.relative(home, folder))} && ${quote([posix.relative(folder, home)])}/${line})`;
}

/** Unlike the other linters, flake8 and pycodestyle walk into `.venv`. An option replaces the setting of the same name. */
async function keepLintersOutOfVenv(folder: Folder): Promise<Package['adapt']> {
  const texts: string[] = [];
  for (const name of ['setup.cfg', 'tox.ini', '.flake8']) if (has(folder, name)) texts.push(await folder.read(name));
  return (command) => {
    const linter = /^(flake8(?= |$)|pycodestyle(?= (.* )?\.\/?( |$)))/.exec(bareCommand(command))?.[1];
    if (!linter) return command;
    const section = new RegExp(String.raw`^\[${linter}\]\n(?:[^[\n].*\n?|\n)*`, 'm');
    const settings = texts.map((text) => section.exec(text)?.[0] ?? '').join('');
    if (settings.includes('.venv') || /\.venv|--config/.test(command)) return command;
    const option = linter === 'flake8' ? 'extend-exclude' : 'exclude';
    const given = new RegExp(` --${option}[= ]("[^"]*"|'[^']*'|\\S+)`).exec(command);
    const setting = new RegExp(`^${option.replace('-', '[-_]')} *[=:](.*(?:\\n[ \\t].*)*)`, 'm').exec(settings);
    const patterns = (given?.[1] ?? setting?.[1] ?? '').replace(/#.*/g, '').match(/[^\s,"']+/g) ?? [];
    return `${command.replace(given?.[0] ?? '', '')} --${option} '${[...patterns, '.venv'].join(',')}'`;
  };
}

/** A broken manifest still marks a package. The install then fails, and says why. */
function parsePyproject(text: string): Pyproject {
  try {
    return Pyproject.parse(parseToml(text));
  } catch {
    return Pyproject.parse({ project: {} });
  }
}
