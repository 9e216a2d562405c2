/** One line of a model's text. `title` is without marks or emphasis. */
export type Line = { text: string } & (
  | { kind: 'heading'; title: string; level: number }
  /** A line that is all bold or all in brackets, or up to two words and a colon. It can name a part, but is no heading. */
  | { kind: 'label'; title: string; level: number }
  | { kind: 'prose' | 'blank' | 'rule' | 'fence' | 'code' }
);

/** Below Markdown's six levels. */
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

/** Without emphasis, brackets, closing hashes and a final colon. */
function bare(title: string): string {
  return title
    .replace(/[*`[\]【】]|(?<=\s)#+$/g, '')
    .trim()
    .replace(/:$/, '');
}
