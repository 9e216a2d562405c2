import type { Command } from '../core/command.ts';
import { submit } from '../daemon/submit.ts';
import { findProject } from '../files/project.ts';
import { warn } from './output.ts';

/** Has a command carried out in the repository around us, shows its warnings, and returns the ids it touched. */
export async function carryOut(command: Command): Promise<string[]> {
  const { ids, warnings } = await submit(findProject(), command);
  for (const warning of warnings) warn(`warning: ${warning}`);
  return ids;
}
