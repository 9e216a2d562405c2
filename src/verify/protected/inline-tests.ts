import { applyEdits, insertion, type TextEdit } from '../syntax/nodes.ts';
import { type Item, marksRustTest, outline, type Scope } from '../syntax/outline.ts';

const RUST_FILE = 'lib.rs';
const ONLY_IN_TESTS = /^#\[\s*cfg\(\s*(test\s*\)|all\((?:[^()]*,)?\s*test\b)/;

/** Extracts the `#[cfg(test)]` items and `#[test]` functions of a Rust file, as a file of their own. */
export async function inlineTests(text: string): Promise<string> {
  const file = await outline(RUST_FILE, text);
  return file ? file.items.map((item) => testText(item, text)).join('') : '';
}

/**
 * Combines the product code of `source` with the inline tests of `from`. A text too large to parse is taken to have
 * none.
 */
export async function withInlineTestsOf(source: string, from: string): Promise<string> {
  const [target, donor] = [await outline(RUST_FILE, source), await outline(RUST_FILE, from)];
  return target && donor ? applyEdits(source, exchangeTests(target, donor, from)) : source;
}

/** Lists the stretches of a Rust file that only tests compile. */
export function inlineTestItems(scope: Scope): Item[] {
  return scope.items.flatMap((item) => (isInlineTest(item) ? item : item.body ? inlineTestItems(item.body) : []));
}

function isInlineTest({ attributes }: Item): boolean {
  return attributes.some((attribute) => marksRustTest(attribute) || ONLY_IN_TESTS.test(attribute.text));
}

/** Tests inside a module or an `impl` of the product come wrapped in its first line. */
function testText(item: Item, text: string): string {
  if (isInlineTest(item)) return `${text.slice(item.attributes[0]?.start, item.end)}\n`;
  const inner = item.body?.items.map((each) => testText(each, text)).join('');
  return inner ? `${text.slice(item.node.start, item.body?.items[0]?.start)}\n${inner}}\n` : '';
}

function exchangeTests(target: Scope, donor: Scope, from: string): TextEdit[] {
  const unplaced = new Set(donor.items);
  const edits = target.items.flatMap((item): TextEdit[] => {
    if (!isInlineTest(item) && !item.body) return [];
    const twin = [...unplaced].find(
      (each) =>
        each.name === item.name && each.node.type === item.node.type && isInlineTest(each) === isInlineTest(item),
    );
    if (twin) unplaced.delete(twin);
    if (item.body && !isInlineTest(item)) return exchangeTests(item.body, twin?.body ?? { items: [], end: 0 }, from);
    if (!twin) return [{ start: item.start, end: item.end, text: '' }];
    return [
      { start: item.attributes[0]?.start ?? 0, end: item.end, text: from.slice(twin.attributes[0]?.start, twin.end) },
    ];
  });
  for (const item of unplaced) {
    const text = isInlineTest(item) ? from.slice(item.start, item.end) : testText(item, from).trimEnd();
    if (text) edits.push(insertion(target.end, /^\s/.test(text) || target.end === 0 ? text : `\n\n${text}`));
  }
  return edits;
}
