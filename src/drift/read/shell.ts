import { type ParseEntry, parse } from 'shell-quote';
import type { Span } from './markdown.ts';

export type Words = [program: Span, ...args: Span[]];

const PROMPT = /^\s*[$%>] /;
const VARIABLE = /^\w+=/;
const SEPARATORS = new Set(['&&', '||', ';', '|', '&', '(', ')']);
/** Each wrapper runs the command that follows it. */
const WRAPPER = /^(?:sudo|time|env|(?:uv|poetry|pipenv|pdm) run|(?:bundle|pnpm|npm) exec|npx|bunx|uvx)(?: |$)/;

/** Returns a shell line's comment and its simple commands, without variables, wrappers and redirections. */
export function parseLine(line: Span): { commands: Words[]; comment: string } {
  const commands: Span[][] = [[]];
  let comment = '';
  let cursor = 0;
  let redirected = false;
  for (const token of tokenize(line.text)) {
    if (typeof token !== 'string' && 'comment' in token) comment = token.comment;
    else if (typeof token !== 'string' && token.op !== 'glob') {
      redirected = !SEPARATORS.has(token.op);
      if (!redirected) commands.push([]);
    } else if (!redirected) {
      const text = typeof token === 'string' ? token : token.pattern;
      cursor = Math.max(cursor, line.text.indexOf(text, cursor));
      commands.at(-1)?.push({ text, offset: line.offset + cursor });
    }
  }
  return { commands: commands.map(unwrap).filter((words): words is Words => words.length > 0), comment };
}

function tokenize(line: string): ParseEntry[] {
  // Left alone, a `<placeholder>` would be two redirections, and a Windows path would lose its separators.
  const text = line
    .replace(PROMPT, '')
    .replace(/<([\w|.-][\w |.-]*)>/g, (_, name: string) => `{${name.replace(/\W/g, '_')}}`)
    .replace(/(?<=[\w.])\\(?=\w)/g, '/');
  try {
    return parse(text, (name) => `$${name}`);
  } catch {
    return [];
  }
}

function unwrap(words: Span[]): Span[] {
  const rest = words.slice(words.findIndex((word) => !VARIABLE.test(word.text)));
  const start = rest.slice(0, 2).map((word) => word.text);
  const wrapper = WRAPPER.exec(start.join(' '))?.[0].trim();
  return wrapper ? rest.slice(wrapper.split(' ').length) : rest;
}
