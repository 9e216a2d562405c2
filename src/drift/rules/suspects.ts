import { type Document, isShort, PROJECT_FOLDER } from '../read/documents.ts';
import type { Block, Sentence } from '../read/markdown.ts';
import { parseTree } from '../read/tree.ts';
import { isInside, nameOf } from '../repository/checkout.ts';
import { packageKey } from '../repository/dependencies.ts';
import { doubted, needsRemoval, type PathSuspect, type Suspect, type UnlistedModule } from '../suspect.ts';
import { checkInlineCommands, checkShellBlock } from './commands/commands.ts';
import { checkModuleNames } from './commands/modules.ts';
import { SCRIPTS } from './commands/runners.ts';
import { checkTaskNames } from './commands/tasks.ts';
import type { Context } from './context.ts';
import { checkModuleLists } from './module-lists.ts';
import { checkImportsInBlock, checkInlineImports } from './packages/imports.ts';
import { KNOWN } from './packages/known.ts';
import { checkPackages } from './packages/mentions.ts';
import { checkFormerPackages } from './packages/undeclared.ts';
import { checkVersions, checkVersionsInBlock } from './packages/versions.ts';
import { checkChartLinks, checkLinks } from './paths/links.ts';
import { checkPaths } from './paths/mentions.ts';
import { kindOf, toPath, topOf } from './paths/shape.ts';
import { checkTree } from './paths/trees.ts';

const SENTENCE_RULES = [
  checkPaths,
  checkLinks,
  checkInlineCommands,
  checkTaskNames,
  checkModuleNames,
  checkVersions,
  checkInlineImports,
  checkFormerPackages,
];
const BLOCK_RULES = [checkShellBlock, checkVersionsInBlock, checkImportsInBlock, checkChartLinks];

const FILE_LABEL = /^[*`]+([\w./-]+)[*`:]+$/;
const TO_ADD = /\badd\b.*package\.json/i;
const NOTES = /\.(md|txt|json|ya?ml)$/;

/** Returns all that a document mentions and that is not as it says, before git is asked. */
export function findSuspects(context: Context): Suspect[] {
  if (isRetired(context.document)) return [];
  const { file, sentences, blocks } = context.document;
  const suspects = [
    ...splitIntoSections(sentences).flatMap((section) => suspectsInSection(section, context)),
    ...blocks.flatMap((block) => suspectsInBlock(block, context)),
  ];
  if (isAboutElsewhere(suspects, context)) return suspects.flatMap(asProposal);
  const shown = new Set(blocks.flatMap(filesShownBy));
  const made = notesToMake(suspects);
  const needNotExist = ({ form, path }: PathSuspect): boolean =>
    shown.has(nameOf(path)) || (form === 'inline' && made.has(nameOf(path))) || isItself(path, file);
  const proposed = new Set(blocks.flatMap(scriptsToAdd));
  return suspects.map((each) => {
    if (each.kind === 'path') return needNotExist(each) ? doubted(each) : each;
    return each.kind === 'name' && each.spellings.some((name) => proposed.has(name)) ? doubted(each) : each;
  });
}

/** Returns the modules that a document's lists leave out, unless it no longer holds or is not about this project. */
export function findUnlisted(context: Context): UnlistedModule[] {
  return isRetired(context.document) || isForOthers(context.document) ? [] : checkModuleLists(context);
}

/** Returns the scripts that a block has the reader put into a `package.json`. */
function scriptsToAdd({ leads, lines }: Block): string[] {
  return TO_ADD.test(leads.at(-1) ?? '') ? lines.flatMap(({ text }) => SCRIPTS.namesIn(text)) : [];
}

