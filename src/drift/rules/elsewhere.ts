import { type Document, isShort, PROJECT_FOLDER } from '../read/documents.ts';
import type { Sentence } from '../read/markdown.ts';
import { isInside } from '../repository/checkout.ts';
import { needsRemoval, type Suspect } from '../suspect.ts';
import type { Context } from './context.ts';
import { kindOf, toPath, topOf } from './paths/shape.ts';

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

/** Whether its opening says that it no longer holds. */
export function isRetired({ text }: Document): boolean {
  return RETIRED.test(text.slice(0, OPENING));
}

/**
 * Whether a document tells of some other project, or of one that is yet to be: it is a plan, a tool's manual, or a
 * nested file, with no code beside it, of whose mentions hardly any is here.
 * At the top, such a file is this project's, and all wrong.
 */
export function isAboutElsewhere(suspects: Suspect[], context: Context): boolean {
  const { file, folder, sentences } = context.document;
  if (PLAN.test(file) || TOOL_FOLDER.test(file) || SHIPPED.test(file)) return true;
  const missing = new Set(suspects.flatMap(subjectOf)).size;
  if (PROJECT_FOLDER.test(folder) || missing < FEWEST_MISSING || standsBesideCode(context)) return false;
  const found = new Set(sentences.flatMap((sentence) => pathsFound(sentence, context))).size;
  return found / (found + missing) < MOST_FOUND;
}

/**
 * Whether a section lists so many libraries that the project lacks that it must be a list of ones to choose from.
 * In a short document it is the project's stack, and all wrong.
 */
export function isCatalogue(suspects: Suspect[], { document }: Context): boolean {
  const packages = suspects.filter((each) => each.kind === 'name').filter(({ type }) => type === 'missing-module');
  return new Set(packages.flatMap(subjectOf)).size >= FEWEST_IN_CATALOGUE && !isShort(document);
}

/** Whether a section names a folder that git lists as one entry: a submodule, whose manifests cannot be seen from here. */
export function namesSubmodule(section: Sentence[], { checkout }: Context): boolean {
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
  return paths.filter((path) => checkout.endingIn(path.replace(/^(\.\.\/)+/, '')).length > 0);
}
