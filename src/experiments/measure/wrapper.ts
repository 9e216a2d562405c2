import { LEVELS, type Line, readLines } from './text.ts';

interface WrapperPatterns {
  /** The heading's line is wrapper, and what follows it is body. */
  headings: RegExp[];
  /** The heading and all under it are wrapper. */
  sections: RegExp[];
  /** Any line that matches is wrapper, such as a greeting. */
  lines: RegExp[];
}

export interface Parts {
  body: string;
  /** Each item is one stretch of text around or inside the body. */
  wrapper: string[];
}

const FRONT_MATTER = /^---[ \t]*\n[^\s:#]+:.*\n(?:.+\n){0,200}?---[ \t]*(?=\n|$)/;
const PROSE_FENCE = /^\s*(`{3,}|~{3,})\s*(markdown|md|text|txt)?\s*$/i;

/** Splits what a model wrote into the text that was asked for and what it put around that. */
export function splitWrapper(output: string, patterns: WrapperPatterns): Parts {
  const outer = splitOnce(output, patterns);
  const [first = '', ...rest] = outer.body.split('\n');
  const fence = PROSE_FENCE.exec(first)?.[1];
  const last = rest.pop()?.trim();
  const inside = rest.join('\n');
  // A text that starts with one block and ends with another is not enclosed.
  const firstFence = rest.find((line) => fence && line.startsWith(fence))?.trim();
  if (!fence || last !== fence || firstFence === fence) return outer;
  const inner = splitOnce(inside, patterns);
  return { body: inner.body, wrapper: [...outer.wrapper, first, ...inner.wrapper, fence] };
}

function splitOnce(output: string, patterns: WrapperPatterns): Parts {
  const text = output.trim();
  const frontMatter = FRONT_MATTER.exec(text)?.[0] ?? '';
  const lines = readLines(text.slice(frontMatter.length));
  const isWrapper = withBorders(lines, markWrapper(lines, patterns));
  const stretches: string[][] = [[frontMatter], []];
  const body: string[] = [];
  for (const [index, line] of lines.entries()) {
    if (isWrapper[index]) stretches.at(-1)?.push(line.text);
    else {
      body.push(line.text);
      if (isWrapper[index - 1]) stretches.push([]);
    }
  }
  const wrapper = stretches.map((stretch) => stretch.join('\n').trim()).filter(Boolean);
  return { body: body.join('\n').trim(), wrapper };
}

function markWrapper(lines: Line[], patterns: WrapperPatterns): boolean[] {
  const matches = (kind: keyof WrapperPatterns, text: string): boolean =>
    patterns[kind].some((each) => each.test(text));
  let droppedLevel: number | null = null;
  let sectionHasText = false;
  let bodyHasBegun = false;
  return lines.map((line) => {
    if (line.kind === 'heading' || line.kind === 'label') {
      if (matches('sections', line.title)) {
        droppedLevel = Math.min(droppedLevel ?? line.level, line.level);
        sectionHasText = false;
        return true;
      }
      if (matches('headings', line.title)) {
        droppedLevel = null;
        return true;
      }
    }
    if (droppedLevel !== null && endsSection(line, droppedLevel, !bodyHasBegun && sectionHasText)) {
      droppedLevel = null;
      if (line.kind === 'rule') return true;
    }
    if (line.kind === 'blank') return droppedLevel !== null;
    sectionHasText = true;
    const isWrapper = droppedLevel !== null || matches('lines', line.text);
    bodyHasBegun ||= !isWrapper && line.kind !== 'rule';
    return isWrapper;
  });
}

/** A section on top must end somewhere before the body, so there a rule or a `■` or `▶` heading ends it too. */
function endsSection(line: Line, level: number, isOnTop: boolean): boolean {
  if (line.kind === 'heading') return line.level <= level || (isOnTop && line.level >= LEVELS['■']);
  return isOnTop && line.kind === 'rule';
}

/** The rules and blank lines that set a wrapper off belong to it. */
function withBorders(lines: Line[], isWrapper: boolean[]): boolean[] {
  const marked = [...isWrapper];
  for (let index = 1; index < lines.length; index++) {
    const kind = lines[index]?.kind;
    marked[index] ||= Boolean(marked[index - 1]) && (kind === 'blank' || kind === 'rule');
  }
  // Going backwards, a blank line is taken only on the way to a rule, so that the body keeps its paragraph break.
  let next = lines.length;
  for (let index = lines.length - 1; index >= 0; index--) {
    if (lines[index]?.kind === 'blank') continue;
    if (lines[index]?.kind === 'rule' && marked[next]) marked.fill(true, index, next);
    next = index;
  }
  return marked;
}
