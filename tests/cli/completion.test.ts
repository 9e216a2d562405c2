import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { listChoices } from '../../src/cli/commands/completion.ts';
import { CATALOG } from '../../src/cli/program.ts';
import { findProgram } from '../../src/process/run.ts';
import { repo } from '../support/repo.ts';
import { Story } from '../support/story.ts';
import { hasTmux, terminal } from '../support/terminal.ts';

const story = new Story();
beforeAll(async () => {
  await story.add('cart');
  await story.add('login');
  await story.ok('block', 'login', '--reason', 'Later');
  vi.spyOn(process, 'cwd').mockReturnValue(story.root);
});
afterAll(() => {
  vi.restoreAllMocks();
  story.remove();
});

test.each([
  ['wa', ['wait', 'watch']],
  ['show ', ['cart', 'login']],
  ['show c', ['cart']],
  ['retry ', ['login']],
  ['retry --note cart ', ['login']],
  ['verify cart ', ['login']],
  ['note cart ', []],
  ['add x --after ', ['cart', 'login']],
  ['add x --after=l', ['--after=login']],
  ['add x --id ', []],
  ['add x --agent c', ['critic']],
  ['logs --role v', ['verifier']],
  ['status --s', ['--short']],
  ['completion --', ['--help']],
  ['completion z', ['zsh']],
  ['nonsense ', []],
])('"ctxd %s" completes to %j', async (line, values) => {
  expect((await listChoices(CATALOG, line.split(' '))).map(({ value }) => value)).toEqual(values);
});

const SHELLS = [
  { shell: ['bash', '--norc'], load: 'eval "$(ctxd completion bash)"' },
  { shell: ['zsh', '-f'], load: 'autoload compinit; compinit -u -D; eval "$(ctxd completion zsh)"' },
  { shell: ['fish', '--no-config'], load: 'ctxd completion fish | source' },
];

for (const { shell, load } of SHELLS) {
  test.skipIf(!hasTmux || !findProgram(shell[0]))(
    `Tab completes a command, an id and a file in ${shell[0]}`,
    async () => {
      const scratch = repo();
      await scratch.ok('add', "It's $(harmless): yes", '--id', 'checkout.v2', '--verify', 'false');
      const { enter, type, shows } = terminal(scratch, 120, 24, shell);
      enter(`${load}; echo "loaded"up`);
      await shows('loadedup');

      type('ctxd edi\tche\t--pin READ\t');

      await shows('ctxd edit checkout.v2 --pin README.md');
    },
  );
}