/** Returns the names after its fence, or in a label of its own just above it. */
function filesShownBy({ info, leads, language }: Block): string[] {
  const label = language === '' ? '' : (FILE_LABEL.exec(leads.at(-1) ?? '')?.[1] ?? '');
  return `${info} ${label}`.split(/[\s#:="/]/);
}

/** Notes and data that one sentence has the reader make, another may have them read. */
function notesToMake(suspects: Suspect[]): Set<string> {
  const paths = suspects.filter((each) => each.kind === 'path');
  const unsure = paths.filter(({ isPossible, path }) => isPossible && NOTES.test(path));
  return new Set(unsure.map(({ path }) => nameOf(path)));
}

/** A `claude.md` calls itself `CLAUDE.md`. */
function isItself(path: string, file: string): boolean {
  return path.toLowerCase() === nameOf(file).toLowerCase();
}

function splitIntoSections(sentences: Sentence[]): Sentence[][] {
  const sections: Sentence[][] = [];
  for (const sentence of sentences) {
    if (sentence.text.startsWith('#') || sections.length === 0) sections.push([]);
    sections.at(-1)?.push(sentence);
  }
  return sections;
}

function suspectsInSection(section: Sentence[], context: Context): Suspect[] {
  const packages = checkPackages(section, context);
  const suspects = [
    ...section.flatMap((sentence) => SENTENCE_RULES.flatMap((rule): Suspect[] => rule(sentence, context))),
    ...(isCatalogue(packages, context) ? packages.map(doubted) : packages),
  ];
  if (!namesSubmodule(section, context)) return suspects;
  return suspects.map((each) => (each.kind === 'name' ? doubted(each) : each));
}

function suspectsInBlock(block: Block, context: Context): Suspect[] {
  const tree = parseTree(block);
  if (tree.length > 0) return checkTree(tree, block, context);
  return BLOCK_RULES.flatMap((rule): Suspect[] => rule(block, context));
}

/** What a plan names, or a file whose code the document itself gives, need not exist yet. */
function asProposal(suspect: Suspect): Suspect[] {
  if (suspect.kind === 'finding') return [];
  return [doubted(suspect.kind === 'path' ? { ...suspect, floating: false } : suspect)];
}

/** A tool or a skill keeps its manual in its own folder, and that tells of any project which uses it. */
const TOOL_FOLDER = /(^|\/)(\.(?!claude|gemini|codex|github|agents?\/)[\w-]+|skills)\//;
/** A program ships such a file, to copy it into the projects of its users or into their home folder. */
const SHIPPED = /(^|\/)(_?(resources|assets)|\.\w+\/global)\/[^/]+$/;
const PLAN = /(?<![a-z])(plan|roadmap|todo|prd)(?![a-z])[^/]*$/i;
const RETIRED = /^[>* ]*status[*: ]+(?:deprecated|archived|superseded|obsolete)\b/im;
const OPENING = 500;
const FEWEST_MISSING = 4;
const FEWEST_IN_CATALOGUE = 6;
const MOST_FOUND = 1 / 3;

/** Tells whether its opening says that it no longer holds. */
function isRetired({ text }: Document): boolean {
  return RETIRED.test(text.slice(0, OPENING));
}

function isForOthers({ file }: Document): boolean {
  return PLAN.test(file) || TOOL_FOLDER.test(file) || SHIPPED.test(file);
}

/**
 * Tells whether a document tells of some other project, or of one that is yet to be: it is a plan, a tool's manual, or
 * a nested file, with no code beside it, of whose mentions hardly any is here. At the top, such a file is this
 * project's, and all wrong.
 */
function isAboutElsewhere(suspects: Suspect[], context: Context): boolean {
  const { folder, sentences } = context.document;
  if (isForOthers(context.document)) return true;
  const missing = new Set(suspects.flatMap(subjectOf)).size;
  if (PROJECT_FOLDER.test(folder) || missing < FEWEST_MISSING || standsBesideCode(context)) return false;
  const found = new Set(sentences.flatMap((sentence) => pathsFound(sentence, context))).size;
  return found / (found + missing) < MOST_FOUND;
}

/**
 * Tells whether a section lists so many libraries that the project lacks that it must be a list of ones to choose from.
 * In a short document it is the project's stack, and all wrong.
 */
function isCatalogue(suspects: Suspect[], { document }: Context): boolean {
  const packages = suspects.filter((each) => each.kind === 'name').flatMap(subjectOf);
  const libraries = packages.filter((name) => !KNOWN.get(packageKey(name))?.isTool);
  return new Set(libraries).size >= FEWEST_IN_CATALOGUE && !isShort(document);
}

/** Git lists a submodule as one entry, and its manifests cannot be seen from here. */
function namesSubmodule(section: Sentence[], { checkout }: Context): boolean {
  return section.some(({ code }) => code.some(({ text }) => text.includes('/') && checkout.files.has(topOf(text))));
}

function standsBesideCode({ document, checkout }: Context): boolean {
  const below = [...checkout.files].filter((file) => isInside(file, document.folder));
  return below.some((file) => kindOf(file) === 'source' && !/\.md$|\/\./.test(file));
}

/** A diagram is weighed by itself. */
function subjectOf(suspect: Suspect): string[] {
  if (suspect.kind === 'finding' || needsRemoval(suspect)) return [];
  if (suspect.kind === 'name') return suspect.spellings.slice(0, 1);
  return suspect.form === 'tree' ? [] : [suspect.path];
}

function pathsFound({ code, links }: Sentence, { checkout }: Context): string[] {
  const paths = [...code, ...links].flatMap(({ text }) => (/[./]/.test(text) ? (toPath(text) ?? []) : []));
  return paths.filter((path) => checkout.hasAnywhere(path));
}
