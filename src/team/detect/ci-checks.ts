import { quote } from 'shell-quote';
import type { Gates } from '../../core/schema/outcome.ts';
import type { ProjectFiles } from './files.ts';
import type { Ecosystem, Install } from './packages.ts';
import { type Command, splitScript } from './shell.ts';
import { bareCommand, findObjection, findTool, type Tool } from './tools.ts';
import type { CiJob, CiStep } from './workflows.ts';
import { unwrap, type Wrapper } from './wrappers.ts';

/** Each command of a CI job that checks something may become a gate. */
export interface CiCheck {
  command: string;
  folder: string;
  stage: keyof Gates;
  /** The name is its tool's or its wrapper's. Two checks with one name in one folder do the same work. */
  name: string;
  ecosystem: Ecosystem | null;
  /** A wrapper covers the tools and wrappers that it runs, by their names. */
  covers: string[];
  inner: Wrapper['inner'];
  needs: string[];
  /** The reason why it cannot be a gate is worded to follow "it". */
  objection: string | null;
  /** Of the checks that do the same work, one with the lowest rank is taken. */
  rank: number;
  job: CiJob;
  /** The job ran these install commands before it. */
  installs: Install[];
}

export const RANK = { usual: 0, coverage: 1, withServices: 2, variant: 3 } as const;
export const NEEDS_SECRET = 'needs a secret';

/** Such a job tries another platform, toolchain or set of dependencies, or has another purpose. */
const VARIANT =
  /(?<![a-z])(nightly|beta|canary|miri|msrv|min(imal|imum)?|lowest|oldest|old|legacy|wasm\w*|wasi|cross|fuzz\w*|bench\w*|perf|docs?|documentation|pages|website|examples?|downstream|external|compat\w*|saniti[sz]\w+|valgrind|no.?std|codeql|sonar\w*|autofix|size|preview|deno|smoke|mutation|android|ios|\w*bsd|pypy|jruby|truffleruby|graal\w*)(?![a-z])/i;
const RELEASING = /release|publish|deploy/i;
/** After one of these, a job no longer checks the project as it is committed. */
const ALTERS =
  /^(sed -i|uv .*(--upgrade|--resolution)|cargo (update|generate-lockfile)|(pnpm|yarn|bun) +(add|up|upgrade) (?!.*(-g|--global))|npm (i|install) (?!.*(-g|--global)).*\w@)/;
const INSTALLS = /^((python[\d.]* -m |uv )?pip3? install|uv sync|poetry (install|sync))\b/;
const STAGE_BY_NAME: [RegExp, keyof Gates][] = [
  [
    /(?<![a-z])(lint\w*|format\w*|fmt|prettier|style|vet|types?|typing|type-?checks?|tsc|mypy|flake8|ruff|pep8)(?![a-z])/i,
    'static',
  ],
  [/e2e/, 'e2e'],
  [/(?<![a-z])(tests?|specs?|unit|cov|cover|coverage|ci)(?![a-z])/i, 'integration'],
  [/^check$/, 'static'],
];
/** Variables for the CI's own machine and logs are left out of a gate. */
const CI_ONLY =
  /COLOR|TOKEN|KEY|PASS|PATH|CACHE|HOME|VERSION|TOX|GEMFILE|^(CI|OS)$|^(GITHUB|UV|PG|DB|POSTGRES|MYSQL|REDIS|DATABASE)/;

export async function findCiChecks(files: ProjectFiles, job: CiJob): Promise<CiCheck[]> {
  const checks: CiCheck[] = [];
  const installs: Install[] = [];
  let rank = rankJob(job);
  for (const step of job.steps) {
    for (const { text, folder, isConditional } of listCommands(step)) {
      if (isConditional || /\s--(version|help)$/.test(text) || /^(\.\.|\/|~)|\$/.test(folder)) continue;
      if (ALTERS.test(text)) rank = RANK.variant;
      if (/^docker.compose .*\bup\b/.test(text)) rank = Math.max(rank, RANK.withServices);
      const command = adapt(text, step);
      if (INSTALLS.test(command) && !command.includes('$')) installs.push({ command, folder });
      const check = classify(command, await unwrap(files, command, folder));
      if (!check) continue;
      const isVariant =
        VARIANT.test(`${check.name} ${folder}`) ||
        /\s\.github\/|--target[ =]|\bGO(ARCH|OS)=|\s-Z/.test(withVariables(command, step));
      checks.push({
        ...check,
        command: withVariables(command, step),
        folder,
        objection: step.needsSecret || (job.hasSecret && check.stage !== 'static') ? NEEDS_SECRET : check.objection,
        rank: isVariant ? RANK.variant : rank,
        job,
        installs: [...installs],
      });
    }
  }
  return checks;
}

function rankJob({ file, name, hasServices }: CiJob): number {
  const title = `${file} ${name}`;
  const isUsual = /(?<![a-z])(lint|fmt|rustfmt|clippy|format)/i.test(name);
  if ((VARIANT.test(title) && !isUsual) || (RELEASING.test(title) && !/test|lint|check/i.test(name)))
    return RANK.variant;
  if (hasServices) return RANK.withServices;
  return /cover/i.test(title) ? RANK.coverage : RANK.usual;
}

