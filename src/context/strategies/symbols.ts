import { kindOf } from '../../files/path-kinds.ts';
import type { TextFile } from './files.ts';

const NAME = String.raw`([\p{L}_$][\p{L}\p{N}_$]*)(?![\p{L}\p{N}_$])`;
const MODIFIERS = String.raw`(?:(?:export|default|pub(?:\([\w ]+\))?|public|private|protected|internal|static|final|abstract|async|unsafe|const|extern|inline|local|open|override|sealed|data|case|suspend|partial|declare|typedef|readonly) )*`;
const KEYWORD =
  '(?:function\\*?|func|fun|fn|defp?|defmodule|defmacro|sub|class|interface|trait|protocol|record|object|module|type)';

/** Patterns stand in for parsers: one set serves most languages, and a miss only makes an outline poorer. */
const DEFINITIONS = Object.values({
  // This matches `pub fn parse`, `class Parser`, `func (p *Parser) Parse`, `def self.parse`.
  byKeyword: String.raw`^\s*${MODIFIERS}${KEYWORD} (?:\([^)]*\) )?(?:\w+[.:])*${NAME}(?! \w+ [a-z]+ [a-z])`,
  // This matches `struct Parser {`, but not C's `struct Parser *parser`.
  structure: String.raw`^\s*${MODIFIERS}(?:struct|enum|union) ${NAME}(?!\s*\*|\s+(?!implements|where)\w)`,
  // This matches `export const limit =`, at the top level only.
  variable: String.raw`^(?:export |pub )?(?:const|let|var|val|static) ${NAME} ?[:=](?!.*\brequire\()`,
  // This matches `exports.parse = function`, `MAX_SIZE = 5`, `#define MAX_SIZE`.
  assigned: String.raw`^(?:[\w$]+\.)+${NAME} = (?:async )?(?:function|\()|^([A-Z][A-Z\d_]+) ?[:=]|^#define (\w+)`,
  // This matches `public int parse(`.
  member: String.raw`^\s*(?:public|private|protected|internal) [^=(]*?(?<![\w$])${NAME} ?\(`,
  // This matches `async parse(text) {`.
  method: String.raw`^\s*(?:(?:static|async|get|set) )*${NAME}\([^()'"]*\)(?:: [^=;]+)? \{$`,
}).map((source) => new RegExp(source, 'u'));

/** This matches `static int *parse(char *text)` at the top level, where other languages have calls instead. */
const C_DEFINITIONS = [new RegExp(String.raw`^(?:[\w:<>,]+[ *&]+)*(?:\w+::)*${NAME}\([^;]*$`, 'u'), ...DEFINITIONS];
const C_FAMILY = /\.(c|cc|cpp|cu|cxx|dart|h|hh|hpp|m|mm)$/;
const HEADING = [/^#{1,3} (.{1,60})$/];
const NOT_NAMES = new Set(['_', 'if', 'for', 'while', 'switch', 'catch', 'function', 'return', 'with', 'extends']);
const LONGEST_DEFINITION = 240;

/** Returns the names that a file defines, or a document's headings, in order and once each. */
export function symbolsOf({ path, text }: TextFile): string[] {
  const patterns = patternsFor(path);
  const names = new Set<string>();
  for (const line of text.split('\n')) {
    const name = definedBy(line.slice(0, LONGEST_DEFINITION).trimEnd(), patterns);
    if (name && !NOT_NAMES.has(name)) names.add(name);
  }
  return [...names];
}

function patternsFor(path: string): RegExp[] {
  const kind = kindOf(path);
  if (kind === 'other') return [];
  if (kind === 'prose') return HEADING;
  return C_FAMILY.test(path) ? C_DEFINITIONS : DEFINITIONS;
}

function definedBy(line: string, patterns: readonly RegExp[]): string | undefined {
  for (const pattern of patterns) {
    const match = pattern.exec(line);
    if (match) return match.slice(1).find(Boolean);
  }
  return undefined;
}
