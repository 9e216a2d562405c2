import { readCheckoutPersona } from '../context/persona.ts';
import { loadSkills } from '../context/skills.ts';
import { estimateTokens } from '../core/schema/context.ts';
import { agentOf, type Team } from '../core/team.ts';
import type { Repository } from '../git/repository.ts';
import { readChange, type Subject } from './change.ts';
import { type Brief, NO_FEATURE, reviewPrompts } from './prompt.ts';

export interface Estimate {
  files: number;
  leftOut: number;
  /** Each part takes one model run. Without a file there is no part. */
  parts: number;
  /** Only the prompts' tokens are counted. */
  tokens: number;
}

/** Builds the prompts that the review would send, and asks no model. */
export async function estimateReview(
  repo: Repository,
  subject: Subject & Pick<Brief, 'intent' | 'phase'>,
  team: Team,
): Promise<Estimate> {
  const { root } = repo.project;
  const skills = loadSkills(root, team);
  const reading = await readChange(repo, subject, team);
  const promptFor = reviewPrompts(
    { ...NO_FEATURE, memory: '', ...subject, skills, blockOn: team.autoCritic.blockOn },
    reading,
  );
  const details = { persona: readCheckoutPersona(agentOf(team, team.roles.critic), root), unusable: null };
  const parts = reading.changes.length === 0 ? [] : reading.parts;
  return {
    files: reading.changes.length,
    leftOut: reading.leftOut.length,
    parts: parts.length,
    tokens: parts.reduce((sum, _part, index) => sum + estimateTokens(promptFor(index, details).text), 0),
  };
}
