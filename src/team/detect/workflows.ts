import { posix } from 'node:path';
import * as z from 'zod';
import { messageOf } from '../../core/errors.ts';
import { parseYaml } from '../../files/yaml.ts';
import type { ProjectFiles } from './files.ts';

/** Only jobs that run on Linux for an ordinary change count, each with one entry of its matrix filled in. */
export interface CiJob {
  file: string;
  /** The name holds the job's key and its title. */
  name: string;
  hasServices: boolean;
  /** Every step gets a secret. */
  hasSecret: boolean;
  steps: CiStep[];
}

export interface CiStep {
  /** What could not be filled in reads `$UNKNOWN`. */
  script: string;
  folder: string;
  env: Record<string, string>;
  needsSecret: boolean;
}

const Text = z.union([z.string(), z.number(), z.boolean()]).transform(String).catch('');
const Texts = z.record(z.string(), Text).catch({});
const Table = z.record(z.string(), z.unknown()).catch({});
const Defaults = z.object({ run: Texts }).catch({ run: {} });
const shared = { if: Text, uses: Text, with: Texts, env: Texts, 'continue-on-error': Text };
const Step = z.object({ ...shared, run: Text, shell: Text, 'working-directory': Text });
const Steps = z.array(Step).catch([]);
const Job = z.object({
  ...shared,
  name: Text,
  'runs-on': z.unknown().optional(),
  services: Table,
  defaults: Defaults,
  strategy: z.object({ matrix: Table }).catch({ matrix: {} }),
  steps: Steps,
});
const Workflow = z.object({
  on: z.unknown().optional(),
  env: Texts,
  defaults: Defaults,
  jobs: z.record(z.string(), Job).catch({}),
});
const Action = z.object({ inputs: Table, runs: z.object({ steps: Steps }) });
type Step = z.infer<typeof Step>;
type Values = Record<string, unknown>;

