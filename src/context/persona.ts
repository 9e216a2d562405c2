import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Agent } from '../core/schema/agent.ts';
import { readUserFile } from '../files/read.ts';
import { splitFrontMatter } from './front-matter.ts';

/** Who the agent is to its team. Read from the user's checkout, so that no agent can rewrite its own or another's. */
export function personaOf({ name, description }: Agent, root: string): string {
  const path = join(root, '.claude', 'agents', `${basename(name)}.md`);
  const instructions = existsSync(path) ? splitFrontMatter(readUserFile(path)).body : '';
  return [description && `Your name on this team is ${name}: ${description}`, instructions]
    .filter(Boolean)
    .join('\n\n');
}
