import { realpathSync } from 'node:fs';
import { relative } from 'node:path';
import * as z from 'zod';
import { messageOf, UsageError } from '../../core/errors.ts';
import { LIMITS } from '../../core/limits.ts';
import type { Prompt } from '../../core/schema/agent.ts';
import type { Pin } from '../../core/schema/feature.ts';
import { oneLine } from '../../core/text.ts';
import { oneOrMany, Word } from '../../files/yaml.ts';
import { uncommittedFiles } from '../../git/reads.ts';
import type { Repository } from '../../git/repository.ts';
import { collect } from '../../process/supervise.ts';
import { choice } from '../../team/schema.ts';
import { forAgents } from '../../verify/pins/apply.ts';
import { badEntry, hashOf, keys, readExperimentFile, readNamedFile } from '../file.ts';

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

const OwnMeasure = keys({
  regex: regex('gm').optional(),
  command: Word.optional(),
  in: choice(['body', 'wrapper', 'all']).default('body'),
}).refine((measure) => !measure.regex !== !measure.command, 'expected either regex or command');
export type OwnMeasure = z.infer<typeof OwnMeasure>;

const MeasureFile = keys({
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
  wrapper: keys({ headings: titlePatterns, sections: titlePatterns, lines: titlePatterns }).prefault(DEFAULT_WRAPPER),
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

/** ctxd cannot tell the template of a user's own prompt from its values, so the hash is of all of it. */
export async function readOwnPrompt(path: string, file: MeasureFile, root: string): Promise<Prompt> {
  const [entry, text] = await readPromptText(path, file, root);
  if (text.trim() === '') throw badEntry(path, entry, 'The prompt is empty. Fix it and run the command again.');
  return { text, hash: hashOf(text) };
}

/** The experiment's own file does not make the checkout dirty, since the hashes cover it. */
export async function readCheckoutState(repo: Repository, path: string): Promise<{ commit: string; dirty: boolean }> {
  const commit = await repo.head();
  const uncommitted = await uncommittedFiles(repo.project.root);
  const own = relative(repo.project.root, realpathSync(path));
  return { commit, dirty: uncommitted.some((file) => file.path !== own) };
}

/** Returns the commit as an agent may read it: with the visible pins, and without the hidden ones. */
export async function commitReadableFiles(repo: Repository, commit: string, pins: readonly Pin[]): Promise<string> {
  const tree = await repo.objects.treeOf(commit);
  const shown = await forAgents(repo, tree, pins);
  return shown === tree ? commit : repo.commit(repo.objects, shown, [commit], 'The files that the agent may read');
}

async function readPromptText(path: string, file: MeasureFile, root: string): Promise<[entry: string, text: string]> {
  const { prompt = '', promptFile, promptCommand } = file;
  if (promptFile !== undefined) return ['promptFile', readNamedFile(promptFile, { path, entry: 'promptFile', root })];
  if (promptCommand === undefined) return ['prompt', prompt];
  const { stdout, failure } = await runUserCommand(promptCommand, { root });
  if (failure !== null) throw badEntry(path, 'promptCommand', `${failure}\nIt runs in ${root}. Fix it and try again.`);
  return ['promptCommand', stdout];
}

export interface UserShell {
  root: string;
  signal?: AbortSignal;
}

const TIMEOUT_SECONDS = 120;
const STDERR_SHOWN = 600;

/** Runs a line of the user's as they would: in their checkout, with their environment. */
export async function runUserCommand(
  command: string,
  { root, signal }: UserShell,
  input?: string,
): Promise<{ stdout: string; failure: string | null }> {
  const { stdout, stderr, failure } = await collect(['sh', '-c', command], {
    cwd: root,
    env: process.env,
    // The marker is not a daemon's, since one that starts meanwhile would take the command for a leftover.
    marker: 'CTXD_MEASURE',
    sandbox: [],
    signal,
    input,
    timeoutSeconds: TIMEOUT_SECONDS,
    maxBytes: LIMITS.inputFileBytes,
  });
  const said = oneLine(stderr.slice(-STDERR_SHOWN), STDERR_SHOWN);
  return { stdout, failure: failure && `\`${oneLine(command)}\` ${failure}${said ? `: ${said}` : '.'}` };
}
