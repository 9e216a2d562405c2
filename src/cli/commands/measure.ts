import type { Command } from 'commander';
import { EXIT, UsageError, withoutResume } from '../../core/errors.ts';
import { featureNamed } from '../../core/ids.ts';
import { hiddenPins } from '../../core/machine/state.ts';
import { agentOf } from '../../core/team.ts';
import { count, duration, listed, oneLine, shortCommit } from '../../core/text.ts';
import { previewPrompt } from '../../daemon/preview.ts';
import { observe } from '../../daemon/rpc/observe.ts';
import { atEntry } from '../../experiments/file.ts';
import { type MeasureFile, MOST_RUNS, readMeasureFile, scoringHash } from '../../experiments/measure/file.ts';
import { commitReadableFiles, readCheckoutState, readOwnPrompt } from '../../experiments/measure/inputs.ts';
import { type Group, type Row, readRows, rowsPath, summarize } from '../../experiments/measure/results.ts';
import { makeCalls, rescore, type Series } from '../../experiments/measure/run.ts';

import { findProject, type Project } from '../../files/project.ts';
import { Repository } from '../../git/repository.ts';
import { appendRecord } from '../../journal/records.ts';
import { loadTeamInForce } from '../../team/in-force.ts';
import { define, repeated, wholeNumber } from '../define.ts';
import { agreeToSpend, runWithPool } from '../experiment.ts';
import { print, printJson, warn } from '../terminal/output.ts';
import { table } from '../terminal/table.ts';

interface Flags {
  runs?: number;
  model?: string[];
  rescore?: boolean;
  yes?: boolean;
  json?: boolean;
}

export function register(program: Command): void {
  define(program, 'measure <file>', 'Send a prompt many times, and measure how well each model follows it', [
    'ctxd measure article.yaml',
    'ctxd measure article.yaml --runs 5 --model sonnet --model haiku --yes',
    'ctxd measure article.yaml --rescore',
  ])
    .option('--runs <n>', `calls for each model, at most ${MOST_RUNS}`, wholeNumber)
    .option('--model <name>', "a model in place of the file's; may be repeated", repeated)
    .option('--rescore', 'call no model: score the kept outputs as the file says now')
    .option('-y, --yes', 'start without asking')
    .option('--json', 'print one JSON value')
    .action(measure);
}

async function measure(path: string, flags: Flags): Promise<void> {
  const project = findProject();
  const file = withFlags(readMeasureFile(path), flags);
  const store = rowsPath(project, path);
  if (!flags.rescore) await callModels(project, path, file, flags.yes);
  const rows = flags.rescore ? await rescore(readRows(store), file, project, warn) : readRows(store);
  const groups = summarize(rows).filter(({ model }) => !flags.model || file.models.includes(model));
  if (flags.rescore && groups.length === 0) {
    throw new UsageError(`No output of ${path} is kept for these models. Run it without --rescore first.`);
  }
  if (flags.json) return printJson({ groups, rows: store });
  for (const group of groups) print(`${groupText(group, scoringHash(file))}\n`);
  if (groups.length > 0) print(`Every call and its text: ${store}`);
}

function withFlags(file: MeasureFile, { runs = file.runs, model = file.models }: Flags): MeasureFile {
  if (runs < 1 || runs > MOST_RUNS) throw new UsageError(`--runs is ${runs}. Give a number from 1 to ${MOST_RUNS}.`);
  const models = [...new Set(model.map((name) => name.trim()))];
  if (models.includes('')) throw new UsageError('--model is empty. Give a name, as in --model sonnet.');
  return { ...file, runs, models };
}

async function callModels(project: Project, path: string, file: MeasureFile, yes: boolean | undefined): Promise<void> {
  const { runs } = file;
  const { call, models, stamp } = await prepare(project, path, file);
  const total = models.length * runs;
  const names = listed(models.map((model) => model ?? 'its default model'));
  warn(`${count(total, 'call')} through ${call.agent}: ${count(runs, 'run')} for each of ${names}.`);
  await agreeToSpend(`Make ${count(total, 'call')}?`, yes);

  let finished = 0;
  let answered = false;
  const onRow = (row: Row, problems: string[]): void => {
    appendRecord(rowsPath(project, path), row);
    answered ||= row.error === null;
    warn([`[${++finished}/${total}] ${callText(row)}`, ...problems].join('\n  '));
  };
  const infrastructureError = await runWithPool(project, (pool, signal) =>
    makeCalls(pool, { call, models, runs, stamp, scoring: file, shell: { root: project.root, signal }, onRow }),
  );
  if (infrastructureError !== null)
    warn(`${withoutResume(infrastructureError)}\n${finished} of ${count(total, 'call')} are kept.`);
  else if (!answered) warn('Every call failed. Check the agent with `ctxd doctor`.');
  if (infrastructureError !== null || !answered) process.exitCode = EXIT.failed;
}

/** The prompt is built once, so every call gets the same one. */
async function prepare(
  project: Project,
  path: string,
  file: MeasureFile,
): Promise<Pick<Series, 'call' | 'models' | 'stamp'>> {
  const { team } = await loadTeamInForce(project);
  const { state } = await observe(project);
  const { feature: id, timeoutSeconds } = file;
  const feature = id === undefined ? null : atEntry(path, 'feature', () => featureNamed(state, id));
  const agent = atEntry(path, 'agent', () => agentOf(team, file.agent ?? feature?.spec.agent ?? team.roles.worker));
  const repo = new Repository(project);
  try {
    const checkout = await readCheckoutState(repo, path);
    const prompt = feature
      ? (await previewPrompt(project, state, { ...feature, spec: { ...feature.spec, agent: agent.name } })).prompt
      : await readOwnPrompt(path, file, project.root);
    const pins = [...hiddenPins(state), ...(feature?.commit === null ? feature.spec.pins : [])];
    const commit = await commitReadableFiles(repo, checkout.commit, pins);
    return {
      call: { agent: agent.name, commit, prompt, featureId: feature?.spec.id ?? null, timeoutSeconds },
      models: file.models.length > 0 ? file.models : [agent.model],
      stamp: { promptHash: prompt.hash, ...checkout },
    };
  } finally {
    repo.close();
  }
}

function callText({ model, run, error, metrics, durationMs }: Row): string {
  const how = error === null ? `${metrics?.bodyChars ?? '?'} characters` : `failed: ${oneLine(error)}`;
  return `${oneLine(model)} #${run}: ${how}${durationMs === null ? '' : ` (${duration(durationMs)})`}`;
}

/** `scoringHash` is that of the file as it is now. */
function groupText(group: Group, scoringHash: string): string {
  const { model, agent, stamp, n, failed, metrics } = group;
  const commit = `${shortCommit(stamp.commit)}${stamp.dirty ? ' (dirty)' : ''}`;
  const calls = `${count(n, 'text')}${failed > 0 ? `, ${count(failed, 'failed call')}` : ''}`;
  const cells = Object.entries(metrics).map(([name, spread]) => [
    name,
    ...[spread.median, spread.p90, spread.mean].map((value) => (value === null ? '-' : `${Number(value.toFixed(2))}`)),
    String(spread.n),
  ]);
  return [
    `${oneLine(model)} through ${oneLine(agent)}, prompt ${stamp.promptHash}, commit ${commit}: ${calls}`,
    group.scoringHash !== scoringHash && '  Scored with earlier settings. --rescore applies the present ones.',
    cells.length > 0 && table([['', 'median', 'p90', 'mean', 'n'], ...cells], '  '),
  ]
    .filter(Boolean)
    .join('\n');
}
