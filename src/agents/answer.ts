import { type JsonObject, parseObject } from '../core/json.ts';

/** A text split into the JSON object that ends it, if any, and the prose before that. */
interface Answered {
  prose: string;
  answer: JsonObject | null;
}

/** The `command` protocol: only the last line can be the answer. */
export function answerOnLastLine(text: string): Answered {
  const start = text.trimEnd().lastIndexOf('\n') + 1;
  const answer = parseObject(text.slice(start).trim());
  return { prose: answer ? text.slice(0, start) : text, answer };
}

/**
 * A model's answer is the object, bare or fenced, that ends its message and starts a line. One inside a sentence is
 * only being quoted, as in: I could not read the diff, so I cannot say {"findings": []}
 */
export function answerAtEnd(text: string): Answered {
  const body = withoutLastLine(text.trimEnd(), /^\s*`{3,}$/);
  const start = body.endsWith('}') ? openingBrace(body) : -1;
  const before = body.slice(0, Math.max(start, 0));
  const startsLine = before.slice(before.lastIndexOf('\n') + 1).trim() === '';
  // After one of these, the object is only a part of a larger one that was cut off.
  const isPart = ['[', '},'].some((mark) => before.trimEnd().endsWith(mark));
  const answer = start >= 0 && startsLine && !isPart ? parseObject(body.slice(start)) : null;
  return { prose: answer ? withoutLastLine(before.trimEnd(), /^\s*`{3,}\w*$/) : text, answer };
}

function withoutLastLine(text: string, pattern: RegExp): string {
  const start = text.lastIndexOf('\n') + 1;
  return pattern.test(text.slice(start)) ? text.slice(0, start).trimEnd() : text;
}

/** Where the last brace opens. It reads backwards, since the prose in front may hold any braces and quotes. */
function openingBrace(text: string): number {
  let depth = 0;
  let quoted = false;
  for (let index = text.length - 1; index >= 0; index--) {
    const character = text[index];
    if (character === '"' && !isEscaped(text, index)) quoted = !quoted;
    else if (quoted) continue;
    else if (character === '}') depth++;
    else if (character === '{' && --depth === 0) return index;
  }
  return -1;
}

function isEscaped(text: string, index: number): boolean {
  let backslashes = 0;
  while (text[index - backslashes - 1] === '\\') backslashes++;
  return backslashes % 2 === 1;
}
