import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, extname } from 'node:path';
import type { Parser, TreeCursor } from 'web-tree-sitter';
import { packageFile } from '../../files/package.ts';
import type { SyntaxNode } from './nodes.ts';

/** TypeScript counts as JavaScript, since its grammar only adds to that one. */
export type Language = 'javascript' | 'python' | 'go' | 'rust';

export interface Syntax {
  language: Language;
  isTypeScript: boolean;
  text: string;
  root: SyntaxNode;
  /** The parser had to skip or invent some text. */
  hasErrors: boolean;
}

const GRAMMARS: [extension: RegExp, grammar: string, language: Language][] = [
  [/^\.([cm]?js|jsx)$/, 'javascript', 'javascript'],
  [/^\.[cm]?ts$/, 'typescript', 'javascript'],
  [/^\.tsx$/, 'tsx', 'javascript'],
  [/^\.py$/, 'python', 'python'],
  [/^\.go$/, 'go', 'go'],
  [/^\.rs$/, 'rust', 'rust'],
];
const MAX_CHARACTERS = 1_000_000;
/** Trees are walked by recursion, so a deeper one could overflow the stack. */
const MAX_DEPTH = 500;
/** Recovering from errors can take quadratic time. The parser reports progress about every hundred steps. */
const MAX_PROGRESS_REPORTS = 50_000;

let runtime: Promise<typeof import('web-tree-sitter')> | undefined;
const parsers = new Map<string, Promise<Parser>>();

export function languageOf(path: string): Language | null {
  return GRAMMARS.find(([extension]) => extension.test(extname(path)))?.[2] ?? null;
}

/** Returns null for a language with no grammar here, and for a text that is too large or too deeply nested. */
export async function parse(path: string, text: string): Promise<Syntax | null> {
  const [, grammar, language] = GRAMMARS.find(([extension]) => extension.test(extname(path))) ?? [];
  if (!grammar || !language || text.length > MAX_CHARACTERS) return null;
  const loading = parsers.get(grammar) ?? loadParser(grammar);
  parsers.set(grammar, loading);
  const parser = await loading;
  let reports = 0;
  // A parser that was cancelled would otherwise resume its last text.
  parser.reset();
  const tree = parser.parse(text, null, { progressCallback: () => ++reports > MAX_PROGRESS_REPORTS });
  if (!tree) return null;
  const cursor = tree.walk();
  try {
    const copy = copyTree(cursor, text);
    return copy && { ...copy, text, language, isTypeScript: grammar === 'typescript' || grammar === 'tsx' };
  } finally {
    cursor.delete();
    tree.delete();
  }
}

/** Copies the tree out of WebAssembly's memory, so that no caller has anything to free. */
function copyTree(cursor: TreeCursor, text: string): Pick<Syntax, 'root' | 'hasErrors'> | null {
  let hasErrors = false;
  const copy = (parent: SyntaxNode | null, depth: number): SyntaxNode | null => {
    const { nodeType: type, nodeIsNamed: isNamed, currentFieldName: field, startIndex: start, endIndex: end } = cursor;
    const node: SyntaxNode = { type, isNamed, field, start, end, text: text.slice(start, end), parent, children: [] };
    hasErrors ||= type === 'ERROR' || (start === end && cursor.nodeIsMissing);
    if (!cursor.gotoFirstChild()) return node;
    do {
      const child = depth < MAX_DEPTH ? copy(node, depth + 1) : null;
      if (!child) return null;
      node.children.push(child);
    } while (cursor.gotoNextSibling());
    cursor.gotoParent();
    return node;
  };
  const root = copy(null, 0);
  return root && { root, hasErrors };
}

async function loadParser(grammar: string): Promise<Parser> {
  runtime ??= import('web-tree-sitter').then(async (library) => {
    await library.Parser.init({ locateFile: () => findWasm('web-tree-sitter/web-tree-sitter.wasm') });
    return library;
  });
  const library = await runtime;
  const bytes = readFileSync(findWasm(`@vscode/tree-sitter-wasm/wasm/tree-sitter-${grammar}.wasm`));
  return new library.Parser().setLanguage(await library.Language.load(bytes));
}

/** The build copies these files into `dist`. Source that runs unbuilt finds them in their packages. */
function findWasm(specifier: string): string {
  const built = packageFile('dist', basename(specifier));
  return existsSync(built) ? built : createRequire(import.meta.url).resolve(specifier);
}
