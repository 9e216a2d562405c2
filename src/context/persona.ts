import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Agent } from '../core/schema/agent.ts';
import { agentOf } from '../core/team.ts';
import { readUserFile } from '../files/read.ts';
import { MODE } from '../git/objects.ts';
import { entryAt, textOf } from '../git/trees.ts';
import type { JobContext } from '../workspace/context.ts';
import { splitFrontMatter } from './front-matter.ts';

/**
 * Says who the agent is to its team. The text comes from the commit that the job starts from, so that no agent can rewrite
 * its own or another's. One that git does not hold is read from the user's checkout.
 */
export async function readPersona(
  name: string,
  commit: string,
  { repo, team, project }: Pick<JobContext, 'repo' | 'team' | 'project'>,
): Promise<string> {
  const agent = agentOf(team, name);
  const entry = await entryAt(repo.objects, await repo.objects.treeOf(commit), personaPath(agent));
  if (!entry || entry.mode === MODE.link) return readCheckoutPersona(agent, project.root);
  return personaFrom(agent, (await textOf(repo.objects, entry)).replace(/\r\n?/g, '\n'));
}

export function readCheckoutPersona(agent: Agent, root: string): string {
  const path = join(root, personaPath(agent));
  return personaFrom(agent, existsSync(path) ? readUserFile(path) : '');
}

function personaPath({ name }: Agent): string {
  return `.claude/agents/${basename(name)}.md`;
}

function personaFrom({ name, description }: Agent, text: string): string {
  const introduction = description && `Your name on this team is ${name}: ${description}`;
  return [introduction, splitFrontMatter(text).body].filter(Boolean).join('\n\n');
}
