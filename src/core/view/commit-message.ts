import type { Spec } from '../schema/feature.ts';
import type { ProposedMessage } from '../schema/outcome.ts';
import { cutAtWord, listed, oneLine, plain } from '../text.ts';

const WIDTH = 72;
const BODY_LENGTH = 4000;
const INDENT = '    ';
const REVERTED = ' (reverted)';
const PLAIN_TEMPLATE = '{id}: {behavior}';
const CONVENTIONAL_TYPES: Record<string, string> = { create: 'feat', modify: 'feat' };
/** git, or ctxd when it reads the history, would take such a line for a trailer, a patch, a comment or a revert. */
const MEANINGFUL_LINE = /^(?=\w+(-\w+)+ *:|---|diff -|Index: |#|This reverts )/gim;
const SKIPS_CI = /\[((?:skip|no)[ -](?:ci|actions)|(?:ci|actions)[ -]skip)\]/gi;
const LIST_ITEM = /^ *([-*•]|\d+[.)]) +/;

type Described = Pick<Spec, 'id' | 'kind' | 'behavior' | 'verification' | 'origin' | 'plan'>;

/** The user's `commitSubject` wins over the Worker's subject, and that over the behaviour. */
export function commitMessage(
  spec: Described,
  template: string | null,
  proposed: ProposedMessage | null = null,
): string {
  // Your own "fixes #12" closes that issue, as in any commit of yours. A task list's or a plan's words may be unread.
  const isYours = !spec.origin && !spec.plan;
  const behavior = isYours ? spec.behavior : withoutClosing(spec.behavior);
  const workers = oneLine(asText(proposed?.subject ?? ''), BODY_LENGTH);
  const isWorkers = template === null && workers !== '' && !/^(Ctxd-|This reverts )/i.test(workers);
  const subject = isWorkers
    ? cutAtWord(workers, WIDTH)
    : fillSubject(template ?? PLAIN_TEMPLATE, { ...spec, behavior });
  const explained = wrap(asText(proposed?.body ?? ''), WIDTH).replace(MEANINGFUL_LINE, INDENT);
  const needsBehavior = !isWorkers && !subject.includes(behavior.trim());
  const body = explained || (needsBehavior ? wrap(behavior, WIDTH - INDENT.length).replace(/^(?=.)/gm, INDENT) : '');

  const meant = isYours ? [template, behavior, fillSubject(template ?? '', spec, Infinity)] : [template];
  const text = closingOnlyAsIn(meant.join('\n'), `${subject}\n\n${body}`.trim());
  const missing = closingPhrases(behavior).filter((phrase) => !closingPhrases(text).includes(phrase));
  const trailers = `Ctxd-Feature: ${spec.id}\nCtxd-Verified-By: ${plain(spec.verification ?? '')
    .trim()
    .replace(/\s*\n\s*/g, ' ')}`;
  return `${[text, [...new Set(missing)].join('\n'), trailers].filter(Boolean).join('\n\n')}\n`;
}

/** Lists the messages to offer a `commit-msg` hook, best first. Most hooks want Conventional Commits, in short lines. */
export function messagesToTry(spec: Described, template: string | null, proposed: ProposedMessage | null): string[] {
  const type = CONVENTIONAL_TYPES[spec.kind] ?? spec.kind;
  const words = oneLine(proposed?.subject || (spec.behavior.trim().split('\n')[0] ?? ''), BODY_LENGTH)
    .replace(/^\w+(\(.*?\))?!?: /, '')
    .replace(/^\p{Lu}/u, (first) => first.toLowerCase())
    .replace(/\.$/, '');
  const conventional = { subject: `${type}: ${words}`, body: proposed?.body ?? '' };
  const messages = [proposed, conventional, null].map((each) => commitMessage(spec, template, each));
  return [...new Set(messages.flatMap((message) => [message, foldVerifier(message)]))];
}

/**
 * Lists an undo's messages for a `commit-msg` hook, best first. The first is that of `git revert`, which release tools
 * understand. The last starts as the reverted subject does, which the hook has taken before.
 */
export function undoMessagesToTry(
  featureIds: readonly string[],
  reverted: readonly { id: string; message: string }[],
  template: string | null,
): string[] {
  const original = withoutClosing(oneLine(reverted.at(-1)?.message.split('\n')[0] ?? ''));
  const ids = listed(featureIds, 3);
  const behavior = `take back ${ids}`;
  const subjects = [
    featureIds.length === 1 ? `Revert "${original}"` : `Revert ${ids}`,
    `revert: ${behavior}`,
    ...(template === null ? [] : [fillSubject(template, { id: featureIds[0] ?? '', kind: 'chore', behavior })]),
    `chore: ${behavior}`,
    `${cutAtWord(original, WIDTH - REVERTED.length)}${REVERTED}`,
  ];
  const body = reverted.map(({ id }) => `This reverts commit ${id}.`).join('\n');
  const trailers = featureIds.map((id) => `Ctxd-Undoes: ${id}`).join('\n');
  return [...new Set(subjects)].map((subject) => `${withoutClosing(subject)}\n\n${body}\n\n${trailers}\n`);
}

