import picomatch from 'picomatch';
import type { ReviewContext, SkillCard } from '../../core/schema/skill.ts';

/** The hints that lie one step from `balanced`. A skill with no hint, or an unknown one, counts as balanced. */
const OFF_BALANCE = ['cheap', 'high-accuracy'];

/** The skills whose phase, files and context all fit. */
export function selectSkills<Card extends SkillCard>(skills: readonly Card[], occasion: ReviewContext): Card[] {
  const available = new Set(occasion.availableContexts.map((name) => name.toLowerCase()));
  return skills.filter(
    ({ phase, applyTo, inputContext }) =>
      (phase.length === 0 || phase.includes(occasion.phase)) &&
      inputContext.every((name) => available.has(name.toLowerCase())) &&
      matchesAny(applyTo, occasion.changedFiles),
  );
}

/** The plan's order without unknown or repeated ids, and then every skill that it left out, in the fixed order. */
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
