import { UsageError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';

/** Several quotes and list items may open at the start of one line. */
const CONTAINER = /[ \t]*(>|(?:[-*+]|\d{1,9}[.)])(?=[ \t]))/y;
const RULE = /^[-*_ \t]*$/;
const TAB_WIDTH = 4;
/** One stray space does not put an item inside the one above. */
const NESTING_INDENT = 2;

/** Refuses quotes and lists that nest past the limit. It goes by the text, because a parser would recurse that deep. */
export function assertShallowMarkdown(text: string, name: string): void {
  // The open list items have their marks in these columns.
  const items: number[] = [];
  let number = 0;
  for (const [line] of text.matchAll(/^.*$/gm)) {
    number++;
    if (RULE.test(line)) continue;
    let quotes = 0;
    let column = 0;
    CONTAINER.lastIndex = 0;
    for (let match = CONTAINER.exec(line); match; match = CONTAINER.exec(line)) {
      const [whole, mark = ''] = match;
      column += whole.replaceAll('\t', ' '.repeat(TAB_WIDTH)).length;
      const start = column - mark.length;
      if (mark === '>') quotes++;
      else {
        while ((items.at(-1) ?? -Infinity) + NESTING_INDENT > start) items.pop();
        items.push(start);
      }
      if (quotes + items.filter((item) => item <= start).length > LIMITS.nesting) {
        throw new UsageError(
          `${name}, line ${number}: nested deeper than the limit of ${LIMITS.nesting} levels. Flatten it.`,
        );
      }
    }
  }
}
