import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Command } from 'commander';
import { CtxdError, EXIT, UsageError } from '../../core/errors.ts';
import type { SkillPlan } from '../../core/schema/skill.ts';
import { count, listed, oneLine } from '../../core/text.ts';
import { buildRecording, type EvalCase, readCases, readRecording } from '../../experiments/planner-eval/cases.ts';
import {
  type CaseResult,
  type Comparison,
  compare,
  type Evaluation,
  evaluate,
  METRICS,
  readSnapshot,
  type Scores,
  type Shift,
} from '../../experiments/planner-eval/evaluate.ts';
import { packageFile } from '../../files/package.ts';
import { findProject } from '../../files/project.ts';
import { replaceFile } from '../../files/write.ts';
import { define } from '../define.ts';
import { print, printJson, printWarnings } from '../terminal/output.ts';
import { table } from '../terminal/table.ts';

interface Flags {
  live?: boolean;
  record?: string;
  replay?: string;
  save?: string;
  compare?: string;
  json?: boolean;
}

export function register(program: Command): void {
  const subjects = define(program, 'eval', 'Score a role against cases with known answers', ['ctxd eval planner']);
  define(subjects, 'planner [file]', "Score the Planner's ordering of review skills", [
    'ctxd eval planner',
    'ctxd eval planner cases.json --live --record answers.json --save baseline.json',
    'ctxd eval planner cases.json --replay answers.json --compare baseline.json',
  ])
    .option('--live', 'ask the Planner instead of using the plans in the file: one model call a case')
    .option('--record <file>', "keep the Planner's answers in this file")
    .option('--replay <file>', 'use recorded answers; with --live, ask only for those that it lacks')
    .option('--save <file>', 'save the scores as a snapshot')
    .option('--compare <file>', 'compare with a snapshot, and exit 3 if a case got worse')
    .option('--json', 'print one JSON value')
    .action(evalPlanner);
}

async function evalPlanner(file: string | undefined, flags: Flags): Promise<void> {
  const path = file ?? packageFile('tests', 'fixtures', 'planner-eval-cases.json');
  // Whatever can be refused is refused before a model is paid.
  assertOutputs(path, flags);
  const { cases, warnings } = readCases(path);
  printWarnings(warnings);
  const snapshot = flags.compare === undefined ? null : readSnapshot(flags.compare, cases);

  const evaluation = evaluate(cases, await collectAnswers(cases, flags));
  const comparison = snapshot && compare(snapshot, evaluation.cases);
  if (flags.json) printJson({ ...evaluation, comparison });
  else print([evaluationText(evaluation), ...(comparison ? [comparisonText(comparison)] : [])].join('\n\n'));
  if (comparison && comparison.worse.length > 0) process.exitCode = EXIT.no;
  if (flags.save !== undefined) writeJson(flags.save, evaluation);
}

async function collectAnswers(cases: EvalCase[], { live, record, replay }: Flags): Promise<Map<string, SkillPlan>> {
  const answers = replay === undefined ? new Map<string, SkillPlan>() : readRecording(replay, cases);
  const open = cases.filter(({ name }) => !answers.has(name));
  if (!live) {
    if (replay === undefined || open.length === 0) return answers;
    const names = listed(open.map(({ name }) => `"${name}"`));
    throw new UsageError(
      `${replay} has no answer for ${names}, or the case has changed since. Add --live to ask for it.`,
    );
  }

  const stopped = open.length > 0 ? await askPlanner(open, answers) : null;
  if (record !== undefined) writeJson(record, buildRecording(cases, answers));
  if (stopped === null) return answers;
  const next =
    record === undefined ? 'With --record, answers are kept.' : `Add --replay ${record} to go on from there.`;
  throw new CtxdError(`The Planner answered ${answers.size} of ${count(cases.length, 'case')}. ${stopped} ${next}`);
}

/** Adds its answers, and returns why it stopped early, if it did. */
async function askPlanner(cases: EvalCase[], answers: Map<string, SkillPlan>): Promise<string | null> {
  const { awaitOneOff, expectOutcome } = await import('../one-off.ts');
  const questions = cases.map(({ question }) => question);
  const entries = await awaitOneOff(findProject(), { task: 'order-skills', questions });
  const { plans, stopped } = expectOutcome(entries, 'ordered');
  for (const [index, { name }] of cases.entries()) if (plans[index]) answers.set(name, plans[index]);
  return stopped;
}

