import { posix } from 'node:path';
import * as z from 'zod';
import { isObject } from '../core/json.ts';
import { type Finding, Priority } from '../core/schema/outcome.ts';
import { excerpt, oneLine } from '../core/text.ts';

const TITLE_KEPT = 300;
const BODY_KEPT = 4000;
/** Matches `p1`, `[P1]`, and the bare number that Codex's own reviews use. "High" is a guess, so it is asked again. */
const PRIORITY = /^\[?p?([0-3])\]?$/i;
/** Matches `12`, `L12`, `line 12` and `12-15`. */
const LINE = /^(?:lines? ?|l)?(\d{1,9})\b/i;
const LINE_IN_PATH = /:(\d{1,9})(?:[-:]\d+)?$/;

const Reported = z.object({
  priority: Priority,
  title: z.string().min(1),
  file: z.string().nullish(),
  line: z.number().nullish(),
  body: z.string().nullish(),
});

/** One finding that cannot be read spoils the Critic's answer, since that one may be the veto. */
export const ReviewAnswer = z.looseObject({
  findings: z.array(z.preprocess(normalizeFinding, Reported)),
  complete: z.boolean().nullish(),
  confirms: z.array(z.string()).nullish(),
});
export type ReviewAnswer = z.infer<typeof ReviewAnswer>;

/** A model that is held to a schema gives its apology in that shape. Returns null if the answer makes none. */
export function findApology({ findings, complete, error, status }: ReviewAnswer): string | null {
  const gaveUp = typeof status === 'string' && /^(blocked|failed|error|incomplete)$/i.test(status);
  if (complete !== false && !error && !gaveUp) return null;
  const why = typeof error === 'string' ? error : findings[0]?.title;
  return `It says that it could not review everything${why ? `: "${oneLine(why)}"` : ''}.`;
}

/** `folder` is the clone that the Critic ran in, and `shown` the paths in its diff. */
export function toFindings({ findings }: ReviewAnswer, folder: string, shown: readonly string[]): Finding[] {
  const paths = new Set(shown);
  return findings.map(({ priority, title, file, line, body }) => {
    const given = file?.trim() ?? '';
    const suffix = paths.has(given) ? null : LINE_IN_PATH.exec(given);
    const path = repositoryPath(given.slice(0, suffix?.index), folder, paths);
    return {
      priority,
      title: oneLine(title, TITLE_KEPT),
      file: path,
      line: path === null ? null : line || Number(suffix?.[1]) || null,
      body: excerpt(body?.trim() ?? '', BODY_KEPT),
    };
  });
}

/** Only a path that the Critic was asked about can be confirmed, and only by its name. */
export function confirmedPaths({ confirms }: ReviewAnswer, folder: string, asked: readonly string[]): string[] {
  const paths = new Set(asked);
  return (confirms ?? [])
    .flatMap((given) => repositoryPath(given.trim(), folder, paths) ?? [])
    .filter((path) => paths.has(path));
}

/** Puts right what can only mean one thing, and leaves the rest for the schema to refuse. */
function normalizeFinding(value: unknown): unknown {
  if (!isObject(value)) return value;
  const { priority, title, line, body } = value;
  const level = PRIORITY.exec(asText(priority))?.[1];
  return {
    ...value,
    priority: level === undefined ? priority : `P${level}`,
    title: asText(title) || oneLine(asText(body), TITLE_KEPT),
    line: Number(LINE.exec(asText(line))?.[1]) || null,
  };
}

function asText(value: unknown): string {
  return typeof value === 'string' || typeof value === 'number' ? String(value).trim() : '';
}

function repositoryPath(given: string, folder: string, shown: Set<string>): string | null {
  if (given === '') return null;
  const path = posix.normalize(given.startsWith(`${folder}/`) ? given.slice(folder.length + 1) : given);
  const withoutSide = path.replace(/^[ab]\//, '');
  return !shown.has(path) && shown.has(withoutSide) ? withoutSide : path.slice(0, BODY_KEPT);
}
