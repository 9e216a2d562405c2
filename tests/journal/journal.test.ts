import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findProject } from '../../src/files/project.ts';
import { Journal } from '../../src/journal/journal.ts';
import { tryLock } from '../../src/journal/lock.ts';
import { followJournal, journalPath } from '../../src/journal/read.ts';
import { loadState } from '../../src/journal/snapshot.ts';
import { nextFileTime } from '../support/file-clock.ts';
import { repo, scratchFolder } from '../support/repo.ts';
import { CHECKOUT } from '../support/scratch.ts';

const PAUSED = { type: 'paused', reason: 'manual', message: '잠깐', until: null } as const;
const RESUMED = { type: 'resumed' } as const;

/** A journal of one write with one entry, and one with two. */
async function written() {
  const scratch = repo();
  const project = findProject(scratch.root);
  const path = journalPath(project);
  const open = () => Journal.open(project, tryLock(project));
  const journal = await open();
  journal.append([PAUSED]);
  const afterFirst = journal.bytes;
  journal.append([RESUMED, PAUSED]);
  journal.close();
  return { scratch, project, path, open, afterFirst, whole: readFileSync(path) };
}

test('cut at any byte, a write counts whole or not at all, and the next writer repairs the file', async () => {
  const { path, open, afterFirst, whole } = await written();
  for (let length = 0; length < whole.length; length++) {
    writeFileSync(path, whole.subarray(0, length));
    const journal = await open();
    journal.close();
    expect(journal.state.seq, `cut at ${length}`).toBe(length < afterFirst ? 0 : 1);
    expect(readFileSync(path)).toEqual(whole.subarray(0, journal.bytes));
  }
});

test.each(['{"seq":4,"ty', '{"seq":4,"ty\n', '\0\0\0\0"}\n'])('the torn line %j is set aside', async (torn) => {
  const { project, path, open, whole } = await written();
  appendFileSync(path, torn);
  const seen = [];
  const stop = followJournal(project, whole.length, (write) => seen.push(...write));
  onTestFinished(() => stop());
  expect((await loadState(project)).state.seq).toBe(3);
  await new Promise(setImmediate);

  const journal = await open();
  journal.append([RESUMED]);
  journal.close();

  await expect.poll(() => seen).toMatchObject([{ seq: 4, type: 'resumed' }]);
  expect(readFileSync(`${path}.torn`, 'utf8')).toBe(`${torn}\n`);
});

test.each([
  ['a broken line', (text) => text.replace('"seq":2', '"seq"2'), /damaged at line 3/],
  ['a lost line', (text) => text.replace(/\{"seq":1.*\n/, ''), /line 2: entry 2 stands where 1 should/],
  ['an unknown event', (text) => text.replace('resumed', 'revived'), /damaged at line 3/],
  [
    'a step against the rules',
    (text) => text.replace('"resumed"', '"feature_retried","featureId":"F9"'),
    /no feature F9/,
  ],
  ['another kind of file', () => 'notes\n', /damaged at line 1/],
  ['a newer format', (text) => text.replace('"version":1', '"version":2'), /version 2.*Upgrade ctxd/],
])('%s is refused, snapshot or not, and the file is left as it is', async (_name, damage, message) => {
  const { scratch, project, path, open, whole } = await written();
  const damaged = damage(whole.toString());
  await nextFileTime(scratch);
  writeFileSync(path, damaged);

  await expect(loadState(project)).rejects.toThrow(message);
  await expect(open()).rejects.toThrow(message);

  expect(readFileSync(path, 'utf8')).toBe(damaged);
});

test('commands that read, write or run all refuse a damaged journal', async () => {
  const { scratch, path, whole } = await written();
  const damaged = whole.toString().replace('"seq":2', '"seq"2');
  writeFileSync(path, damaged);

  const commands = ['status', 'events', 'logs', 'wait', 'export', 'add more', 'resume', 'run', 'start -d'];
  for (const command of commands) {
    const result = await scratch.ctxd(...command.split(' '));
    expect(result, command).toMatchObject({ code: 1, stderr: expect.stringContaining('damaged at line 3') });
  }

  expect(readFileSync(path, 'utf8')).toBe(damaged);
});

test('a writer whose file was replaced acknowledges nothing more', async () => {
  const { path, open } = await written();
  const journal = await open();
  journal.append([RESUMED]);
  writeFileSync(`${path}.new`, readFileSync(path));
  renameSync(`${path}.new`, path);

  expect(() => journal.append([PAUSED])).toThrow(/moved, replaced or cut short/);
  journal.close();
});

test('the lock has one holder at a time', async () => {
  const { project, open } = await written();
  const journal = await open();
  expect(tryLock(project)).toBeNull();
  journal.close();
  const lock = tryLock(project);
  expect(lock).not.toBeNull();
  lock.release();
});

test('a journal of format 1 still gives the states that it records', async () => {
  const project = findProject(repo().root);
  const text = readFileSync(join(CHECKOUT, 'tests/fixtures/journal-v1.jsonl'), 'utf8');
  mkdirSync(project.dataDir);
  writeFileSync(journalPath(project), text);

  const { state, bytes } = await loadState(project);

  expect(bytes).toBe(Buffer.byteLength(text));
  expect([...state.features.values()].map(({ spec, status, attempts }) => [spec.id, status.state, attempts])).toEqual([
    ['F01', 'passing', 2],
    ['F02', 'passing', 1],
    ['F03', 'blocked', 2],
  ]);
});

test.skipIf(process.platform !== 'linux')('the lock works where the system is Alpine', () => {
  const script = `
    const fs = require('node:fs');
    const { existsSync } = fs;
    fs.existsSync = (path) => path === '/etc/alpine-release' || existsSync(path);
    const { tryLock } = require('./src/files/locks.ts').loadFileLocks();
    console.log([1, 2].map(() => tryLock(fs.openSync(process.argv[1], 'a'))).join());`;
  const args = ['--import', 'tsx', '-e', script, join(scratchFolder(), 'lock')];
  expect(execFileSync(process.execPath, args, { cwd: CHECKOUT, encoding: 'utf8' })).toBe('true,false\n');
});
