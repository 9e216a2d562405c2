/** A line's `title` is without marks or emphasis. */
export type Line = { text: string } & (
  | { kind: 'heading'; title: string; level: number }
  /** A label is all bold, all in brackets, or up to two words and a colon. It can name a part, but is no heading. */
  | { kind: 'label'; title: string; level: number }
  | { kind: 'prose' | 'blank' | 'rule' | 'fence' | 'code' }
);

/** Marked headings and labels rank below Markdown's six levels. */
export const LEVELS = { '■': 7, '▶': 8, label: 9 } as const;

const FENCE = /^ {0,3}(`{3,}(?=[^`]*$)|~{3,})/;
const HASH_HEADING = /^ {0,3}(#{1,6})[ \t]+(\S.*)/;
/** `▶` is often followed by the selector that makes it an emoji. */
const MARK_HEADING = /^\s*(?:\*\*)?([■▶])\uFE0F?\s*(\S.*)/;
const UNDERLINE = /^ {0,3}={3,}\s*$/;
const RULE = /^(-{3,}|\*{3,}|_{3,})$/;
const LABEL = /^(\*\*[^*]+\*\*:?|\[[^\]]+\]|【[^】]+】|[^\s:]+(?: [^\s:]+)?:)$/;

/** Reads the text line by line, since `■` and `▶` headings are no part of Markdown. */
export function readLines(text: string): Line[] {
  const texts = text.split('\n');
  let fence: string | null = null;
  return texts.map((line, index): Line => {
    const marks = FENCE.exec(line)?.[1];
    if (fence !== null) {
      if (!marks?.startsWith(fence) || line.trim() !== marks) return { text: line, kind: 'code' };
      fence = null;
      return { text: line, kind: 'fence' };
    }
    fence = marks ?? null;
    return marks ? { text: line, kind: 'fence' } : outsideCode(line, texts[index + 1] ?? '');
  });
}

function outsideCode(text: string, next: string): Line {
  const trimmed = text.trim();
  if (trimmed === '') return { text, kind: 'blank' };
  if (RULE.test(trimmed.replaceAll(' ', ''))) return { text, kind: 'rule' };
  const [, hashes, hashTitle = ''] = HASH_HEADING.exec(text) ?? [];
  if (hashes) return { text, kind: 'heading', title: bare(hashTitle), level: hashes.length };
  const [, mark, markTitle = ''] = MARK_HEADING.exec(text) ?? [];
  if (mark === '■' || mark === '▶') return { text, kind: 'heading', title: bare(markTitle), level: LEVELS[mark] };
  if (UNDERLINE.test(next)) return { text, kind: 'heading', title: bare(trimmed), level: 1 };
  if (LABEL.test(trimmed)) return { text, kind: 'label', title: bare(trimmed), level: LEVELS.label };
  return { text, kind: 'prose' };
}

/** Strips emphasis, brackets, closing hashes and a final colon. */
function bare(title: string): string {
  return title
    .replace(/[*`[\]【】]|(?<=\s)#+$/g, '')
    .trim()
    .replace(/:$/, '');
}

/** A question mark in a URL or in `a?.b` does not count. */
const QUESTION_MARK = /？|\?(?![\w.=])/;
const NUMBERED_QUESTION = /^\s*(?:[-*]\s+)?(?:\*\*)?(?:Q|질문)\s?\d*\s?[.:)：]/;

const HELPING_VERB = 'is|are|was|were|does|did|can|could|should|will|would';
/** An English question has the verb before its subject, as in "Do I need it". "How to apply" is no question. */
const ENGLISH = new RegExp(
  `^(?:(?:wh(?:at|y|en|ere|ich|o)|how(?: much| many| long| often)?) (?:do|${HELPING_VERB})|do (?:i|you|we|they)|${HELPING_VERB}) `,
  'i',
);

/**
 * Korean asks by its verb ending. The text is decomposed, so that a syllable's final consonant can be matched alone:
 * -ㄹ까(요), -ㅂ니까 and -ㄴ가요; then -인가 and its like, and -나요, less the plain verbs that end the same way.
 */
const KOREAN = new RegExp(
  '(?:\u11AF까(?:요)?|\u11B8니까|\u11AB가요|\\S(?:인|는|은)가|(?<!만|끝|떠|어|아|타|신)나요)$'.normalize('NFD'),
);

const FAQ_TITLE =
  /\bFAQs?\b|\bQ\s?(?:&|n)\s?A\b|frequently asked|common questions|자주\s?(?:묻는|하는)\s?질문|질의\s?응답/i;

export function isQuestion(title: string): boolean {
  if (QUESTION_MARK.test(title) || NUMBERED_QUESTION.test(title)) return true;
  const words = title.match(/[\p{L}\p{M}]+/gu)?.join(' ') ?? '';
  return ENGLISH.test(words) || KOREAN.test(words.normalize('NFD'));
}

/** A block is a section with a title such as "FAQ", or a run of "Q." lines outside of one. */
export function countFaqBlocks(lines: readonly Line[]): number {
  let blocks = 0;
  /** A heading of this level or a higher one ends the open block, unless it is one of its questions. */
  let open: number | null = null;
  for (const line of lines) {
    if (line.kind === 'code') continue;
    const isTitled = line.kind === 'heading' || line.kind === 'label';
    if (NUMBERED_QUESTION.test(isTitled ? line.title : line.text)) {
      if (open === null) blocks++;
      open ??= Infinity;
    } else if (isTitled && FAQ_TITLE.test(line.title) && (open === null || line.level <= open)) {
      blocks++;
      open = line.level;
    } else if (line.kind === 'heading' && line.level <= (open ?? 0) && !isQuestion(line.title)) open = null;
  }
  return blocks;
}

const segmenter = new Intl.Segmenter('en', { granularity: 'grapheme' });

/** V8 copies the whole input for each segment, so a long text is read through a short window. */
const WINDOW = 256;

/** Counts characters as a reader does: a Hangul syllable, a flag or a family emoji is one, however it is encoded. */
export function countCharacters(text: string): number {
  let characters = 0;
  for (let start = 0; start < text.length; ) {
    // The last character in the window may go on past it, so the next window begins there.
    const whole = [...segmenter.segment(windowAt(text, start, WINDOW))].slice(0, -1);
    characters += Math.max(whole.length, 1);
    start += whole.reduce((length, { segment }) => length + segment.length, 0) || firstLength(text, start);
  }
  return characters;
}

/** Returns the length of one character that fills the window or ends the text. */
function firstLength(text: string, start: number): number {
  for (let size = WINDOW; ; size *= 2) {
    const window = windowAt(text, start, size);
    const length = segmenter.segment(window).containing(0)?.segment.length ?? window.length;
    if (length < window.length || start + length >= text.length) return length;
  }
}

/** A window never ends between the halves of a surrogate pair. */
function windowAt(text: string, start: number, size: number): string {
  const end = start + size;
  const splitsPair = (text.codePointAt(end - 1) ?? 0) > 0xffff;
  return text.slice(start, splitsPair ? end + 1 : end);
}