/** A hook may edit the message as it likes, but git finds ctxd's trailers only in the last paragraph. */
export function keepTrailers(original: string, edited: string): string {
  const trailers = original.trimEnd().split('\n\n').at(-1) ?? '';
  const text = plain(edited).trim();
  if (text === '') return original;
  if (text.split('\n\n').at(-1)?.startsWith(trailers)) return `${text}\n`;
  const rest = text
    .replace(trailers, '')
    .replace(/\n{3,}/g, '\n\n')
    .trim();
  const endsInTrailers = /\n(\n[\w-]+: .*)+$/.test(rest);
  return `${rest}${endsInTrailers ? '\n' : '\n\n'}${trailers}\n`;
}

/** Only the behaviour is shortened, so that the template's own words always stay. */
function fillSubject(
  template: string,
  { id, kind, behavior }: Pick<Spec, 'id' | 'kind' | 'behavior'>,
  width = WIDTH,
): string {
  const fill = (words: string): string => {
    const values: Record<string, string> = { id, kind, behavior: words };
    return oneLine(
      template.replace(/\{(id|kind|behavior)\}/g, (all, name: string) => values[name] ?? all),
      BODY_LENGTH,
    );
  };
  const room = Math.max(width - [...fill('x')].length + 1, WIDTH / 3);
  return fill(cutAtWord(oneLine(behavior.trim().split('\n')[0] ?? '', BODY_LENGTH), room));
}

/** An agent's words may neither close an issue nor keep CI from running. */
function asText(words: string): string {
  return withoutClosing(plain(words.slice(0, BODY_LENGTH))).replace(SKIPS_CI, '($1)');
}

/** Fills the paragraphs and list items that are too wide. Indented lines, such as code, stay as they are. */
function wrap(text: string, width: number): string {
  const paragraphs = plain(text.slice(0, BODY_LENGTH))
    .replace(/[ \t]+$/gm, '')
    .trim()
    .split(/\n{2,}/);
  const fill = (block: string): string => {
    const marker = LIST_ITEM.exec(block)?.[0] ?? '';
    const isCode = marker === '' && /^(\s|```)/.test(block);
    if (isCode || block.split('\n').every((line) => line.length <= width)) return block;
    return (
      marker + breakLines(block.slice(marker.length), width - marker.length).join(`\n${' '.repeat(marker.length)}`)
    );
  };
  return paragraphs
    .map((paragraph) =>
      paragraph
        .split(/\n(?= *(?:[-*•]|\d+[.)]) )/)
        .map(fill)
        .join('\n'),
    )
    .join('\n\n');
}

/** git reads an indented line as more of the trailer before it. */
function foldVerifier(message: string): string {
  return message.replace(/^Ctxd-Verified-By: .*/m, (line) => breakLines(line, WIDTH - 1).join('\n '));
}

/** A word that is too long, such as a URL, gets a line of its own. */
function breakLines(text: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of text.trim().split(/\s+/)) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + 1 + word.length <= width) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(word);
  }
  return lines;
}

/** GitHub's keywords, and any way to name an issue after one. */
const KEYWORD = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+/;
const ISSUE = /(?:[\w./-]*#|GH-|https?:\S+\/issues\/)\d+/;
const CLOSING = new RegExp(`(${KEYWORD.source})(${ISSUE.source})`, 'gi');

/** Finds the phrases in a commit message that close an issue once it is merged. */
export function closingPhrases(message: string): string[] {
  return message.match(CLOSING)?.map(singleSpaced) ?? [];
}

/** `fixes (#12)` still links to the issue, and does not close it. */
function withoutClosing(text: string): string {
  return text.replace(CLOSING, '$1($2)');
}

/** A cut text must close only what the whole does: `fixes #123` cut to `fixes #12` would close another issue. */
export function closingOnlyAsIn(whole: string, part: string): string {
  const meant = closingPhrases(whole);
  return part.replace(CLOSING, (phrase) => (meant.includes(singleSpaced(phrase)) ? phrase : withoutClosing(phrase)));
}

function singleSpaced(phrase: string): string {
  return phrase.replace(/\s+/g, ' ');
}
