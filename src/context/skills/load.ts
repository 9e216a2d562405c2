import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as z from 'zod';
import { UsageError } from '../../core/errors.ts';
import { ReviewPhase, type Skill } from '../../core/schema/skill.ts';
import { TEAM_FILE, type Team } from '../../core/team.ts';
import { checked } from '../../files/data.ts';
import { packageFile } from '../../files/package.ts';
import { readUserFile } from '../../files/read.ts';
import { oneOrMany, parseYaml } from '../../files/yaml.ts';
import { nearMisses } from '../../team/near-miss.ts';
import { splitFrontMatter } from '../front-matter.ts';
import { CardFields } from './card.ts';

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
 * The skills that ship with ctxd, and the repository's, which replace those of the same id. `root` is the user's checkout
 * and never a workspace, so that a change cannot rewrite the rules of its own review.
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
  const byId = new Map(folders.filter(isFolder).flatMap((folder) => [...skillsIn(folder)]));
  return [...byId.values()].filter(({ enabled }) => enabled).map(({ skill }) => skill);
}

function skillsIn(folder: string): Map<string, SkillFile> {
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
