import { resolveTeam } from '../../src/team/resolve.ts';
import { TeamFile } from '../../src/team/schema.ts';

export function teamOf(file: object = {}) {
  return resolveTeam(TeamFile.parse(file), { planner: 'claude', worker: 'claude', critic: 'gemini' });
}

export function finding(priority: string, title: string, file: string | null = 'a.js', line: number | null = 1) {
  return { priority, title, file, line, body: '' };
}