/** gofmt exits 0 whatever it finds, so every project wraps it in some shell of its own. One line stands for them all. */
function listCommands({ script, folder }: CiStep): Command[] {
  const commands = splitScript(script, folder);
  const flags = /\bgofmt((?: +-\w+)+)/.exec(script)?.[1];
  if (!flags || flags.includes('w')) return commands;
  const text = `test -z "$(gofmt${flags.includes('s') ? ' -s' : ''} -l .)"`;
  return [{ text, folder, isConditional: false }, ...commands.filter((each) => !each.text.includes('gofmt'))];
}

/** Drops what ties a command to its CI: a shard, a toolchain's version, an earlier step's build or an unknown value. */
function adapt(text: string, { env }: CiStep): string {
  const command = withoutUnknowns(text)
    .replace(
      / (--shard[= ]\S+|--partition \S+|--scan|--no-build|--no-restore|--python[= ]\S+|--skip-pkg-install)(?=\s|$)/g,
      '',
    )
    .replace(/^cargo \+(stable|[\d.]+) /, 'cargo ')
    .replace(/ +(--)?$/, '')
    .replace(/ {2,}/g, ' ');
  const bare = bareCommand(command);
  // `install` would leave the candidate in the user's own Maven repository.
  if (/^mvnw? /.test(bare)) return command.replace(/ install(?=\s|$)/, ' verify');
  if (!/^tox\b/.test(bare)) return command;
  // Without `-e`, tox wants every Python that the project supports.
  const chosen = /(?<= )-e *["']?([\w.,-]+)["']?/.exec(command)?.[1] ?? env.TOXENV ?? 'py';
  const name = /^(py|\d|\$|$)(?!right|lint)/.test(chosen) ? 'py' : chosen;
  return command.replace(/ (-e *|-f +)\S+/, '').replace(/ -- .*$|$/, (rest) => ` -e ${name}${rest}`);
}

/** A word with a variable in it goes, with the option that it belongs to. A program or a script's name has to stay. */
function withoutUnknowns(text: string): string {
  const words = text.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  const isUnknown = (index: number): boolean =>
    /\$(?!\()/.test(words[index] ?? '') &&
    (index > 1 ? words[index - 1] !== 'run' : /^\w+=|^[+-]/.test(words[index] ?? ''));
  const takesUnknown = (word: string, index: number): boolean =>
    /^-[\w-]+$/.test(word) && isUnknown(index + 1) && !words[index + 1]?.startsWith('-');
  return words.filter((word, index) => !isUnknown(index) && !takesUnknown(word, index)).join(' ');
}

function withVariables(command: string, { env }: CiStep): string {
  const kept = Object.entries(env).filter(
    ([name, value]) => /^\w+$/.test(name) && !CI_ONLY.test(name) && /^[^$/]+$/.test(value),
  );
  return [
    ...kept.map(([name, value]) => `${name}=${/^[\w.,:=-]+$/.test(value) ? value : quote([value])}`),
    command,
  ].join(' ');
}

type Classified = Pick<CiCheck, 'stage' | 'name' | 'ecosystem' | 'covers' | 'inner' | 'needs' | 'objection'>;

function classify(command: string, wrapper: Wrapper | null): Classified | null {
  const inner = wrapper?.inner ?? [command];
  const tools = inner.flatMap((each) => findTool(each.replace(/^cargo \+\S+/, 'cargo')) ?? []);
  const stage = findStage(tools, wrapper);
  if (!stage) return /^(pre-commit|prek) run/.test(bareCommand(command)) ? PRE_COMMIT : null;

  const objections = inner.flatMap((each) => findObjection(each) ?? []);
  if (/\$(?!\()/.test(command)) objections.push('needs a value that only CI has');
  if (/\bcargo \+/.test(command)) objections.push('needs another toolchain');
  // A suite that formats on its way is still the suite. What a check rewrites is never part of a change.
  const objection = objections.find((reason) => stage === 'static' || reason !== 'rewrites files') ?? null;
  return {
    stage,
    name: wrapper?.name ?? tools[0]?.name ?? '',
    ecosystem: wrapper?.ecosystem ?? tools[0]?.ecosystem ?? null,
    covers: wrapper ? [...wrapper.calls, ...tools.map(({ name }) => name)] : [],
    inner,
    needs: [wrapper, ...tools].flatMap((each) => each?.needs ?? []),
    objection,
  };
}

/** The tools inside a wrapper say what it is, and its name only where they are unknown. */
function findStage(tools: Tool[], wrapper: Wrapper | null): keyof Gates | undefined {
  const byTool = (['e2e', 'integration', 'static'] as const).find((stage) =>
    tools.some((tool) => tool.stage === stage),
  );
  if (!wrapper) return byTool;
  const { name, ecosystem, inner } = wrapper;
  // A test script may lint with a known tool and then test with an unknown one.
  if (/^tests?(:(unit|ci))?$/.test(name) && byTool !== 'e2e') return 'integration';
  // Tests often load what the build makes.
  if (ecosystem === 'node' && /^(build|compile)$/.test(name)) return byTool ?? 'static';
  const byName = STAGE_BY_NAME.find(([pattern]) => pattern.test(name))?.[1];
  return byTool ?? (ecosystem !== null || inner.length === 0 || byName === 'static' ? byName : undefined);
}

const PRE_COMMIT: Classified = {
  stage: 'static',
  name: 'pre-commit',
  ecosystem: null,
  covers: [],
  inner: [],
  needs: [],
  objection: 'rewrites files',
};
