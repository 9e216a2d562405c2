import { type FilePatch, headerEnd } from './patches.ts';

/** A part is as much of a diff as goes into one prompt. */
export interface Part {
  paths: string[];
  diff: string;
}

interface Position {
  before: number;
  after: number;
}

const NEWLINE = 0x0a;
const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;
/** A piece needs room for the hunk line that says where it goes on. */
const HUNK_LINE_BYTES = 120;
/** The slices of one line overlap, so that no short statement is only ever seen in halves. */
const OVERLAP_BYTES = 200;
const SMALLEST_PIECE_BYTES = 1000;

/** Every line goes into a part. A file is cut only if it is larger than a part, and a line likewise. */
export function splitIntoParts(patches: FilePatch[], maxBytes: number): Part[] {
  let part: Part = { paths: [], diff: '' };
  const parts = [part];
  let used = 0;
  for (const { path, patch } of patches) {
    for (const piece of patch.length <= maxBytes ? [patch.toString()] : splitPatch(patch, maxBytes)) {
      const size = Buffer.byteLength(piece);
      if (used > 0 && used + size > maxBytes) {
        part = { paths: [], diff: '' };
        parts.push(part);
        used = 0;
      }
      if (part.paths.at(-1) !== path) part.paths.push(path);
      part.diff += piece;
      used += size;
    }
  }
  return parts;
}

/** Each piece has the file's header and its own line numbers, so that a finding in it can name the right line. */
function* splitPatch(patch: Buffer, maxBytes: number): Generator<string> {
  let start = headerEnd(patch);
  const header = patch.toString('utf8', 0, start);
  const room = Math.max(maxBytes - start - HUNK_LINE_BYTES, SMALLEST_PIECE_BYTES);
  if (start === patch.length) yield header;
  const position = { before: 0, after: 0 };
  while (start < patch.length) {
    const place = `@@ -${position.before} +${position.after} @@`;
    const wholeLines = patch.subarray(start, start + room).lastIndexOf(NEWLINE) + 1;
    const end = wholeLines > 0 ? start + wholeLines : patch.indexOf(NEWLINE, start) + 1 || patch.length;
    const text = patch.toString('utf8', start, end);
    if (wholeLines > 0) yield `${header}${HUNK.test(text) ? '' : `${place} continued\n`}${text}`;
    else yield* sliceLine(patch.subarray(start, end), room, `${header}${place}`);
    advance(position, text);
    start = end;
  }
}

function* sliceLine(line: Buffer, room: number, heading: string): Generator<string> {
  const mark = line.toString('latin1', 0, 1);
  const content = line.subarray(1, line.at(-1) === NEWLINE ? -1 : undefined);
  for (let start = 0, end = 0; end < content.length; start = characterStart(content, end - OVERLAP_BYTES)) {
    end = characterStart(content, Math.min(start + room, content.length));
    const extent = `one long line, bytes ${start + 1} to ${end} of ${content.length}`;
    yield `${heading} ${extent}\n${mark}${content.toString('utf8', start, end)}\n`;
  }
}

/** A UTF-8 character has up to three bytes after its first, each of the form 10xxxxxx. */
function characterStart(bytes: Buffer, index: number): number {
  let start = index;
  while (start > index - 3 && (bytes[start] ?? 0) >> 6 === 0b10) start--;
  return start;
}

function advance(position: Position, lines: string): void {
  for (const line of lines.split('\n')) {
    const hunk = HUNK.exec(line);
    if (hunk) Object.assign(position, { before: Number(hunk[1]), after: Number(hunk[2]) });
    if (line[0] === ' ' || line[0] === '-') position.before++;
    if (line[0] === ' ' || line[0] === '+') position.after++;
  }
}