function assertOutputs(casesPath: string, { live, record, replay, save, compare }: Flags): void {
  if (record !== undefined && !live) throw new UsageError("--record keeps the Planner's answers, so it needs --live.");
  assertWritable('--record', record, [casesPath, save, compare]);
  assertWritable('--save', save, [casesPath, replay]);
}

function assertWritable(flag: string, path: string | undefined, inputs: (string | undefined)[]): void {
  if (path === undefined) return;
  if (inputs.some((input) => input !== undefined && resolve(input) === resolve(path))) {
    throw new UsageError(`${flag} would overwrite ${path}, which holds something else. Give it another file.`);
  }
  if (existsSync(path) && statSync(path).isDirectory()) {
    throw new UsageError(`${flag} needs a file, and ${path} is a folder. Give it a file's name.`);
  }
  try {
    accessSync(dirname(path), constants.W_OK);
  } catch {
    throw new UsageError(`${flag} cannot write in the folder ${dirname(path)}. Create it, or give another path.`);
  }
}

function writeJson(path: string, value: object): void {
  replaceFile(path, `${JSON.stringify(value, null, 2)}\n`);
}

function evaluationText({ summary, cases }: Evaluation): string {
  const scores = (row: Scores): string[] => METRICS.map((metric) => row[metric].toFixed(3));
  const rows = [
    ['case', ...METRICS],
    ...cases.map((each) => [oneLine(each.name, 50), ...scores(each)]),
    [`mean of ${count(summary.cases, 'case')}`, ...scores(summary)],
  ];
  const differing = cases.filter(({ exactMatch, planError }) => exactMatch === 0 || planError !== null);
  return [table(rows), ...differing.map(differenceText), ...cautions(cases)].join('\n\n');
}

function comparisonText({ worse, better, added, removed }: Comparison): string {
  const row = (label: string, { name, metric, before, after }: Shift): string[] => [
    label,
    oneLine(name, 50),
    metric,
    `${before.toFixed(3)} to ${after.toFixed(3)}`,
  ];
  const casesWorse = new Set(worse.map(({ name }) => name)).size;
  return [
    casesWorse > 0
      ? `${count(casesWorse, 'case')} got worse since the snapshot.`
      : 'No case got worse since the snapshot.',
    table([...worse.map((shift) => row('worse', shift)), ...better.map((shift) => row('better', shift))], '  '),
    added.length > 0 && `Not in the snapshot: ${listed(added)}.`,
    removed.length > 0 && `Only in the snapshot: ${listed(removed)}.`,
  ]
    .filter(Boolean)
    .join('\n');
}

function differenceText({ name, expectedOrder, plannedIds, appendedIds, planError }: CaseResult): string {
  const own = plannedIds.slice(0, plannedIds.length - appendedIds.length);
  const appended = appendedIds.length > 0 ? `, then appended: ${appendedIds.join(', ')}` : '';
  const rows = [
    ['expected', expectedOrder.join(', ') || 'nothing'],
    ['planned', `${own.join(', ') || 'nothing'}${appended}`],
    ...(planError === null ? [] : [['unusable', planError]]),
  ];
  return `${oneLine(name)}\n${table(rows, '  ')}`;
}

/** A score can look good in two ways with no good plan behind it. */
function cautions(cases: CaseResult[]): string[] {
  const flattered = cases.filter(({ coverage, planCoverage }) => coverage > planCoverage).map(({ name }) => name);
  const selfScored = cases.filter((each) => each.selfScored).map(({ name }) => name);
  const appending =
    'coverage counts the skills that ctxd appends, so even an empty plan gets 1. planCoverage is measured before that.';
  return [
    flattered.length > 0 ? `${appending}\nThey differ for: ${listed(flattered)}.` : appending,
    selfScored.length > 0 &&
      `With no plan, a case scores the expected order against itself, which says nothing about the Planner: ${listed(selfScored)}.\nGive it a "plan", or use --live.`,
  ].filter((caution) => caution !== false);
}
