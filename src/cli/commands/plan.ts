import type { Command } from 'commander';
import { UsageError } from '../../core/errors.ts';
import type { Plan, Suggestion } from '../../core/schema/feature.ts';
import { count, oneLine } from '../../core/text.ts';
import { findProject } from '../../files/project.ts';
import { readUserInput } from '../../files/read.ts';
import { define } from '../define.ts';
import { awaitOneOff, expectOutcome } from '../one-off.ts';
import { submitCommand } from '../submit.ts';
import { ask, confirm } from '../terminal/input.ts';
import { indented, print, printJson } from '../terminal/output.ts';
import { suggestionText } from '../text/detail.ts';

interface Flags {
  file?: string;
  yes?: boolean;
  json?: boolean;
}

export function register(program: Command): void {
  define(program, 'plan [requirement]', 'Have the Planner split a requirement into features', [
    'ctxd plan "users can reset their password by email"',
    'ctxd plan --file docs/spec.md --yes',
  ])
    .option('--file <path>', 'read the requirement from a file, or from stdin with -')
    .option('-y, --yes', "queue the features without asking, on the Planner's assumptions")
    .option('--json', 'print one JSON value')
    .action(plan);
}

async function plan(text: string | undefined, { file, yes, json }: Flags): Promise<void> {
  const entries = await awaitOneOff(findProject(), {
    task: 'decompose',
    requirement: await readRequirement(text, file),
  });
  expectOutcome(entries, 'decomposed');
  const suggestions: Suggestion[] = entries.flatMap((entry) =>
    entry.type === 'suggestion_added' ? entry.suggestion : [],
  );
  const ids = suggestions.map(({ id }) => id);
  if (!json) print(`${suggestions.map(suggestionText).join('\n\n')}\n`);
  const made = entries.findLast((entry) => entry.type === 'plan_saved')?.plan;
  if (made && !json) await settleQuestions(made, !yes);

  const accepted = yes || (!json && (await confirm(`Queue ${count(ids.length, 'feature')}?`)));
  const added = accepted ? await submitCommand({ op: 'approve', ids }) : [];
  if (json)
    printJson({
      suggestions: suggestions.map(({ id, draft }) => ({ ...draft, id })),
      added,
      brief: made?.brief,
      questions: made?.questions,
    });
  else if (accepted) print(`Queued ${added.map((id, index) => `${id} (${ids[index]})`).join(', ')}.`);
  else print(`Kept as suggestions. Queue them with \`ctxd approve ${ids.join(' ')}\`.`);
}

/** The answers are saved even if the plan is not queued now. */
async function settleQuestions({ id, brief, questions }: Plan, mayAsk: boolean): Promise<void> {
  if (brief) print(`Brief\n${indented(brief)}\n`);
  const answers: string[] = [];
  for (const [index, { question, assumption }] of questions.entries()) {
    print(`Question ${index + 1}: ${oneLine(question, 1000)}\n  Assumed: ${oneLine(assumption, 1000)}`);
    answers.push(mayAsk ? await ask('  Your answer, or Enter to keep that: ') : '');
  }
  if (answers.some(Boolean)) await submitCommand({ op: 'answer', id, answers });
}

async function readRequirement(text: string | undefined, file: string | undefined): Promise<string> {
  if (text !== undefined && file === undefined) return text === '-' ? readUserInput(text) : text;
  if (file !== undefined && text === undefined) return readUserInput(file);
  throw new UsageError('Give the requirement either as text or with --file, as in `ctxd plan "users can log in"`.');
}
