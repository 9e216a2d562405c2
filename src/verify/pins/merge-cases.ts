import { diffLines } from 'diff';
import { IMPORT, MAX_EDIT_LINES } from '../protected/new-cases.ts';
import { caseNames } from './case-names.ts';

/** One version of a file, as it differs from the base. */
interface Edit {
  /** For each line of the base, where it is now. */
  places: (number | undefined)[];
  /** Runs of new lines, each with the line of the base that follows it. */
  insertions: { before: number; lines: string[] }[];
}

/** A blank line, a comment or a decorator, which belongs to whatever comes next. */
const LEAD_IN = /^\s*($|@|#|\/\/)/;
const CLOSER = /^\s*[)}\]]/;
const DECLARED = /^(?:async )?(?:const|let|var|function|def|class|func|type) (\w+)/;
/** An import of names on one line, in three parts: before the names, the names, and after them. */
const IMPORTED_NAMES = [/^((?:import|const|use) [^{]*\{ ?)(.*?)( ?\}.*)$/, /^(from \S+ import )([^(]*)()$/];

/**
 * The text with the cases that another version added to their base, or null if they have no sure place in it. git would
 * call two additions at one place a conflict. Of two cases with one name, the text keeps its own.
 */
export function withCasesOf(text: string, other: string, base: string): string | null {
  const [ours, theirs] = [editFrom(base, text), editFrom(base, other)];
  if (!ours || !theirs) return null;
  const baseLines = linesOf(base);
  if (baseLines.some((line, index) => theirs.places[index] === undefined && !IMPORT.test(line))) return null;

  const lines = linesOf(text);
  const isMissing = missingFrom(text);
  const imports: string[][] = [];
  // From the end, so that the places stay true.
  for (const { before, lines: added } of theirs.insertions.toReversed()) {
    if (startsInsideABlock(added)) return null;
    const blocks = blocksOf(added).filter(isMissing);
    imports.push(...blocks.filter(isImport));
    const cases = blocks.filter((block) => !isImport(block)).flat();
    if (cases.length === 0) continue;
    const place = before === baseLines.length ? lines.length : ours.places[before];
    if (place === undefined) return null;
    lines.splice(place, 0, ...cases);
  }
  for (const block of imports) if (!addImport(lines, codeIn(block))) return null;
  const merged = `${lines.join('\n')}\n`;
  return repeatsAClass(merged, text) ? null : merged;
}

/** For a script that has no named cases: the lines that each version appended, or null if either did more than that. */
export function withLinesOf(text: string, other: string, base: string): string | null {
  if (!text.startsWith(base) || !other.startsWith(base)) return null;
  if (text.includes(other.slice(base.length))) return text;
  const [ours, theirs] = [linesOf(text), linesOf(other)];
  const parting = ours.findIndex((line, index) => line !== theirs[index]);
  return parting < 0 ? other : `${[...theirs, ...ours.slice(parting)].join('\n')}\n`;
}

function editFrom(base: string, text: string): Edit | null {
  const parts = diffLines(base, text, { maxEditLength: MAX_EDIT_LINES, ignoreNewlineAtEof: true });
  if (!parts) return null;
  const edit: Edit = { places: [], insertions: [] };
  let place = 0;
  for (const { added, removed, value } of parts) {
    const lines = linesOf(value);
    if (added) edit.insertions.push({ before: edit.places.length, lines });
    else for (const index of lines.keys()) edit.places.push(removed ? undefined : place + index);
    if (!removed) place += lines.length;
  }
  return edit;
}

/** Splits added lines into whole cases, helpers and imports. */
function blocksOf(lines: string[]): string[][] {
  const outermost = depthOf(codeIn(lines)[0] ?? '');
  const starts = lines.flatMap((line, index) => {
    if (LEAD_IN.test(line) || CLOSER.test(line) || depthOf(line) > outermost) return [];
    return lines.findLastIndex((earlier, at) => at < index && !LEAD_IN.test(earlier)) + 1;
  });
  return starts.map((start, index) => lines.slice(start, starts[index + 1]));
}

function missingFrom(text: string): (block: string[]) => boolean {
  const names = new Set(caseNames(text));
  const declared = new Set(linesOf(text).flatMap((line) => DECLARED.exec(line)?.[1] ?? []));
  return (block) => {
    const own = caseNames(block.join('\n'));
    if (own.length > 0) return own.some((name) => !names.has(name));
    const code = codeIn(block).join('\n');
    return !`\n${text}\n`.includes(`\n${code}\n`) && !declared.has(DECLARED.exec(code)?.[1] ?? '');
  };
}

/** Widens the import from the same source, or adds it before the others. False if it cannot tell how. */
function addImport(lines: string[], [wanted = '', ...more]: string[]): boolean {
  const first = lines.findIndex((line) => IMPORT.test(line));
  if (more.length > 0 || first < 0) return false;
  const partsOf = (line: string): string[] =>
    IMPORTED_NAMES.flatMap((form) => form.exec(line.trimEnd())?.slice(1) ?? []);
  const [start, names = '', end] = partsOf(wanted);
  for (const [index, line] of lines.entries()) {
    const [ownStart, ownNames = '', ownEnd] = partsOf(line);
    if (start === undefined || ownStart !== start || ownEnd !== end) continue;
    const all = new Set(`${ownNames},${names}`.split(',').map((name) => name.trim()));
    lines[index] = `${start}${[...all].filter(Boolean).join(', ')}${end}`;
    return true;
  }
  lines.splice(first, 0, wanted);
  return true;
}

/** In Python, a second class of the same name would replace the first, with its cases. */
function repeatsAClass(merged: string, text: string): boolean {
  const repeats = (source: string): number => {
    const classes = source.match(/^class \w+/gm) ?? [];
    return classes.length - new Set(classes).size;
  };
  return repeats(merged) > repeats(text);
}

function startsInsideABlock(lines: string[]): boolean {
  const [first = '', ...rest] = codeIn(lines);
  return CLOSER.test(first) || rest.some((line) => depthOf(line) < depthOf(first));
}

function depthOf(line: string): number {
  return line.length - line.trimStart().length;
}

function isImport(block: string[]): boolean {
  return IMPORT.test(codeIn(block)[0] ?? '');
}

function codeIn(lines: string[]): string[] {
  return lines.filter((line) => !LEAD_IN.test(line));
}

function linesOf(text: string): string[] {
  return text === '' ? [] : text.replace(/\n$/, '').split('\n');
}
