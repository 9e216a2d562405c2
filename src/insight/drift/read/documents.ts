import { readdirSync, realpathSync, statSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { UsageError } from '../../../core/errors.ts';
import { readUserFile } from '../../../files/read.ts';
import { type Checkout, isForeign, isInside, parentOf, resolveFrom } from '../repository/checkout.ts';
import { type Markdown, parseMarkdown, type Sentence, type Span } from './markdown.ts';

export interface Document extends Markdown {
  /** Relative to the checkout. */
  file: string;
  /** The folder that its relative paths start from. */
  folder: string;
  text: string;
}

const INSTRUCTION_FILE = /(^|\/)(CLAUDE|CLAUDE\.local|AGENTS|GEMINI)\.md$/;
const LARGEST_KB = 512;
/** An import of anything else, such as `@package.json`, holds no instructions. */
const PROSE_FILE = /(\.(md|mdx|mdc|markdown|txt)|(^|\/)[A-Z]+)$/;
/** It speaks of the past on purpose. */
const CHANGELOG = /(^|\/)(changelog|changes|history)\b/i;

/** The instruction files, or the one file given, followed by what they import. Each is read once. */
export function readDocuments(checkout: Checkout, file?: string): Document[] {
  const documents = new Map<string, Document>();
  const pending = file === undefined ? instructionFiles(checkout) : [];
  const add = (real: string): void => {
    const document = readDocument(checkout.root, real);
    documents.set(real, document);
    const imports = document.sentences
      .flatMap(importsIn)
      .filter(({ text }) => PROSE_FILE.test(text) && !CHANGELOG.test(text));
    pending.push(...imports.flatMap(({ text }) => resolveFrom([document.folder], text)));
  };
  if (file !== undefined) add(realFile(checkout.root, file) ?? relative(checkout.root, resolve(checkout.root, file)));
  for (const next of pending) {
    const real = realFile(checkout.root, next);
    if (real !== null && !documents.has(real)) add(real);
  }
  return [...documents.values()];
}

/** The paths that follow an `@` outside code. Some are no imports, but people or packages. */
export function importsIn(sentence: Sentence): Span[] {
  return [...sentence.prose.matchAll(/(?<=(?:^|[\s(*])@)[\p{L}\p{N}_./-]*[\p{L}\p{N}_]/gu)].map((match) => ({
    text: match[0],
    offset: sentence.offset + match.index,
  }));
}

function instructionFiles(checkout: Checkout): string[] {
  // At the top they count even if ignored, or in another letter case. Deeper, `agents.md` is most often a manual.
  const anyCase = new RegExp(INSTRUCTION_FILE, 'i');
  const top = readdirSync(checkout.root).filter((name) => anyCase.test(name));
  const listed = [...checkout.files].filter((file) => INSTRUCTION_FILE.test(file) && !isForeign(file));
  return [...top.sort(), ...listed.sort()];
}

/** Follows links, since CLAUDE.md is often one to AGENTS.md. Null unless it ends at a file inside the checkout. */
function realFile(root: string, file: string): string | null {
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
  const folder = isInside(file, '..') ? '' : parentOf(file);
  return { file, folder, text, ...parseMarkdown(text, file) };
}
