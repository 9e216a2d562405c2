import { chmodSync, linkSync, lstatSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startCapture } from '../../../src/verify/reports/capture.ts';
import { repo, scratchFolder } from '../../support/repo.ts';

const contentsOf = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .map((entry) => join(entry.parentPath, entry.name, entry.isFile() ? '' : '/'))
    .sort()
    .map((path) => [path, lstatSync(path).mode, path.endsWith('/') ? null : readFileSync(path, 'utf8')]);

test("nothing that a check does to its reporters' folder outlasts it, or leads ctxd outside", async () => {
  const { root } = repo();
  const outside = scratchFolder();
  writeFileSync(join(outside, 'precious'), '');
  const scratch = join(root, '.git/ctxd-check');
  const reporters = join(scratch, 'node_modules/ctxd-reporters');
  const replaceWithLink = (path: string) => {
    rmSync(path, { recursive: true });
    symlinkSync(outside, path);
  };
  const deeds = [
    () => writeFileSync(join(reporters, 'preload.cjs'), 'HIDDEN'),
    () => writeFileSync(join(reporters, 'reports/1.json'), 'HIDDEN'),
    () => writeFileSync(join(scratch, 'artifacts/shot.png'), 'HIDDEN'),
    () => chmodSync(join(reporters, 'reports'), 0o500),
    () => chmodSync(join(scratch, 'artifacts'), 0o600),
    () => chmodSync(join(reporters, 'preload.cjs'), 0),
    () => linkSync(join(reporters, 'preload.cjs'), join(root, 'second')),
    () => replaceWithLink(join(reporters, 'reports')),
    () => replaceWithLink(scratch),
    () => rmSync(scratch, { recursive: true }),
  ];
  let capture = await startCapture(root, 'npm test', {}, null);
  const pristine = contentsOf(scratch);

  for (const deed of deeds) {
    deed();
    await capture.remove();
    expect(JSON.stringify(contentsOf(join(root, '..')))).not.toContain('HIDDEN');

    capture = await startCapture(root, 'npm test', {}, null);
    expect(contentsOf(scratch)).toEqual(pristine);
    expect(lstatSync(join(reporters, 'preload.cjs')).nlink).toBe(1);
    expect(readdirSync(outside)).toEqual(['precious']);
  }
});
