import { spawnSync } from 'node:child_process';
import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { repo } from '../support/repo.ts';
import { CHECKOUT, CTXD } from '../support/scratch.ts';

function versionWith(preload: string, program: string) {
  const script = `${preload}; process.argv.push('ctxd', '--version'); require(${JSON.stringify(program)})`;
  return spawnSync(process.execPath, ['-e', script], { encoding: 'utf8', env: {} });
}

test('Node accepts the compiled code that the build kept', () => {
  const spy = `vm.Script = class extends vm.Script {
    constructor(...given) { super(...given); console.error(this.cachedDataRejected); }
  }`;

  const { status, stderr } = versionWith(spy, CTXD);

  expect(status).toBe(0);
  expect(new Set(stderr.trim().split('\n'))).toEqual(new Set(['false']));
});

test('another Node runs ctxd without it', () => {
  const { root } = repo({});
  symlinkSync(join(CHECKOUT, 'node_modules'), join(root, 'node_modules'));
  for (const path of ['dist', 'config', 'package.json'])
    cpSync(join(CHECKOUT, path), join(root, path), { recursive: true, filter: (file) => !file.endsWith('.v8') });

  const run = versionWith(
    "Object.defineProperty(process, 'version', { value: 'v99.0.0' })",
    join(root, 'dist/ctxd.js'),
  );

  expect(run).toMatchObject({ status: 0, stdout: expect.stringMatching(/^\d+\.\d+\.\d+/) });
});
