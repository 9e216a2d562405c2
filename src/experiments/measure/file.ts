import * as z from 'zod';
import { messageOf, UsageError } from '../../core/errors.ts';
import { oneOrMany, Word } from '../../files/yaml.ts';
import { choice } from '../../team/schema.ts';
import { hashOf, readExperimentFile, strictMapping } from '../file.ts';

export const MOST_RUNS = 50;
const LONGEST_SECONDS = 420;

export const BUILT_IN = [
  'bodyChars',
  'lengthRatio',
  'headings',
  'questionHeadingRatio',
  'faqBlocks',
  'keywordExact',
  'keywordLoose',
  'wrapped',
  'wrapperChars',
] as const;

const PROMPT_KEYS = ['prompt', 'promptFile', 'promptCommand', 'feature'] as const;

/** Only whole titles count, after any emoji or number: "A checklist for buyers" is part of an article. */
const DEFAULT_WRAPPER = {
  headings: ['^\\P{L}*(완성본|최종본|final (version|draft|text|article))\\P{L}*$'],
  sections: ['^\\P{L}*(체크리스트|메타\\s?데이터|checklist|meta\\s?data)\\P{L}*$'],
  lines: [],
};

/** Unicode mode refuses needless escapes such as `\:`, which people write, so it is on only where it matters. */
const NEEDS_UNICODE = /\\[pPu]\{|[\u{10000}-\u{10FFFF}]/u;

function regex(flags: string): z.ZodType<RegExp> {
  return z
    .string()
    .min(1)
    .transform((source, context) => {
      try {
        return new RegExp(source.normalize('NFC'), NEEDS_UNICODE.test(source) ? `${flags}u` : flags);
      } catch (error) {
        context.issues.push({ code: 'custom', message: messageOf(error), input: source });
        return z.NEVER;
      }
    });
}

const titlePatterns = oneOrMany(regex('i'));

const OwnMeasure = strictMapping({
  regex: regex('gm').optional(),
  command: Word.optional(),
  in: choice(['body', 'wrapper', 'all']).default('body'),
}).refine((measure) => !measure.regex !== !measure.command, 'expected either regex or command');
export type OwnMeasure = z.infer<typeof OwnMeasure>;

export const MeasureFile = strictMapping({
  prompt: z.string().optional(),
  promptFile: Word.optional(),
  promptCommand: Word.optional(),
  feature: Word.optional(),
  agent: Word.optional(),
  models: oneOrMany(Word),
  runs: z.int().min(1).max(MOST_RUNS).default(10),
  timeoutSeconds: z.number().positive().max(LONGEST_SECONDS).default(LONGEST_SECONDS),
  targetChars: z.number().positive().nullable().default(null),
  keywords: oneOrMany(Word.transform((keyword) => keyword.normalize('NFC').replace(/\s/g, ' '))),
  wrapper: strictMapping({ headings: titlePatterns, sections: titlePatterns, lines: titlePatterns }).prefault(
    DEFAULT_WRAPPER,
  ),
  measures: z
    .record(z.string(), OwnMeasure)
    .refine((measures) => !BUILT_IN.some((name) => name in measures), `these names are taken: ${BUILT_IN.join(', ')}`)
    .default({}),
});
export type MeasureFile = z.infer<typeof MeasureFile>;

/** Given an output, only these settings decide the numbers. */
export type Scoring = Pick<MeasureFile, 'targetChars' | 'keywords' | 'wrapper' | 'measures'>;

export function readMeasureFile(path: string): MeasureFile {
  const file = readExperimentFile(path, MeasureFile);
  const given = PROMPT_KEYS.filter((key) => file[key] !== undefined);
  if (given.length === 1) return file;
  const found = given.length === 0 ? 'none' : given.join(' and ');
  throw new UsageError(`${path} needs one of ${PROMPT_KEYS.join(', ')}, and has ${found}. Keep exactly one.`);
}

export function scoringHash({ targetChars, keywords, wrapper, measures }: Scoring): string {
  const patterns = Object.values(wrapper).map((each) => each.map(String));
  const own = Object.entries(measures).map(([name, each]) => [name, String(each.regex ?? each.command), each.in]);
  return hashOf([targetChars, keywords, patterns, own]);
}
