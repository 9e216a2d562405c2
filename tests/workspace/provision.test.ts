import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Provision } from '../../src/workspace/setup/provision.ts';
import { scratchFolder } from '../support/repo.ts';

test.each([
  ['empty', () => ''],
  ['cut off', (whole: string) => whole.slice(0, -5)],
  ['zeroed', (whole: string) => '\0'.repeat(whole.length)],
])('a record of the setup that a power cut left %s counts as none', (_, tear) => {
  const clone = join(scratchFolder(), 'work');
  const record = `${clone}.setup.json`;
  mkdirSync(join(clone, 'node_modules'), { recursive: true });
  const open = () => new Provision({ folder: clone, clone: null, objects: null, isLasting: false });
  writeFileSync(record, JSON.stringify({ key: 'key', outputs: ['node_modules'], seal: { files: 0, newest: 0 } }));
  expect(open().outputs).toEqual(['node_modules']);

  writeFileSync(record, tear(readFileSync(record, 'utf8')));
  expect(open().outputs).toEqual([]);
});