const FOLDER = '.github/workflows';
const MATRIX_ENTRIES = 16;
const NOT_LINUX = /windows|macos|darwin/i;
/** A step or job under such a condition does not run for an ordinary change on Linux. */
const UNUSUAL =
  /^false$|^(\$\{\{ *)?(failure|cancelled)\(\)|(?<!!)(startsWith|contains)\([^)]*(refs\/tags|windows|macos|labels)|== *'(windows|macos|schedule|workflow_dispatch|release|tag')/i;
/** Secrets that only upload a report or reach a cache do not count, since the checks pass without them. */
const SECRET = /secrets\.(?!\w*(GITHUB_TOKEN|CODECOV|COVERALLS|CC_TEST|SONAR|TURBO|NX_|DEVELOCITY|GRADLE_|CACHE))/i;

/** Some actions stand for a command. */
const ACTIONS: [pattern: RegExp, command: (inputs: Record<string, string>) => string][] = [
  [/^golangci\/golangci-lint-action/, ({ args = '' }) => `golangci-lint run ${args}`],
  [/^dominikh\/staticcheck-action/, () => 'staticcheck ./...'],
  [/^actions-rs(-plus)?\/cargo/, ({ command, args = '' }) => `cargo ${command} ${args}`],
  [/^actions-rs(-plus)?\/clippy/, ({ args = '' }) => `cargo clippy ${args}`],
  [/^actions-rust-lang\/rustfmt/, () => 'cargo fmt --all --check'],
  [/\/ruff-action/, ({ args = 'check', src = '.' }) => `ruff ${args} ${src}`],
  [/^psf\/black/, ({ options = '--check', src = '.' }) => `black ${options} ${src}`],
  [/^pre-commit\/action|\/prek-action/, () => 'pre-commit run --all-files'],
  [/\/gradle-(build|command)-action/, (inputs) => (inputs.arguments ? `./gradlew ${inputs.arguments}` : '')],
  [/\/retry@|xvfb/, ({ command, run }) => command ?? run ?? ''],
];

/** Reads the jobs of the GitHub workflows that a push or a pull request starts. */
export async function readCiJobs(files: ProjectFiles): Promise<{ jobs: CiJob[]; problems: string[] }> {
  const jobs: CiJob[] = [];
  const problems: string[] = [];
  const read = async (path: string): Promise<unknown> => {
    try {
      return parseYaml(await files.read(path), path);
    } catch (error) {
      problems.push(messageOf(error));
      return null;
    }
  };

  const readSteps = async (steps: Step[], values: Values, folder: string, depth: number): Promise<CiStep[]> => {
    const found: CiStep[] = [];
    for (const step of steps) {
      if (isSkipped(step, values) || /pwsh|powershell|cmd|python/.test(step.shell)) continue;
      const env = fillAll(step.env, values);
      const own = { ...values, env: { ...Table.parse(values.env), ...env } };
      const inputs = fillAll(step.with, own);
      if (step.uses.startsWith('./') && depth < 2) {
        const [name = 'action.yml'] = await files.list(posix.join(step.uses, '.'), /^action\.ya?ml$/);
        const action = Action.safeParse(await read(posix.join(step.uses, name))).data;
        const given = { ...own, inputs: { ...listDefaults(action?.inputs), ...inputs } };
        found.push(...(await readSteps(action?.runs.steps ?? [], given, '.', depth + 1)));
        continue;
      }
      const standsFor = ACTIONS.find(([pattern]) => pattern.test(step.uses))?.[1](inputs).replace(/\s+/g, ' ');
      const place = fill(step['working-directory'], own) || inputs['working-directory'] || (step.run ? folder : '.');
      const needsSecret = SECRET.test(JSON.stringify([step.run, step.env]));
      found.push({ script: standsFor ?? fill(step.run, own), folder: posix.join(place, '.'), env, needsSecret });
    }
    return found;
  };

  const readWorkflow = async (path: string, given: Values | null): Promise<void> => {
    const workflow = Workflow.safeParse(await read(path)).data;
    if (!workflow || (!given && !runsOnChanges(workflow.on))) return;
    const inputs = { ...listDefaults(Table.parse(Table.parse(workflow.on).workflow_call).inputs), ...given };
    for (const [key, job] of Object.entries(workflow.jobs)) {
      const checkouts = job.steps.filter(({ uses }) => uses.startsWith('actions/checkout'));
      // A job that checks this project out into a folder, or only another one, tests it as a part of something else.
      const isElsewhere = (step: Step): boolean =>
        Boolean(step.with.path) || /^[\w.-]+\/|matrix\./.test(step.with.repository ?? '');
      if (checkouts.length > 0 && checkouts.every(isElsewhere)) continue;
      for (const matrix of expandMatrix(
        job.strategy.matrix,
        JSON.stringify([job.steps, job.defaults, job.with, job.env]),
      )) {
        const known = { matrix, inputs, github: { workspace: '.' } };
        const values = { ...known, env: fillAll({ ...workflow.env, ...job.env }, known) };
        const system = fill(JSON.stringify(job['runs-on'] ?? ''), values);
        if (isSkipped(job, values) || NOT_LINUX.test(system)) continue;
        if (job.uses.startsWith('./') && !given)
          await readWorkflow(posix.normalize(job.uses), fillAll(job.with, values));
        const folder = fill(
          job.defaults.run['working-directory'] ?? workflow.defaults.run['working-directory'] ?? '.',
          values,
        );
        const steps = await readSteps(job.steps, values, folder, 0);
        const hasSecret = SECRET.test(JSON.stringify(job.env));
        const hasServices = Object.keys(job.services).length > 0;
        jobs.push({
          file: posix.basename(path),
          name: `${key} ${job.name.replace(/\$\{\{.*?\}\}/g, '')}`,
          hasServices,
          hasSecret,
          steps,
        });
      }
    }
  };

  for (const name of await files.list(FOLDER, /\.ya?ml$/)) await readWorkflow(`${FOLDER}/${name}`, null);
  return { jobs, problems: [...new Set(problems)] };
}

function runsOnChanges(on: unknown): boolean {
  const names = typeof on === 'string' || Array.isArray(on) ? [on].flat() : Object.keys(Table.parse(on));
  const push = Table.parse(Table.parse(on).push);
  const isForTags = 'tags' in push && !('branches' in push);
  return names.includes('pull_request') || names.includes('merge_group') || (names.includes('push') && !isForTags);
}

function isSkipped(part: Pick<Step, 'if' | 'continue-on-error'>, values: Values): boolean {
  return (
    fill(part['continue-on-error'], values) === 'true' || part.if.split('||').every((each) => UNUSUAL.test(each.trim()))
  );
}

function listDefaults(inputs: unknown): Values {
  return Object.fromEntries(
    Object.entries(Table.parse(inputs)).map(([name, each]) => [name, Table.parse(each).default ?? '']),
  );
}

/** Lists a matrix's entries for Linux. A key that the job's text does not use gets only its first value. */
function expandMatrix({ include, exclude: _exclude, ...axes }: Values, text: string): Values[] {
  const isLinux = (value: unknown): boolean => !NOT_LINUX.test(JSON.stringify(value));
  let entries: Values[] = [{}];
  for (const [key, axis] of Object.entries(axes)) {
    if (!Array.isArray(axis)) continue;
    const usable = axis.some(isLinux) ? axis.filter(isLinux) : axis;
    const chosen = text.includes(`matrix.${key}`) ? usable : usable.slice(0, 1);
    entries = entries.flatMap((entry) => chosen.map((value) => ({ ...entry, [key]: value }))).slice(0, MATRIX_ENTRIES);
  }
  const included = z.array(Table).catch([]).parse(include).slice(0, MATRIX_ENTRIES);
  if (Object.keys(axes).length === 0) return included.length > 0 ? included : entries;
  const extendsEntry = (extra: Values, entry: Values): boolean =>
    Object.keys(axes).every((key) => !(key in extra) || extra[key] === entry[key]);
  return entries.map((entry) => Object.assign({}, ...included.filter((extra) => extendsEntry(extra, entry)), entry));
}

function fillAll(texts: Record<string, string>, values: Values): Record<string, string> {
  return Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, fill(text, values)]));
}

/** Fills in `${{ }}` and the workflow's variables. A key that the matrix lacks is empty, as on GitHub. */
function fill(text: string, values: Values): string {
  const lookUp = (term: string): string | undefined => {
    if (/^'[^']*'$/.test(term)) return term.slice(1, -1);
    if (!/^[\w.-]+$/.test(term)) return undefined;
    const value = term.split('.').reduce<unknown>((outer, key) => Table.parse(outer)[key], values);
    return value === undefined && !term.startsWith('matrix.') ? undefined : Text.parse(value);
  };
  return text
    .replace(/\$\{\{(.*?)\}\}/gs, (_all, expression: string) => {
      const choices = expression.split('||').map((term) => lookUp(term.trim()));
      return choices.find(Boolean) ?? choices.at(-1) ?? '$UNKNOWN';
    })
    .replace(/\$(?:\{(\w+)\}|(\w+))/g, (all, braced?: string, bare?: string) => lookUp(`env.${braced ?? bare}`) ?? all);
}
