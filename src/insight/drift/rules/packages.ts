import { listed } from '../../../core/text.ts';
import type { Sentence, Span } from '../read/markdown.ts';
import { phrases, stanceOn } from '../read/wording.ts';
import { isForeign } from '../repository/checkout.ts';
import { packageKey } from '../repository/dependencies.ts';
import type { Manifest } from '../repository/manifests.ts';
import type { NameSuspect, Proof } from '../suspect.ts';
import type { Context } from './context.ts';
import { ALIASES, ALSO_ENGLISH, KNOWN } from './known.ts';
import { kindOf } from './path-shape.ts';

const PACKAGE_NAME = /^(?:@[a-z][\w-]*\/|[a-z]+\.[a-z]+\/[\w./-]+\/)?[a-z][\w.-]*[a-z\d]$/i;
const WORD = /(?<![\w./@-])[A-Za-z][\w-]*(?:\.(?:js|IO|io))?(?![\w/-]|\.\w)/g;
/** "Redux DevTools" is not Redux, though "Redux Toolkit" and "Tailwind CSS" are what they start with. */
const OTHER_PRODUCT = /^ (?!CSS|ORM|Toolkit)[A-Z]/;
/** Words that make a sentence a claim about what the project is built on. */
const USE = phrases(
  'us(?:e|es|ed|ing), built (?:with|on), powered by, based on, depends? on, relies on, via, with, runs?, through, pass(?:es)?, enforce[sd]?',
  'stack, technolog\\w+, dependenc\\w+, librar\\w+, frameworks?, tooling, tools, 技术栈, 使用, 기술, 스택, 技術',
);
/** A label such as "ORM:" makes one too. */
const LABELLED = /^[^:]{2,40}:|^\|/;
const COMPARISON = phrases(
  'or, style, like, compatible, inspired, similar, supports?, detects?, equivalent, projects, etc',
);
const CALLED_PACKAGE = /^`\** (?:npm )?(?:library|crate|dependency|npm package)\b/i;
const PACKAGE_SECTION = /^#+ (?:\W*\w+ )?(?:dependencies|libraries)\W*$/i;
/** Built into a language, so no manifest has them. */
const STANDARD = new Set(
  'std core alloc os sys re json http fs path time asyncio logging typing pathlib sqlite3 unittest argparse crypto'.split(
    ' ',
  ),
);

/** The libraries and tools that a sentence says are used, and that no manifest declares. */
export function checkPackages(sentence: Sentence, context: Context): NameSuspect[] {
  const words = [...sentence.prose.matchAll(WORD)]
    .filter(({ 0: word, index }) =>
      isName(word, sentence.prose.slice(0, index), sentence.prose.slice(index + word.length)),
    )
    .map((match) => ({ text: match[0], offset: sentence.offset + match.index }));
  const code = sentence.code.filter(
    ({ text }) => PACKAGE_NAME.test(text) && kindOf(text.replace(/\.js$/, '')) === 'other',
  );
  const mentions = [...code, ...words].filter((span) => !isDeclared(span.text, context));
  if (mentions.length === 0) return [];
  const labels = [sentence.prose, sentence.headings.at(-1) ?? '', ...sentence.leads];
  const claimsUse = LABELLED.test(sentence.prose) || labels.some((label) => USE.test(label));
  return mentions.flatMap((span) => {
    const named = KNOWN.has(packageKey(span.text)) ? claimsUse : code.includes(span) && isCalledPackage(span, sentence);
    if (!named && !claimsUse) return [];
    const stance = stanceOn(span, sentence);
    if (stance === 'absent') return [];
    const firm = named && stance === 'present' && !COMPARISON.test(sentence.prose);
    return suspectPackage(span, firm ? 'unless-in-code' : 'if-removed', context);
  });
}

/** A suspect, if a command starts a known tool that the project does not have. */
export function checkProgram(program: Span, context: Context): NameSuspect[] {
  const isTool = KNOWN.get(program.text)?.isTool;
  return isTool && !isDeclared(program.text, context) ? suspectPackage(program, 'unless-in-code', context) : [];
}

/** A known name, or a capitalised word that stands alone where a library's name would. */
function isName(word: string, before: string, after: string): boolean {
  const key = packageKey(word);
  if (!KNOWN.has(key))
    return (
      /^[A-Z].{3}/.test(word) &&
      !before.startsWith('#') &&
      !/^ [A-Z]/.test(after) &&
      /(?:^|[:,+|(])\W*$|(?:with|uses?|using|via) \W*$/.test(before)
    );
  if (OTHER_PRODUCT.test(after)) return false;
  return !ALSO_ENGLISH.has(word.toLowerCase()) || (/^[A-Z]/.test(word) && before !== '');
}

function isCalledPackage(span: Span, sentence: Sentence): boolean {
  if (STANDARD.has(span.text) || /[A-Z]|\.(?!js)(?!.*\/)/.test(span.text)) return false;
  const start = span.offset - sentence.offset;
  const after = sentence.text.slice(start + span.text.length);
  const leadsItem = /^[\s*|`]*$/.test(sentence.text.slice(0, start));
  const isListed = leadsItem && PACKAGE_SECTION.test(sentence.headings.at(-1) ?? '');
  const isChosen = /\b(?:we use|project uses|depends on|built (?:with|on))\W+$/i.test(sentence.text.slice(0, start));
  return isListed || isChosen || CALLED_PACKAGE.test(after) || (span.text.includes('-') && /^` package\b/.test(after));
}

/** A tool may have only its settings file, and any other name may be one of the project's own folders. */
function isDeclared(name: string, { dependencies, checkout }: Context): boolean {
  const key = packageKey(name);
  const known = KNOWN.get(key);
  if (dependencies.mentions(key) || dependencies.named(ALIASES.get(key) ?? key).length > 0) return true;
  if (!known) return checkout.endingIn(name).length > 0;
  // Such as "Redux" for `@reduxjs/toolkit`, but not "Vite" for `vitest`.
  if (dependencies.keysFrom(key).some((other) => !KNOWN.has(other))) return true;
  return known.isTool && checkout.matching(new RegExp(`(^|/)\\.?${key}(rc|config|\\.|/)`)).length > 0;
}

function suspectPackage(span: Span, proof: Proof, { manifests }: Context): NameSuspect[] {
  const key = packageKey(span.text);
  const known = KNOWN.get(key);
  const own = manifests.filter(({ ecosystem }) => !known || known.ecosystem === ecosystem);
  if (own.length === 0 || own.some(({ file, broken }) => broken && !isForeign(file))) return [];
  const files = own.map(({ file }) => file);
  // Python's tools are often installed outside the project, so their absence counts only where it lists others.
  const unlisted = known?.isTool && known.ecosystem === 'python' && !own.some(listsTools);
  return [
    {
      kind: 'name',
      type: known?.isTool ? 'dead-rule' : 'missing-module',
      offset: span.offset,
      name: known ? span.text.toLowerCase().replace(/\.js$/, '') : span.text,
      description: known?.isTool
        ? `The project does not have the tool \`${span.text}\``
        : `\`${span.text}\` is not a dependency`,
      evidence: `Not declared in ${listed(files, 3)}`,
      files,
      declares: (line) =>
        line.toLowerCase().includes(key.slice(0, 2)) && namesRequiredBy(line).some((name) => packageKey(name) === key),
      proof: unlisted ? 'if-removed' : proof,
    },
  ];
}

function listsTools({ requirements }: Manifest): boolean {
  return requirements.some(({ name }) => KNOWN.get(packageKey(name))?.isTool);
}

const REQUIREMENT_LINES = [
  /^\s*"(?!version|node)([^"]+)"\s*:\s*"(?:[\^~>=]*\d|workspace:|catalog:)/,
  /^(?!version|edition|resolver)([\w-]+)\s*=\s*(?:"[\^~>=]*\d|\{.*(?:version|workspace))/,
  /^\s*"?([\w.-]+)(?:\[.*\])?\s*(?:[>~=]=|$)/,
  /^(?:require)?\s*([\w-]+\.\S+\/([\w.-]+?))(?:\/v\d+)? v\d\S*\s*$/,
];

/** Reads one line of a package.json, a TOML manifest, a requirements list or a go.mod, out of its context. */
function namesRequiredBy(line: string): string[] {
  return REQUIREMENT_LINES.flatMap((pattern) => pattern.exec(line)?.slice(1) ?? []);
}
