import { BLANK, type Sentence, type Setting, type Span } from './markdown.ts';

/**
 * How a text stands to a thing that it mentions.
 * - `present`: it takes the thing to be there.
 * - `possible`: an example, a plan, or something for the reader or a program to make.
 * - `absent`: it says itself that the thing is gone, unwanted or somewhere else.
 */
export type Stance = 'present' | 'possible' | 'absent';

/** The words of a list, as a set. */
export function words(list: string): Set<string> {
  return new Set(list.split(/\s+/));
}

/** Matches any of the comma-separated phrases, as whole words in any case. A phrase may be a pattern. */
export function phrases(...lists: string[]): RegExp {
  const choices = lists.flatMap((list) => list.split(', '));
  return new RegExp(`(?<![a-z0-9_/-])(?:${choices.join('|')})(?![a-z0-9_/-])`, 'i');
}

/** Anywhere in the sentence. */
const GONE = phrases(
  'removed, deleted, renamed, replac(?:e[ds]|ing), never (?:landed|existed|shipped), retired, dropped, superseded, migrated, moved, merged into, no longer, gone',
  "formerly, former, previously, used to be, used to live, originally, does not exist, doesn't exist, do not exist",
  'not exist, not committed, not tracked, not checked in, untracked, git-?ignored, not used, not in this',
  '없음, 없다, 已删除, 已移除, 已废弃, 不存在, 削除, 廃止, 삭제, 제거, 폐기, eliminado, removido, supprimé, entfernt',
);
/** Shortly before the mention, in its clause. */
const REFUSED = phrases(
  "no, not, never, don't, avoid, without, instead of, rather than, unlike, over, nor, neither, vs, versus",
  '❌, 不要, 禁止',
);
const CLAUSE_START = /[;:—|]| - |\bbut\b|, (?:use|run|see|go|put|always)\b/;
const NEARBY_WORDS = 6;
/** "Never edit X" still takes X to be there. */
const PROTECTED = phrases('edit, modify, touch, change, delete, remove, bypass, skip, forget, break, outside');
/** So does "never commit without X". */
const REQUIRED = /\b(?:never|not|don't)\b.*\bwithout\b/i;
/** In a note on a move, these lead to the new name. */
const NEW_NAME = /(?:\b(?:to|into|by|with|now(?: \w+){0,2})|→|->)[\s*]*$/i;
const ELSEWHERE = phrases(
  'upstream, sibling, (?:that|another|other|separate|external|their|target|consumer|downstream) (?:repo|project)\\w*',
  "user's, users', on the server, in the container, home directory, hosted (?:at|on), memory file",
);

const EXAMPLE = phrases(
  'e\\.g\\.?, eg, ex[.:], examples?, for instance, such as, like, say, sample, hypothetical, following, imagine, named, naming',
  '例, 例如, 如, 示例, 예, 예시, ejemplo, exemplo, exemple, z\\.B\\., например',
);
const ANY_ONE = /\b(?:an?|another|any|as) \**$/i;
const AUTHORING = phrases(
  'creat(?:e|ing), writ(?:e|ing), cop(?:y|ies|ied), new, becomes?, rename, extract, split, ✅',
  '创建, 新建, 作成, crear, criar, créer',
);
const OUTPUT = phrases(
  'creat(?:es|ed), generat(?:e|es|ed|ing), writ(?:es|ten), sav(?:e|es|ed|ing), produc(?:e|es|ed), outputs?, emits?',
  'scaffolds?, installs?, downloads?, 生成, 생성',
);
/** "Create pages in X/" makes the pages, and takes X to be there. */
const PUT_IN = /\b(?:in|under|inside)(?: the)?[\s*]*$/i;
/** "Create a page with X" makes no X either. */
const CONSULTED = /\b(?:through|via|from|with|using|use|see|read|run|follow|update|edit)[\s*]*$/i;
/** "Add X" makes X, where "add a route to X" does not. */
const ADDED =
  /\b(?:add|adds|adding|make|touch)(?: an?| the)?(?: \w+)?(?: file| folder| directory)?(?<! to| in)[\s*:]*$/i;
const MADE = phrases(
  '(?:is|are|gets?|be|auto|when|once)[ -]?(?:\\w+ly )?(?:created|generated|written|built|produced), \\(generated',
  'at runtime, on first, 创建, 生成, 作成, 書き出, 出力, 생성, 만들',
);
const UNCERTAIN = phrases(
  'optional, optionally, planned, proposed, future, todo, tbd, not yet, coming soon, to be \\w+ed, will, would, could',
  'if\\s+(?:\\S+\\s+){0,5}(?:exists?|present|needed|missing|available|any|applicable), when (?:present|needed|added), consider',
  'recommended, suggested, 待, 建议, 需添加, 计划, 可选, 予定, 検討, 考虑, 예정, 고려',
);

const PAST_SECTION = phrases(
  '^#+\\W*(?:\\w+ )?(?:change ?log|history)\\W*$, removed, deleted, renamed, migration notes?, (?:recent|latest|previous) (?:changes|updates?)',
  "anti-?patterns?, don'ts, forbidden, avoid, do not use, old (?:name|path), 变更记录, 更新日志",
);
const POSSIBLE_SECTION = phrases(
  'examples?, sample, template, planned, proposed, future, roadmap, suggested, typical, expected',
  '(?:target|desired|ideal|output|generated) (?:\\w+ )?(?:structure|layout|architecture|files), next steps, e\\.g\\.',
  'naming, recommend\\w+, to ?do, 建议, 待, add(?:ing)? (?:an? )?new, creat(?:e|ing) (?:an?|new), would, will, ^\\W*create, 添加新, 新增, 创建, 示例, 예시, 예정, 例',
);

/** Reads the words around a mention, and those above its sentence. */
export function stanceOn(mention: Span, sentence: Sentence): Stance {
  const own = stanceBetween(...wordsAround(mention, sentence));
  const setting = stanceOfSetting(sentence);
  return own === 'absent' || setting === 'present' ? own : setting;
}

/** Unlike a package or a script, a file may be something for the reader or a program to make. */
export function stanceOnPath(mention: Span, sentence: Sentence): Stance {
  const stance = stanceOn(mention, sentence);
  if (stance !== 'present') return stance;
  const [before, after] = wordsAround(mention, sentence);
  const isHome = mention.text.endsWith('/') && PUT_IN.test(before) && !OUTPUT.test(before);
  const isMade = (AUTHORING.test(before) || OUTPUT.test(before)) && !isHome && !CONSULTED.test(before);
  return isMade || ADDED.test(before) || MADE.test(after) ? 'possible' : 'present';
}

/** The stance of the words that come before and after a mention. */
export function stanceBetween(before: string, after: string): Stance {
  const around = `${before} ${after}`;
  const isOldName = /^\W*(?:→|->)\s*\ufffc/.test(after) || /\bwas\W*$/.test(before);
  if (isOldName || (GONE.test(around) && !NEW_NAME.test(before)) || ELSEWHERE.test(around)) return 'absent';
  const clause = before.split(CLAUSE_START).at(-1) ?? '';
  const nearby = clause.trim().split(/\s+/).slice(-NEARBY_WORDS).join(' ');
  if (REFUSED.test(nearby) && !PROTECTED.test(nearby) && !REQUIRED.test(clause)) return 'absent';
  return EXAMPLE.test(before) || ANY_ONE.test(before) || UNCERTAIN.test(around) ? 'possible' : 'present';
}

export function stanceOfSetting({ headings, leads }: Setting): Stance {
  // The title names the project, and says nothing of any one section.
  const sections = headings.filter((heading, index) => index > 0 || !heading.startsWith('# '));
  const labels = [...sections, ...leads.map(lastSentence)].map((label) => label.replace(/`[^`]*`/g, ''));
  if (labels.some((label) => PAST_SECTION.test(label) || ELSEWHERE.test(label))) return 'absent';
  return labels.some((label) => POSSIBLE_SECTION.test(label)) ? 'possible' : 'present';
}

function lastSentence(text: string): string {
  return text.split(/(?<!e\.g)[.!?]\s+(?=\S)/).at(-1) ?? '';
}

function wordsAround(mention: Span, { prose, offset }: Sentence): [before: string, after: string] {
  const start = mention.offset - offset;
  // The last blank is the mention's own backtick.
  const end = prose[start - 1] === BLANK ? start - 1 : start;
  return [prose.slice(0, end), prose.slice(start + mention.text.length)];
}
