import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Command } from 'commander';
import { CtxdError, EXIT, UsageError } from '../../core/errors.ts';
import type { SkillPlan } from '../../core/schema/skill.ts';
import { count, listed } from '../../core/text.ts';
import { buildRecording, type EvalCase, readCases, readRecording } from '../../experiments/planner-eval/cases.ts';
import { compare, evaluate, readSnapshot } from '../../experiments/planner-eval/evaluate.ts';
import { packageFile } from '../../files/package.ts';
import { findProject } from '../../files/project.ts';
import { replaceFile } from '../../files/write.ts';
import { define } from '../define.ts';
import { print, printJson, printWarnings } from '../terminal/output.ts';
import { comparisonText, evaluationText } from '../text/evaluation.ts';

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
