import type { Line } from './lines.ts';

/** Not the one in a URL or in `a?.b`. */
const QUESTION_MARK = /？|\?(?![\w.=])/;
const NUMBERED_QUESTION = /^\s*(?:[-*]\s+)?(?:\*\*)?(?:Q|질문)\s?\d*\s?[.:)：]/;

const HELPING_VERB = 'is|are|was|were|does|did|can|could|should|will|would';
/** The verb before its subject, as in "What is a deductible" and "Do I need it". "How to apply" is no question. */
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
