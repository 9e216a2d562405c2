import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKOUT } from './scratch.ts';
import type { Story } from './story.ts';

/** Gives a story a stand-in gh, and bare repositories that git reaches under GitHub's addresses. */
export function withGitHub(story: Story) {
  const path = join(story.base, 'gh.json');
  const bin = join(story.base, 'bin');
  mkdirSync(bin);
  const script = `#!/bin/sh\nexec '${process.execPath}' '${join(CHECKOUT, 'tests/support/gh.mjs')}' "$@"\n`;
  writeFileSync(join(bin, 'gh'), script, { mode: 0o755 });
  writeFileSync(path, JSON.stringify({ calls: [], pulls: [] }));
  Object.assign(story.env, { PATH: `${bin}:${story.env.PATH}`, GH_STATE: path, GIT_ALLOW_PROTOCOL: 'file' });
  story.git('config', `url.${story.base}/.insteadOf`, 'https://github.com/');
  const read = () => JSON.parse(readFileSync(path, 'utf8'));
  return {
    read,
    change: (changes) => writeFileSync(path, JSON.stringify({ ...read(), ...changes })),
    addRemote(name, owner) {
      const bare = join(story.base, owner, 'app.git');
      story.git('init', '-q', '--bare', '-b', 'main', bare);
      story.git('remote', 'add', name, `https://github.com/${owner}/app.git`);
      story.git('push', '-q', name, 'main');
      return (...args) => story.git('--git-dir', bare, ...args);
    },
  };
}
