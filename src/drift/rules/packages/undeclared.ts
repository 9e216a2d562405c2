import { listed } from '../../../core/text.ts';
import type { Sentence, Span } from '../../read/markdown.ts';
import { isMarked, wordsAround } from '../../read/position.ts';
import { stanceOn } from '../../read/stance.ts';
import { isExample, isForeign, isInside } from '../../repository/checkout.ts';
import { packageKey, requiredBy } from '../../repository/dependencies.ts';
import type { RemovedLine } from '../../repository/history.ts';
import type { Ecosystem, Manifest } from '../../repository/manifests.ts';
import type { NameSuspect, Proof } from '../../suspect.ts';
import type { Context } from '../context.ts';
import { ALIASES, ALSO_SERVICE, KNOWN, PROVIDERS, UNDECLARED } from './known.ts';

/** A project that has left a language has no manifest for it, but git may have seen one of these go. */
const USUAL_MANIFESTS: Record<Ecosystem, string[]> = {
  npm: ['package.json'],
  python: ['pyproject.toml', 'requirements.txt'],
  cargo: ['Cargo.toml'],
  go: ['go.mod'],
};

/** Returns a suspect if a command starts a known tool that the project does not have. */
export function checkProgram(program: Span, context: Context): NameSuspect[] {
  const isTool = KNOWN.get(packageKey(program.text))?.isTool && /^[a-z][\w-]*$/.test(program.text);
  return isTool && !isDeclared(program.text, context) ? suspectPackage(program, 'unless-in-code', context) : [];
}

/** A library may be copied in, and any other name may be the project's own. */
export function isDeclared(name: string, { dependencies, checkout, manifests }: Context): boolean {
  const key = packageKey(name);
  const known = KNOWN.get(key);
  if (dependencies.mentions(key) || dependencies.named(ALIASES.get(key) ?? key).length > 0) return true;
  if (PROVIDERS.get(key)?.some((provider) => dependencies.mentions(provider))) return true;
  if (!known) return checkout.endingIn(name).length > 0 || isInModule(name, manifests);
  // "Redux" may stand for `@reduxjs/toolkit`, but not "Vite" for `vitest`.
  if (dependencies.keysFrom(key).some((other) => !KNOWN.has(other) || ALIASES.get(other))) return true;
  return !known.isTool && checkout.matching(new RegExp(`(^|/)${key}[\\w.-]*\\.min\\.`)).length > 0;
}

/** Go imports a package by a path below its module's, and prose leaves out the module's `/v2`. */
function isInModule(path: string, manifests: Manifest[]): boolean {
  const modules = manifests
    .filter(({ ecosystem }) => ecosystem === 'go')
    .flatMap(({ name, requirements }) => [name, ...requirements.map((each) => each.name)]);
  return modules.some((module) => module !== '' && isInside(path, module.replace(/\/v\d+$/, '')));
}

