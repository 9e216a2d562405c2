import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { generatedFiles, helpOf, leafCommands } from '../scripts/generate.ts';
import { buildProgram } from '../src/cli/program.ts';
import { loadTeam } from '../src/team/load.ts';
import { CHECKOUT } from './support/scratch.ts';

test('the schema and the references are what `npm run generate` writes', async () => {
  for (const [path, content] of Object.entries(await generatedFiles())) {
    expect(readFileSync(join(CHECKOUT, path), 'utf8'), path).toBe(content);
  }
});

test('every command has an example', async () => {
  const without = leafCommands(await buildProgram()).filter((command) => !/Examples:\n.*ctxd /.test(helpOf(command)));
  expect(without.map((command) => command.name())).toEqual([]);
});

test("ctxd's own team file loads without a warning", () => {
  expect(loadTeam(CHECKOUT)).toMatchObject({ warnings: [], team: { roles: { worker: 'worker', critic: 'critic' } } });
});
