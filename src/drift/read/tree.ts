import type { Block, Span } from './markdown.ts';
import { DISOWNED, words } from './phrases.ts';

/** An entry is a file or folder in a diagram, and `text` its name as drawn. */
export interface TreeEntry extends Span {
  comment: string;
  commentOffset: number;
  children: TreeEntry[];
}

const LANGUAGES = new Set(['', ...words('text txt plain plaintext tree bash sh shell console markdown')]);
const BRANCH = /[├└┣┗╰]|[|`+\\]--/;
/** Boxes, arrows and branches side by side belong to flow charts. */
const CHART = /[┌┐┘┤▼▲►]|[├└]─+ \S[^├└#]* {3}[├└]─/;
/** A row is the drawing with any icon, the name, and the rest. A plus or a star may start a name: `+page.svelte`. */
const ROW = /^((?:[\s│├└─┬┣┗┃━╰|`\\]|\*\*(?=[\s\w])|\*(?=\s)|[-+](?!\w)|\p{Extended_Pictographic}|\ufe0f)*)(\S*)(.*)$/u;
const CAPTION = /^(?:#|\/\/|❌|✅)/;
const ICON = /\p{Extended_Pictographic}.*/u;
/** A comment may follow a name. Other words after one space make the row a phrase, or the name one with spaces. */
const COMMENT = /^(?:$|\s{2}|\t|\s*(?:#|\/\/|<|←|→|[-—–(（:[*,+&]|\/\s|\p{Extended_Pictographic}))/u;
/** In a diagram without lines, a row is a name with a slash or an extension, alone or before a comment. */
const NAME_ROW = /^\s*(?:- )?(?:[^\s:]+(?:\/|\.\w+(?::\s.*)?)|\/[\w-]+)(?:\s{2}|\s[#—←(-]\s?[^-\w]|\s#|\s*$)/;
const FOLDER_ROW = /^\s*(?:- )?(?:\S+\/|\/src)(?:\s|$)/;

/** Returns the top entries of a directory diagram, drawn with lines or by indentation, or none for another block. */
export function parseTree(block: Block): TreeEntry[] {
  if (!looksLikeTree(block)) return [];
  const top: TreeEntry[] = [];
  const open: { column: number; entry: TreeEntry }[] = [];
  let isDisowned = false;
  for (const line of block.lines) {
    // A comment at the margin may introduce a layout that is not to be used.
    if (CAPTION.test(line.text)) isDisowned = DISOWNED.test(line.text);
    const [, drawing = '', word = '', rest = ''] = ROW.exec(line.text) ?? [];
    if (isDisowned || word === '' || /^(#|\/\/|[(←→—])(?!.*\/$)/.test(word)) continue;
    const { name, comment } = splitRow(word, rest);
    const branch = drawing.search(BRANCH);
    // In a drawn tree, a row without a branch that is not at the margin continues a comment.
    if (branch === -1 && /[│┃|]/.test(drawing)) continue;
    const column = branch === -1 ? drawing.replace(ICON, '').length : branch + 0.5;
    while ((open.at(-1)?.column ?? -1) >= column) open.pop();
    const parent = open.at(-1);
    if (branch === -1 && parent && !Number.isInteger(parent.column)) continue;
    const commentOffset = line.offset + line.text.length - comment.length;
    const entry = { text: name, offset: line.offset + drawing.length, comment, commentOffset, children: [] };
    (parent?.entry.children ?? top).push(entry);
    open.push({ column, entry });
  }
  return top;
}

function splitRow(word: string, rest: string): { name: string; comment: string } {
  if (word.endsWith('/') || /\.\w+[,:]?$|#/.test(word) || COMMENT.test(rest)) {
    return { name: word.replace(/[,:`]+$|\*\*$(?<!\/\*\*)|#.*/, ''), comment: rest };
  }
  const [more = ''] = rest.split(/\s{2}|\s[#(—←-]/);
  return { name: word + more.trimEnd(), comment: rest.slice(more.length) };
}

function looksLikeTree({ language, lines }: Block): boolean {
  const rows = lines.map((line) => line.text).filter((text) => text.trim() !== '');
  if (rows.some((row) => CHART.test(row))) return false;
  if (rows.some((row) => BRANCH.test(row.slice(0, ROW.exec(row)?.[1]?.length)))) return true;
  // Such a list is an ignore file.
  if (rows.some((row) => /^\*\.\w+$/.test(row))) return false;
  const names = rows.filter((row) => NAME_ROW.test(row));
  const hasFolder = rows.some((row) => FOLDER_ROW.test(row));
  return LANGUAGES.has(language) && hasFolder && names.length > 1 && names.length >= rows.length * 0.6;
}
