import type { ListedFeature } from '../../core/view/feature-list.ts';
import { EntryError, Fields, plainName, type Reading } from '../fields.ts';
import { readOwn } from './own.ts';

/** Only under this line is "verification:" in a Markdown file a command. */
const MARK = '<!-- ctxd features -->';
const FEATURE = /^[-*+]\s+\[([ xX\u00a0])\]\s+(?:\*\*([\w.-]+)\*\*\s+)?(.*)$/s;
const FIELD = /^\s+[-*+]\s+(\w+):\s+(.*)$/s;
const BULLET = /^\s*[-*+]\s/;
/** However it is mistyped, a box was meant as a feature. */
const BOX = /^\s*[-*+]\s*\[.?\](?!\()/;
const LISTS = ['dependsOn', 'pin', 'hidden', 'allow', 'scope', 'notes'];
/** Matches line breaks and the like, and what a renderer would take for HTML. */
const UNSAFE = /[\p{Cc}\p{Cs}\u2028\u2029\u202a-\u202e\u2066-\u2069<]/gu;

export function isOwnMarkdown(text: string): boolean {
  return text.split('\n').some((line) => line.trimEnd().toLowerCase() === MARK);
}

export function writeOwnMarkdown(features: readonly ListedFeature[]): string {
  const items = features.flatMap(({ id, behavior, claimedDone, ...fields }) => [
    `- [${claimedDone ? 'x' : ' '}] **${id}** ${encoded(behavior, '')}`,
    ...Object.entries(fields).flatMap(([name, value]) =>
      [value ?? []].flat().map((each) => `  - ${name}: ${encoded(String(each), name === 'notes' ? '' : '`')}`),
    ),
  ]);
  return ['# Features', '', MARK, '', ...items, ''].join('\n');
}

export function readOwnMarkdown(text: string): Reading {
  const features: { where: string; values: Record<string, unknown> }[] = [];
  for (const [index, line] of text.split('\n').entries()) {
    const where = `line ${index + 1}`;
    const [, tick, id, behavior] = FEATURE.exec(line) ?? [];
    const [, name, value] = FIELD.exec(line) ?? [];
    const values = features.at(-1)?.values;
    if (behavior !== undefined) {
      const lists = Object.fromEntries(LISTS.map((list) => [list, []]));
      const claimedDone = tick?.toLowerCase() === 'x';
      features.push({ where, values: { ...lists, id, behavior: decoded(behavior, ''), claimedDone } });
    } else if (values && name !== undefined && value !== undefined) {
      const list = LISTS.find((each) => plainName(each) === plainName(name));
      const known = list && values[list];
      const text = decoded(value, list === 'notes' ? '' : '`');
      if (Array.isArray(known)) known.push(text);
      else values[name] = text;
    } else if (BOX.test(line) || (values && BULLET.test(line))) {
      throw new EntryError(where, 'write a feature as "- [ ] words", and a value under it as "  - notes: words".');
    }
  }
  // The box is what a person edits, so it alone says what is done.
  return readOwn(features.map(({ where, values }) => new Fields({ ...values, state: null }, where)));
}

/** Returns the text between its quotes where it would be read back unchanged, and else a JSON string. */
function encoded(text: string, quote: string): string {
  const isPlain = text !== '' && text === text.trim() && !text.startsWith('"') && !(quote && text.includes(quote));
  if (isPlain && text.search(UNSAFE) < 0) return `${quote}${text}${quote}`;
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(text).replace(UNSAFE, escaped);
}

function decoded(written: string, quote: string): string {
  const text = written.trim();
  if (quote && text.length > 1 && text.startsWith(quote) && text.endsWith(quote)) return text.slice(1, -1);
  try {
    return text.startsWith('"') ? String(JSON.parse(text)) : text;
  } catch {
    // A person's own words may start with a quotation.
    return text;
  }
}
