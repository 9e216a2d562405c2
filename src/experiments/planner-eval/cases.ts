import * as z from 'zod';
import { CardFields } from '../../context/skills.ts';
import { UsageError } from '../../core/errors.ts';
import { SkillPlan, type SkillQuestion } from '../../core/schema/skill.ts';
import { oneLine } from '../../core/text.ts';
import { checked, parseJson, readJsonFile } from '../../files/data.ts';
import { digestOf } from '../../files/hash.ts';
import { readUserFile } from '../../files/read.ts';
import { oneOrMany, Word } from '../../files/yaml.ts';
import { nearMisses } from '../../team/near-miss.ts';

export interface EvalCase {
  name: string;
  question: SkillQuestion;
  expectedOrder: string[];
  /** The plan is as the file has it, which may be in any shape. It is null if the case brings none. */
  plan: unknown;
}

const Context = z.object({
  phase: z.string().default('midstream'),
  changedFiles: oneOrMany(z.string()),
  availableContexts: oneOrMany(z.string()),
});

const Case = z.object({
  name: z.string().nullish(),
  context: Context.prefault({}),
  skills: z.array(CardFields),
  expectedOrder: z.array(Word),
  llmPlan: z.unknown().optional(),
  plan: z.unknown().optional(),
});

export function readCases(path: string): { cases: EvalCase[]; warnings: string[] } {
  const value = parseJson(readUserFile(path), path);
  const refuse = (problem: string): UsageError =>
    new UsageError(`${path}: ${problem}. Fix it and run the command again.`);
  if (!Array.isArray(value) || value.length === 0) throw refuse('expected a list with at least one case');

  const cases = value.map((entry, index): EvalCase => {
    const label = `case ${index + 1}${typeof entry?.name === 'string' ? ` ("${oneLine(entry.name, 60)}")` : ''}`;
    const { name, context, skills, expectedOrder, llmPlan, plan } = checked(Case, entry, `${path}, ${label},`);
    const twice = findRepeated(skills.map(({ id }) => id)) ?? findRepeated(expectedOrder);
    if (twice !== undefined) throw refuse(`${label} has the id "${twice}" twice in one list`);
    return {
      name: name?.trim() || `case ${index + 1}`,
      question: { occasion: context, skills },
      expectedOrder,
      plan: llmPlan ?? plan ?? null,
    };
  });
  // Recordings and snapshots find a case by its name.
  const twice = findRepeated(cases.map(({ name }) => name));
  if (twice !== undefined) throw refuse(`two cases are named "${twice}"`);
  return { cases, warnings: nearMisses(z.array(Case), value).map((warning) => `${path}: ${warning}`) };
}

function findRepeated(names: string[]): string | undefined {
  const seen = new Set<string>();
  for (const name of names) {
    if (seen.has(name)) return name;
    seen.add(name);
  }
  return undefined;
}

const DIGEST_DIGITS = 16;

/** `question` is a digest of what the Planner was shown, so that an answer is never scored on a case that has changed. */
const Recording = z.object({ answers: z.array(SkillPlan.extend({ name: z.string(), question: z.string() })) });
type Recording = z.infer<typeof Recording>;

/** Returns the recorded answers that still fit their case, by its name. */
export function readRecording(path: string, cases: EvalCase[]): Map<string, SkillPlan> {
  const { answers } = readJsonFile(path, Recording);
  const digests = new Map(cases.map((each) => [each.name, questionDigest(each)]));
  const fitting = answers.filter(({ name, question }) => digests.get(name) === question);
  return new Map(fitting.map(({ name, ids, error }) => [name, { ids, error }]));
}

export function buildRecording(cases: EvalCase[], answers: ReadonlyMap<string, SkillPlan>): Recording {
  return {
    answers: cases.flatMap((each) => {
      const answer = answers.get(each.name);
      return answer ? { name: each.name, question: questionDigest(each), ...answer } : [];
    }),
  };
}

function questionDigest({ question }: EvalCase): string {
  return digestOf(question, DIGEST_DIGITS);
}
