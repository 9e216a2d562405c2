import { stripVTControlCharacters } from 'node:util';

/** Removes whatever a terminal would obey rather than show. Newlines and tabs stay. */
export function plain(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, '');
}

/** Plain text on one line, cut to `max` characters. */
export function oneLine(text: string, max = 200): string {
  const line = plain(text.trimStart().slice(0, max * 8))
    .replace(/\s+/g, ' ')
    .trim();
  const characters = [...line];
  return characters.length > max ? `${characters.slice(0, max - 1).join('')}…` : line;
}

/** Text with no space to cut at, as in Japanese, is cut at the limit. */
export function cutAtWord(line: string, max: number): string {
  const characters = [...line];
  if (characters.length <= max) return line;
  const words = /^(.*[^\s,;:])[\s,;:]*\s/u.exec(characters.slice(0, max).join(''))?.[1] ?? '';
  return `${words.length > max / 3 ? words : characters.slice(0, max - 1).join('')}…`;
}

/** Keeps the start and the end of a long text, since tools print the first error early and their summary last. */
export function excerpt(text: string, max: number): string {
  if (text.length <= max) return text;
  const head = Math.floor(max / 3);
  return `${text.slice(0, head)}\n[… ${text.length - max} characters left out …]\n${text.slice(head - max)}`;
}

export function count(n: number, noun: string, plural = `${noun}s`): string {
  return `${n} ${n === 1 ? noun : plural}`;
}

/** Up to `max` names, and how many more there are. */
export function listed(names: readonly string[], max = 8): string {
  const shown = names.slice(0, max).join(', ');
  return names.length > max ? `${shown} and ${names.length - max} more` : shown;
}

/** Wraps a text in a Markdown code block that no backticks inside it can close. */
export function fenced(text: string, language = ''): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)}ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
  return `${Math.floor(seconds / 3600)}h ${Math.floor((seconds % 3600) / 60)}m`;
}

export function usd(amount: number): string {
  return `$${amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`;
}

export function shortCommit(commit: string): string {
  return commit.slice(0, 8);
}

export function isWebUrl(text: string): boolean {
  return URL.canParse(text) && /^https?:$/.test(new URL(text).protocol);
}
