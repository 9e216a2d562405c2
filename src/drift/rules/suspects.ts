import type { Block, Sentence } from '../read/markdown.ts';
import { parseTree } from '../read/tree.ts';
import { nameOf } from '../repository/checkout.ts';
import { doubted, type PathSuspect, type Suspect } from '../suspect.ts';
import { checkInlineCommands, checkShellBlock } from './commands/commands.ts';
import { checkModuleNames } from './commands/modules.ts';
import { SCRIPTS } from './commands/runners.ts';
import { checkTaskNames } from './commands/tasks.ts';
import type { Context } from './context.ts';
import { isAboutElsewhere, isCatalogue, isRetired, namesSubmodule } from './elsewhere.ts';
import { checkFormerPackages } from './packages/former.ts';
import { checkImportsInBlock, checkInlineImports } from './packages/imports.ts';
import { checkPackages } from './packages/mentions.ts';
import { checkVersions, checkVersionsInBlock } from './packages/versions.ts';
import { checkChartLinks, checkLinks } from './paths/links.ts';
import { checkPaths } from './paths/mentions.ts';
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

/** All that a document mentions and that is not as it says, before git is asked. */
export function suspectsIn(context: Context): Suspect[] {
  if (isRetired(context.document)) return [];
  const { file, sentences, blocks } = context.document;
  const suspects = [
    ...sectionsOf(sentences).flatMap((section) => suspectsInSection(section, context)),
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

/** The scripts that a block has the reader put into a `package.json`. */
function scriptsToAdd({ leads, lines }: Block): string[] {
  return TO_ADD.test(leads.at(-1) ?? '') ? lines.flatMap(({ text }) => SCRIPTS.namesIn(text)) : [];
}

/** The names after its fence, or in a label of its own just above it. */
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

function sectionsOf(sentences: Sentence[]): Sentence[][] {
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
