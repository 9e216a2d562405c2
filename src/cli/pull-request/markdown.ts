import { CtxdError } from '../../core/errors.ts';
import { fenced, oneLine, plain } from '../../core/text.ts';

/** GitHub refuses a longer body. It counts code points, of which a string's length is an upper bound. */
const BODY_LIMIT = 65_536;
const START = '<!-- ctxd: `ctxd pr` rewrites everything from here to its end mark -->';
const END = '<!-- ctxd: end -->';
const LEAST_ROOM = 2000;

/** The joiner takes no room on screen, and keeps GitHub from reading the characters around it as one word. */
const JOINER = '\u2060';
/** A joiner goes inside a mention, each way to name an issue, and one of our own marks. */
const ACTIVE = [/(?<=(?<!\w)@)(?=\w)/, /(?<=#|\bGH-|\/issues\/|\/pull\/)(?=\d)/, /(?<=<!--)(?= ctxd)/];
const ACTIVE_PLACES = new RegExp(ACTIVE.map(({ source }) => source).join('|'), 'gi');

/**
 * Makes text unable to mention or close anything. Code formatting is not enough, since a squash merge may turn the title
 * and the body into a commit message.
 */
export function inert(text: string): string {
  return plain(text).replace(ACTIVE_PLACES, JOINER);
}

export function inertSpan(text: string, max: number): string {
  return `\`${inert(oneLine(text, max).replaceAll('`', "'"))}\``;
}

export function inertBlock(text: string): string {
  return fenced(inert(text), 'text');
}

/** Puts ctxd's part into a body, and keeps what people wrote around it. `write` is told how long the part may be. */
export function withOwnPart(body: string, write: (room: number) => string): string {
  const start = body.indexOf(START);
  const end = start < 0 ? -1 : body.indexOf(END, start);
  const theirs = end < 0 ? body.replace(START, '') : body.slice(0, start);
  const before = `${theirs.trimEnd()}\n\n${START}\n\n`.trimStart();
  const after = `\n\n${END}${end < 0 ? '\n' : body.slice(end + END.length)}`;
  const room = BODY_LIMIT - before.length - after.length;
  if (room >= LEAST_ROOM) return before + write(room) + after;
  throw new CtxdError("The pull request's description leaves no room for the receipts. Shorten it on GitHub first.");
}

/** A part is a paragraph. `full` is used instead of `short` where there is room, and is only then worked out. */
interface Part {
  short: string;
  full?(): string;
}

const GAP = '\n\n';
const SHORTENED = 'The rest does not fit into a pull request. `ctxd show ID` prints any receipt.';

/** Joins the parts within `room` characters. Every short form that fits comes before any full one. */
export function fitted(parts: readonly Part[], room: number): string {
  let left = room - SHORTENED.length;
  const texts: string[] = [];
  for (const { short } of parts) {
    left -= short.length + GAP.length;
    if (left < 0) return [...texts, SHORTENED].join(GAP);
    texts.push(short);
  }
  for (const [index, { short, full }] of parts.entries()) {
    const text = full?.() ?? short;
    left -= text.length - short.length;
    if (left < 0) return [...texts, SHORTENED].join(GAP);
    texts[index] = text;
  }
  return texts.join(GAP);
}
