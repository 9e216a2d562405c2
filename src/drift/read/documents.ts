import { readdirSync, realpathSync, statSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { UsageError } from '../../core/errors.ts';
import { readUserFile } from '../../files/read.ts';
import { INSTRUCTION_FILE } from '../report.ts';
import { type Checkout, isForeign, isInside, parentOf, resolveFrom } from '../repository/checkout.ts';
import { type Markdown, parseMarkdown, type Sentence, type Span } from './markdown.ts';

export interface Document extends Markdown {
  /** The path is relative to the checkout. */
  file: string;
  /** The document's relative paths start from this folder. */
  folder: string;
  text: string;
}

const LARGEST_KB = 512;
const LONGEST_SHORT_TEXT = 2500;
/** A file in one of these speaks for the whole project. */
export const PROJECT_FOLDER = /^(\.\w+|docs?)?$/;
/** An import of anything else, such as `@package.json`, holds no instructions. */
const PROSE_FILE = /(\.(md|mdx|mdc|markdown|txt)|(^|\/)[A-Z]+)$/;
const INSERTING_TOOLS = 'bmad|openspec|beads|nx|gitnexus|flow-next|nextjs|vite plus|backlog\\.md';
/** Those tools, Laravel Boost and claude-mem insert text between such marks. It is not about this project's files. */
const TOOL_MARK = new RegExp(
  `^ {0,3}(?:</?([a-z]+-[a-z]+-(?:guidelines|context))>|<!--(?=.*\\b(?:begin|start|end)\\b).*?\\b(${INSERTING_TOOLS})\\b.*-->)[ \\t]*$`,
  'gim',
);
/** Matches a tag such as `<stack>`, alone on its line. What a sample's tag holds stays unread. */
const SECTION_TAG =
  /^ {0,3}<\/?(?![\w-]*(?:example|sample|template|output|bad)|pre>|script>|style>)[a-z][\w-]*>[ \t]*$/gim;
/** A changelog speaks of the past on purpose. */
const CHANGELOG = /(^|\/)(changelog|changes|history)\b/i;

/** Returns the instruction files, or the one file given, followed by what they import. Each is read once. */
export async function readDocuments(root: string, listing: Promise<Checkout>, file?: string): Promise<Document[]> {
  const documents = new Map<string, Document>();
  const imported: string[] = [];
  const add = (real: string | null): void => {
    if (real === null || documents.has(real)) return;
    const document = readDocument(root, real);
    documents.set(real, document);
    for (const { text } of document.sentences.flatMap(importsIn)) {
      if (PROSE_FILE.test(text) && !CHANGELOG.test(text)) imported.push(...resolveFrom([document.folder], text));
    }
  };
  if (file === undefined) {
    // The top files are parsed while git is still listing the rest.
    for (const top of listTopFiles(root)) add(resolveFile(root, top));
    const nested = (await listing).matching(INSTRUCTION_FILE).filter((each) => !isForeign(each));
    for (const each of nested.sort()) add(resolveFile(root, each));
  } else add(resolveFile(root, file) ?? relative(root, resolve(root, file)));
  for (const each of imported) add(resolveFile(root, each));
  return [...documents.values()];
}

/** Returns the paths that follow an `@` outside code. Some are no imports, but people or packages. */
export function importsIn(sentence: Sentence): Span[] {
  if (!sentence.prose.includes('@')) return [];
  return [...sentence.prose.matchAll(/(?<=(?:^|[\s(*])@)[\p{L}\p{N}_./-]*[\p{L}\p{N}_]/gu)].map((match) => ({
    text: match[0],
    offset: sentence.offset + match.index,
  }));
}

/** Tells whether it is the instruction file of one folder, as opposed to the whole project's or an imported one. */
export function isNested({ file, folder }: Document): boolean {
  return INSTRUCTION_FILE.test(file) && !PROJECT_FOLDER.test(folder);
}

/** A short document keeps to its own project. It has no room for others, or for advice. */
export function isShort({ text }: Document): boolean {
  return text.length <= LONGEST_SHORT_TEXT;
}

/** At the top, they count even if ignored or in another letter case. Deeper, `agents.md` is most often a manual. */
function listTopFiles(root: string): string[] {
  const anyCase = new RegExp(INSTRUCTION_FILE, 'i');
  return readdirSync(root)
    .filter((name) => anyCase.test(name))
    .sort();
}

/** Follows links, since CLAUDE.md is often one to AGENTS.md. Only a file inside the checkout counts. */
function resolveFile(root: string, file: string): string | null {
  try {
    const real = realpathSync(resolve(root, file));
    const path = relative(realpathSync(root), real);
    return statSync(real).isFile() && !isInside(path, '..') ? path : null;
  } catch {
    return null;
  }
}

function readDocument(root: string, file: string): Document {
  const text = readUserFile(join(root, file));
  if (Buffer.byteLength(text) > LARGEST_KB * 1024) {
    throw new UsageError(`${file} is larger than the limit of ${LARGEST_KB} KB for instructions. Split it up.`);
  }
  // Editors and chat windows put no-break spaces where a command needs plain ones.
  const spaced = text.replaceAll('\u00a0', ' ');
  const folder = isInside(file, '..') ? '' : parentOf(file);
  return { file, folder, text, ...parseMarkdown(withoutSectionTags(withoutToolText(spaced)), file) };
}

/** Markdown would take all that follows such a tag, up to a blank line, for HTML. */
function withoutSectionTags(text: string): string {
  return text.replace(SECTION_TAG, (tag) => ' '.repeat(tag.length));
}

/** Blanks the text from a tool's first mark to its last, so that every offset stays. */
function withoutToolText(text: string): string {
  const starts = new Map<string | undefined, number>();
  let rest = text;
  for (const { 1: tag, 2: tool = tag, index } of text.matchAll(TOOL_MARK)) {
    const start = starts.get(tool?.toLowerCase());
    if (start === undefined) starts.set(tool?.toLowerCase(), index);
    else rest = `${rest.slice(0, start).padEnd(index - 1)}\n${rest.slice(index)}`;
  }
  return rest;
}
