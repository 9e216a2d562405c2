import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import picomatch from 'picomatch';
import * as z from 'zod';
import { UsageError } from '../core/errors.ts';
import { type ReviewContext, ReviewPhase, type Skill, type SkillCard } from '../core/schema/skill.ts';
import { TEAM_FILE, type Team } from '../core/team.ts';
import { checked } from '../files/data.ts';
import { packageFile } from '../files/package.ts';
import { readUserFile } from '../files/read.ts';
import { oneOrMany, parseYaml, Word } from '../files/yaml.ts';
import { nearMisses } from '../team/near-miss.ts';
import { splitFrontMatter } from './front-matter.ts';

const words = z
  .string()
  .nullish()
  .transform((text) => text?.trim() ?? '');
const names = oneOrMany(z.string().trim().min(1));

/** `CardFields` is a skill's card as people write it, in a skill's front matter or in an evaluation case. */
export const CardFields = z.object({
  id: Word,
  name: words,
  description: words,
  phase: names,
  applyTo: names,
  inputContext: names,
  modelHint: words.transform((hint) => hint.toLowerCase() || 'balanced'),
});

const OWN_SKILLS = '.ctxd/skills';
/** Every skill that applies is in every part's prompt. */
const MAX_SKILL_BYTES = 32 * 1024;

const Header = CardFields.extend({
  id: CardFields.shape.id.optional(),
  phase: oneOrMany(z.string().trim().toLowerCase().pipe(ReviewPhase)),
  enabled: z.boolean().default(true),
});

interface SkillFile {
  path: string;
  skill: Skill;
  enabled: boolean;
}

/**
 * Returns the skills that ship with ctxd, and the repository's, which replace those of the same id. `root` is the
 * user's checkout and never a workspace, so that a change cannot rewrite the rules of its own review.
 */
export function loadSkills(root: string, { autoCritic }: Team): Skill[] {
  const missing = autoCritic.skillFolders.find((folder) => !isFolder(join(root, folder)));
  if (missing !== undefined) {
    throw new UsageError(
      `${TEAM_FILE}: dispatch.autoCritic.skillFolders names "${missing}", which is no folder. Create it, or take it out.`,
    );
  }
  const folders = [
    packageFile('config', 'skills'),
    ...[OWN_SKILLS, ...autoCritic.skillFolders].map((each) => join(root, each)),
  ];
  const byId = new Map(folders.filter(isFolder).flatMap((folder) => [...readSkillFolder(folder)]));
  return [...byId.values()].filter(({ enabled }) => enabled).map(({ skill }) => skill);
}

function readSkillFolder(folder: string): Map<string, SkillFile> {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort();
  // Editors and macOS leave hidden files with the same extension.
  const isSkill = (name: string): boolean => /\.md$/i.test(name) && !/^(\.|readme\.md$)/i.test(basename(name));
  const byId = new Map<string, SkillFile>();
  for (const name of names.filter(isSkill)) {
    const file = readSkill(join(folder, name));
    const twin = byId.get(file.skill.id);
    if (twin) throw new UsageError(`${twin.path} and ${file.path} both have the id "${file.skill.id}". Change one.`);
    byId.set(file.skill.id, file);
  }
  return byId;
}

function readSkill(path: string): SkillFile {
  const refuse = (problem: string): UsageError => new UsageError(`The review skill ${path} ${problem}`);
  const text = readUserFile(path);
  if (Buffer.byteLength(text) > MAX_SKILL_BYTES) {
    throw refuse(`is larger than the limit of ${MAX_SKILL_BYTES / 1024} KB. Shorten it.`);
  }
  const { header, body } = splitFrontMatter(text);
  if (header === null) throw refuse('must start with front matter between two `---` lines. Add it, or move the file.');

  const fields = parseYaml(header, path) ?? {};
  // A misspelt condition would be no condition at all.
  const [misspelt] = nearMisses(Header, fields);
  if (misspelt) throw refuse(`has an unknown key: ${misspelt}`);
  const { enabled, id = idFromPath(path), ...card } = checked(Header, fields, path);
  if (enabled && body === '') throw refuse('has no instructions. Write them below the front matter.');
  return { path, enabled, skill: { ...card, id, instructions: body } };
}

function idFromPath(path: string): string {
  const name = basename(path).replace(/\.md$/i, '');
  return name.toLowerCase() === 'skill' ? basename(dirname(path)) : name;
}

function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

/** These hints lie one step from `balanced`. A skill with no hint, or an unknown one, counts as balanced. */
const OFF_BALANCE = ['cheap', 'high-accuracy'];

export function selectSkills<Card extends SkillCard>(skills: readonly Card[], review: ReviewContext): Card[] {
  const available = new Set(review.availableContexts.map((name) => name.toLowerCase()));
  return skills.filter(
    ({ phase, applyTo, inputContext }) =>
      (phase.length === 0 || phase.includes(review.phase)) &&
      inputContext.every((name) => available.has(name.toLowerCase())) &&
      matchesAny(applyTo, review.changedFiles),
  );
}

/** Orders the skills by the plan, less unknown or repeated ids. Those it left out follow in the fixed order. */
export function orderSkills<Card extends SkillCard>(skills: readonly Card[], plannedIds: readonly string[]): Card[] {
  const byId = new Map(skills.map((skill) => [skill.id, skill]));
  const planned = plannedIds.flatMap((id) => byId.get(id) ?? []);
  const distance = ({ modelHint }: Card): number => Number(OFF_BALANCE.includes(modelHint));
  const fixed = skills.toSorted((a, b) => distance(a) - distance(b) || a.id.localeCompare(b.id, 'en'));
  return [...new Set([...planned, ...fixed])];
}

function matchesAny(globs: string[], paths: readonly string[]): boolean {
  if (globs.length === 0) return true;
  // In a plain list, `!docs/**` would match every file outside docs/ and so widen the others.
  const ignore = globs.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1));
  const wanted = globs.filter((glob) => !glob.startsWith('!'));
  const matches = picomatch(wanted.length > 0 ? wanted : '**', { dot: true, ignore });
  return paths.some((path) => matches(path));
}