/** Returns no suspect where a manifest that could declare the package cannot be read. */
export function suspectPackage(
  span: Span,
  proof: Proof,
  { manifests, checkout }: Context,
  from?: Ecosystem,
): NameSuspect[] {
  const key = packageKey(span.text);
  const known = KNOWN.get(key);
  const ecosystem = from ?? known?.ecosystem ?? (/^\w+\.\w+\//.test(span.text) ? 'go' : undefined);
  const own = manifests.filter((manifest) => !ecosystem || manifest.ecosystem === ecosystem);
  if (own.some(({ file, broken }) => broken && !isForeign(file))) return [];
  const files = own.length === 0 && known ? USUAL_MANIFESTS[known.ecosystem] : own.map(({ file }) => file);
  if (files.length === 0) return [];
  // A tool may have only its settings file, which is also often left behind when the tool goes.
  const isSetUp =
    known?.isTool && checkout.matching(new RegExp(`(^|/)\\.?${key}(rc|config|\\.(?!svg|png|md)|/)`)).length > 0;
  const needed = isSetUp ? 'if-removed' : proof;
  const inLanguage = ecosystem === 'python' ? proofInPython(needed, known?.isTool === true, own) : needed;
  const description = known?.isTool
    ? `The project does not have the tool \`${span.text}\``
    : `\`${span.text}\` is not a dependency`;
  return [
    {
      kind: 'name',
      type: 'dead-rule',
      description,
      offset: span.offset,
      spellings: known ? [span.text.toLowerCase().replaceAll(' ', '-'), key, ALIASES.get(key) ?? key] : [span.text],
      evidence: `Not declared in ${listed(files, 3)}`,
      files,
      declares: (line) => requires(line, key),
      // With no manifest left, it may be declared in a file that is not read, such as `setup.py`.
      proof: own.length === 0 ? 'if-all-gone' : inLanguage,
    },
  ];
}

/** Python's tools are often installed outside the project, and its code often imports what no manifest lists. */
function proofInPython(proof: Proof, isTool: boolean, manifests: Manifest[]): Proof {
  const names = manifests.flatMap(({ requirements }) => requirements.map(({ name }) => packageKey(name)));
  if (isTool && !names.some((name) => KNOWN.get(name)?.isTool)) return 'if-removed';
  return proof === 'unless-in-setup' ? 'unless-in-code' : proof;
}

function requires(line: RemovedLine, key: string): boolean {
  return requiredBy(line)
    .map(packageKey)
    .some((name) => name === key || name === ALIASES.get(key));
}

const NAME = /(?<![\w./@-])@?[a-z](?:[\w./-]*\w)(?![\w/-])/gi;
const INTRODUCED = /\b(?:us(?:e|es|ing)|with|via|by|in|on|through)[\s*[]+$/i;
const SET_OFF_BEFORE = /(?:^|[^\w\s]|\band )\s*$/;
const SET_OFF_AFTER = /^\s*(?:$|[^\w\s]|v?\d|(?:for|and)\b)/;
const SHORTEST_NAME = 3;

/** Returns the names of all that these removed lines of manifests required, by `packageKey`. */
export function formerPackages(lines: RemovedLine[]): Map<string, string> {
  const names = lines.filter(({ file }) => !isForeign(file) && !isExample(file)).flatMap(requiredBy);
  return new Map(names.map((name) => [packageKey(name), name]));
}

/** Returns the packages that a sentence names, in whatever words, and that the project had and has no more. */
export function checkFormerPackages(sentence: Sentence, context: Context): NameSuspect[] {
  return [...sentence.text.matchAll(NAME)].flatMap(({ 0: text, index }) => {
    const key = packageKey(text);
    const name = context.former.get(key);
    if (name === undefined || context.dependencies.named(key).length > 0 || mayMeanOther(text, context)) return [];
    const span = { text, offset: sentence.offset + index };
    if (isPlainWord(span, sentence) || stanceOn(span, sentence) === 'absent') return [];
    // A name may outlive its package as that of a service, or of what another package brings. Code would name that.
    const proof = 'if-all-gone';
    const spellings = [name, text, name.replaceAll('-', '_')];
    return suspectPackage(span, proof, context).map((each) => ({ ...each, spellings, proof }));
  });
}

/** In "event predicates for streams", nothing marks the word as a name. */
function isPlainWord(span: Span, sentence: Sentence): boolean {
  if (!/^[a-z]+$/i.test(span.text) || isMarked(span, sentence)) return false;
  const [before, after] = wordsAround(span, sentence);
  return !INTRODUCED.test(before) && !(SET_OFF_BEFORE.test(before) && SET_OFF_AFTER.test(after));
}

function mayMeanOther(name: string, { checkout }: Context): boolean {
  const isProvided = UNDECLARED.has(name.toLowerCase()) || ALSO_SERVICE.has(packageKey(name));
  return isProvided || name.length < SHORTEST_NAME || checkout.endingIn(name).length > 0;
}
