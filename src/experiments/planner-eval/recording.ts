import * as z from 'zod';
import { SkillPlan } from '../../core/schema/skill.ts';
import { readJsonFile } from '../../files/data.ts';
import { digestOf } from '../../files/hash.ts';
import type { EvalCase } from './cases.ts';

const DIGEST_DIGITS = 16;

/** `question` is a digest of what the Planner was shown, so that an answer is never scored on a case that has changed. */
const Recording = z.object({ answers: z.array(SkillPlan.extend({ name: z.string(), question: z.string() })) });
type Recording = z.infer<typeof Recording>;

/** The recorded answers that still fit their case, by its name. */
export function readRecording(path: string, cases: EvalCase[]): Map<string, SkillPlan> {
  const { answers } = readJsonFile(path, Recording);
  const digests = new Map(cases.map((each) => [each.name, questionDigest(each)]));
  const fitting = answers.filter(({ name, question }) => digests.get(name) === question);
  return new Map(fitting.map(({ name, ids, error }) => [name, { ids, error }]));
}

export function recordingOf(cases: EvalCase[], answers: ReadonlyMap<string, SkillPlan>): Recording {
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
