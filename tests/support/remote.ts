import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Story } from './story.ts';

/** Gives a story a bare `origin` that holds its team file, with these queue settings. */
export function addRemote(story: Story, queue: Record<string, unknown>) {
  story.configure({ queue: { gitRemote: 'origin', ...queue } });
  story.git('commit', '-qam', 'Share the queue');
  const origin = join(story.base, 'origin.git');
  story.git('clone', '-q', '--bare', '.', origin);
  story.git('remote', 'add', 'origin', origin);
}

/** Starts `ctxd worker` in a clone and a home of its own. The home's folder is called `name`. */
export function startWorker(story: Story, name: string, flags: string[] = []) {
  const [cwd, home] = [join(story.base, `${name}-clone`), join(story.base, name)];
  mkdirSync(home);
  story.git('clone', '-q', '--no-local', join(story.base, 'origin.git'), cwd);
  const [node, ...ctxd] = story.program;
  execFileSync(node, [...ctxd, 'trust', '--yes'], { cwd, env: { ...story.env, HOME: home } });
  return story.spawn(['worker', '--name', name, ...flags], { cwd, env: { HOME: home } });
}
