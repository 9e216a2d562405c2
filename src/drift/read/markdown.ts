import type { Code, Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { assertShallowMarkdown } from '../../files/markdown.ts';

/** A span is a piece of the document, and where in its text the piece starts. */
export interface Span {
  text: string;
  offset: number;
}

/** What stands above a piece of text says what that text is about. */
export interface Setting {
  /** The outermost heading comes first. */
  headings: string[];
  /** A lead introduces the text: a parent bullet, the paragraph before its list or block, or its table's header. */
  leads: string[];
}

/** A heading and a table row count as sentences too. */
export interface Sentence extends Span, Setting {
  /** The prose is `text` with code and link targets blanked out, so that offsets agree. */
  prose: string;
  code: Span[];
  links: Span[];
  /** Only earlier sentences of the same paragraph count. */
  earlier: string;
}

export interface Block extends Setting {
  language: string;
  /** What follows the opening fence may name the file that the block shows. */
  info: string;
  lines: Span[];
}

export interface Markdown {
  sentences: Sentence[];
  blocks: Block[];
}

/** In `prose`, each character of code or of a link target becomes a blank. */
export const BLANK = '\ufffc';

const IGNORE_MARK = /<!--\s*drift-ignore\s*-->/;
/** Nothing here needs emphasis, and matching it up takes quadratic time. */
const WITHOUT_EMPHASIS = { disable: { null: ['attention'] } };
const LONGEST_SENTENCE = 2000;
const LONGEST_LEAD = 400;
const SENTENCE_END = new RegExp(
  [
    String.raw`(?<!\b(?:e\.g|i\.e|ex|vs|etc))[.!?]\s+`,
    '。',
    // A line of its own starts a sentence, where a wrapped one does not.
    String.raw`\n(?=[ \t>]*[A-Z|*@\P{ASCII}])(?![ \t>]*${BLANK})`,
  ].join('|'),
  'gu',
);

/** Splits a document into sentences and code blocks, each with its setting. */
export function parseMarkdown(text: string, name: string): Markdown {
  assertShallowMarkdown(text, name);
  const markdown: Markdown = { sentences: [], blocks: [] };
  const headings: string[] = [];
  const source = (node: Nodes): string => text.slice(startOf(node), endOf(node));

  function visit(nodes: readonly Nodes[], outer: string[]): void {
    for (const [index, node] of nodes.entries()) {
      const previous = nodes[index - 1];
      if (previous?.type === 'html' && IGNORE_MARK.test(previous.value)) continue;
      const introduced = previous?.type === 'paragraph' && (node.type !== 'paragraph' || source(node).startsWith('|'));
      const leads = introduced ? [...outer, source(previous).slice(-LONGEST_LEAD)] : outer;
      if (node.type === 'heading') headings.length = node.depth;
      if (node.type === 'heading') headings[node.depth - 1] = source(node).slice(0, LONGEST_LEAD);
      const setting = { headings: headings.filter(Boolean), leads };
      if (node.type === 'code') markdown.blocks.push({ ...setting, ...readBlock(node, text) });
      else if (node.type === 'heading' || node.type === 'paragraph' || node.type === 'definition') {
        for (const sentence of readSentences(node, text, setting)) markdown.sentences.push(sentence);
      } else if ('children' in node) visit(node.children, leads);
    }
  }

  visit(fromMarkdown(text, { extensions: [WITHOUT_EMPHASIS] }).children, []);
  return markdown;
}

function readBlock(node: Code, text: string): Pick<Block, 'language' | 'info' | 'lines'> {
  const fenced = /[`~]/.test(text.charAt(startOf(node)));
  let cursor = fenced ? text.indexOf('\n', startOf(node)) + 1 : startOf(node);
  const lines = node.value.split('\n').map((line) => {
    // The parser has taken off the indentation of any list around the block, so a line is placed by its end.
    const end = text.indexOf('\n', cursor);
    cursor = (end === -1 ? text.length : end) + 1;
    return { text: line, offset: cursor - 1 - line.length };
  });
  return { language: node.lang?.toLowerCase() ?? '', info: `${node.lang ?? ''} ${node.meta ?? ''}`, lines };
}

function readSentences(node: Nodes, text: string, setting: Setting): Sentence[] {
  const start = startOf(node);
  const source = text.slice(start, endOf(node));
  const { code, links, hidden } = readInline(node, text);
  const characters = source.split('');
  for (const span of hidden) characters.fill(BLANK, span.offset - start, span.offset - start + span.text.length);
  const prose = characters.join('');
  const header = source.startsWith('|') ? source.split('\n', 1) : [];
  const ends = [...prose.matchAll(SENTENCE_END)].map((match) => match.index + match[0].length);
  const sentences: Sentence[] = [];
  let from = 0;
  for (const to of [...ends, source.length]) {
    const within = (span: Span): boolean => span.offset < start + to;
    const sentence = {
      headings: setting.headings,
      leads: [...setting.leads, ...header],
      text: source.slice(from, to),
      offset: start + from,
      prose: prose.slice(from, to),
      code: takeWhile(code, within),
      links: takeWhile(links, within),
      earlier: source.slice(Math.max(0, from - LONGEST_LEAD), from),
    };
    const lineEnd = source.indexOf('\n', to - 1);
    const marked = IGNORE_MARK.test(source.slice(from, lineEnd === -1 ? undefined : lineEnd));
    if (!marked && to - from <= LONGEST_SENTENCE) sentences.push(sentence);
    from = to;
  }
  return sentences;
}

function readInline(root: Nodes, text: string): Record<'code' | 'links' | 'hidden', Span[]> {
  const found: Record<'code' | 'links' | 'hidden', Span[]> = { code: [], links: [], hidden: [] };
  const pending = [root];
  for (let node = pending.pop(); node; node = pending.pop()) {
    const whole = { text: text.slice(startOf(node), endOf(node)), offset: startOf(node) };
    if (node.type === 'inlineCode') {
      found.code.push({ text: node.value, offset: whole.offset + Math.max(0, whole.text.indexOf(node.value)) });
      found.hidden.push(whole);
    } else if ('url' in node) {
      const target = { text: node.url, offset: whole.offset + Math.max(0, whole.text.lastIndexOf(node.url)) };
      found.links.push(target);
      // The label of a link to another site may well be one of that site's paths.
      found.hidden.push(node.url.includes('://') && /[/`]/.test(whole.text.replace(node.url, '')) ? whole : target);
      if (node.url.includes('://')) continue;
    } else if (node.type === 'html' && node.value.startsWith('<!--')) found.hidden.push(whole);
    if ('children' in node) for (const child of node.children.toReversed()) pending.push(child);
  }
  found.links.sort((a, b) => a.offset - b.offset);
  return found;
}

function takeWhile(spans: Span[], test: (span: Span) => boolean): Span[] {
  const end = spans.findIndex((span) => !test(span));
  return spans.splice(0, end === -1 ? spans.length : end);
}

function startOf(node: Nodes): number {
  return node.position?.start.offset ?? 0;
}

function endOf(node: Nodes): number {
  return node.position?.end.offset ?? 0;
}
