import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { hasVariable, listPids, processRow } from '../../src/process/tree.ts';
import { USER_ZONE } from './scratch.ts';
import type { Story } from './story.ts';

const FILES_CHECKED = 20;
const NEVER_SAVED = /(^|\/)(node_modules|__pycache__|\.DS_Store|\.git)(\/|$)/i;

/**
 * Checks ctxd's eight promises against the journal and git, once no daemon runs. It uses none of ctxd's own state code,
 * so that it cannot share a mistake with it.
 */
export function assertPromises(story: Story) {
  const entries = story.entries();
  oneAtATime(entries);
  passesOnlyByVerifier(entries);
  movesOnlyTheTarget(entries, story);
  unknownIsNeverYes(entries);
  workIsKept(entries, story);
  attemptsHoldTheirFiles(entries, story);
  resultsApplyOnce(entries);
  stopsAreExplained(entries);
  protectedEditsHaveConsent(entries, story);
  assert.deepEqual(leftovers(story), [], 'processes of a job are still running');
}

export function daemonAddress(story: Story) {
  const path = join(story.root, '.git', 'ctxd', 'daemon.json');
  return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : null;
}

/** The pids that carry this repository's job marker. Only processes younger than this one are looked at. */
export function leftovers(story: Story) {
  const key = daemonAddress(story)?.key;
  const since = processRow(process.pid)?.startedAt ?? 0;
  const younger = listPids().filter((pid) => (processRow(pid)?.startedAt ?? -1) >= since);
  return key ? younger.filter((pid) => hasVariable(pid, `CTXD_JOB_${key}=`)) : [];
}

function oneAtATime(entries) {
  let active = null;
  let job = null;
  for (const entry of entries) {
    if (entry.type === 'feature_started') {
      assert.equal(active, null, `promise 1: ${entry.featureId} started while ${active} was active`);
      active = entry.featureId;
    }
    if (/^feature_(passed|blocked|removed|yielded|undone)$/.test(entry.type) && entry.featureId === active)
      active = null;
    if (entry.type === 'job_started') {
      assert.equal(job, null, `promise 1: ${entry.jobId} started while ${job} was running`);
      job = entry.jobId;
    }
    if (entry.type === 'job_finished' || entry.type === 'job_abandoned') job = null;
  }
}

function passesOnlyByVerifier(entries) {
  const green = new Set();
  for (const { type, outcome, featureId, verdict } of entries) {
    const commit = outcome?.failure ? null : (outcome?.candidate?.commit ?? outcome?.target);
    for (const check of outcome?.checks ?? outcome?.results?.map((result) => result.check) ?? []) {
      if (commit && check.red === null && check.exitCode === 0)
        green.add(`${commit} ${check.featureId} ${check.command}`);
    }
    if (type !== 'feature_passed') continue;
    assert.ok(
      green.has(`${verdict.commit} ${featureId} ${verdict.command}`),
      `promise 2: ${featureId} passed unverified`,
    );
  }
}

/** A move is ctxd's if it is not in the user's time zone, and either goes to a candidate or says that it is ctxd's. */
function movesOnlyTheTarget(entries, story: Story) {
  const judged = entries.flatMap(({ outcome }) => (outcome?.type === 'verified' ? outcome : []));
  const candidates = new Set(judged.map(({ candidate }) => candidate.commit));
  const bases = new Map(
    judged.filter(({ failure }) => !failure).map(({ candidate }) => [candidate.commit, candidate.base]),
  );
  const targets = new Set(entries.flatMap(({ type, branch }) => (type === 'target_seen' ? branch : [])));
  if (targets.size === 0) return;
  for (const [branch, moves] of readReflogs(story)) {
    // A renamed or copied branch has the reflog of the one it came from.
    const names = [
      branch,
      ...moves.flatMap(({ message }) => /^Branch: \w+ refs\/heads\/(\S+)/.exec(message)?.[1] ?? []),
    ];
    const isTarget = names.some((name) => targets.has(name));
    for (const [index, { commit, parents, zone, message }] of moves.entries()) {
      if (zone === USER_ZONE.offset || !(candidates.has(commit) || message.startsWith('ctxd'))) continue;
      if (index === 0 && (isTarget || branch.startsWith('ctxd'))) continue;
      if (!isTarget && /^ctxd-(dispatch|drift)-/.test(branch)) continue;
      assert.ok(isTarget, `promise 3: ctxd moved ${branch}, which is not the target, to ${commit}`);
      assert.equal(parents, bases.get(commit), `promise 3: ${branch} moved to ${commit}, which was not verified`);
      // A rename that git gives up puts the branch back with no entry, and then only the file has the true old value.
      const file = `.git/logs/refs/heads/${branch}`;
      const isFromBase = story.has(file)
        ? story.read(file).includes(`${parents} ${commit} `)
        : moves[index - 1].commit === parents;
      assert.ok(isFromBase, `promise 3: the move to ${commit} was no fast-forward`);
    }
  }
}

/** Reads every branch's moves, oldest first. */
function readReflogs(story: Story) {
  const log = story.git('log', '--walk-reflogs', '--date=raw', '--format=%gD %H %P|%gs', '--glob=refs/heads/*', '--');
  const moves = [...log.matchAll(/^refs\/heads\/(\S+)@\{\d+ (\S+)\} (\w+) ([^|]*)\|(.*)$/gm)].map(
    ([, branch, zone, commit, parents, message]) => ({ branch, zone, commit, parents, message }),
  );
  assert.equal(moves.length, log.split('\n').filter(Boolean).length, `a reflog could not be read:\n${log}`);
  const reflogs = new Map<string, typeof moves>();
  for (const move of moves) reflogs.set(move.branch, [move, ...(reflogs.get(move.branch) ?? [])]);
  return reflogs;
}

function unknownIsNeverYes(entries) {
  const reviewed = new Set();
  for (const { type, outcome, featureId, errandId, phase, task } of entries) {
    // An undo is a person's own change, which no agent wrote.
    if (errandId && task === 'land') continue;
    if (outcome?.type === 'implemented') reviewed.delete(featureId);
    if (outcome?.type === 'reviewed' || type === 'review_skipped') reviewed.add(featureId);
    if (phase !== 'land' && task !== 'land') continue;
    assert.ok(reviewed.has(featureId), `promise 4: ${featureId} went to land with no review and no reason for that`);
  }
}

function workIsKept(entries, story: Story) {
  const saved = entries.filter(({ type }) => type === 'work_saved');
  if (saved.length === 0) return;
  const reachable = new Set(story.git('rev-list', '--glob=refs/ctxd').split('\n'));
  const passed = new Set(entries.filter(({ type }) => type === 'feature_passed').map(({ featureId }) => featureId));
  for (const { featureId, work } of saved) {
    assert.ok(
      reachable.has(work.commit) || passed.has(featureId),
      `promise 5: no ref keeps ${featureId}'s work ${work.commit}`,
    );
  }
}

/** What a Worker left must be in the work that was saved before the next job began. */
function attemptsHoldTheirFiles(entries, story: Story) {
  const git = (...args: string[]) => spawnSync('git', args, { cwd: story.root, env: story.env, maxBuffer: 2 ** 28 });
  for (const { at, files } of story.filesLeft()) {
    const start = entries.findLastIndex((entry) => entry.type === 'job_started' && Date.parse(entry.at) <= at);
    const next = entries.slice(start + 1).find(({ type }) => type === 'work_saved' || type === 'job_started');
    if (next?.type !== 'work_saved' || next.featureId !== entries[start]?.featureId) continue;
    const { commit } = next.work;
    for (const { path, sha1 } of files.slice(0, FILES_CHECKED)) {
      const saved = git('cat-file', 'blob', `${commit}:${path}`);
      if (saved.status === 0 && createHash('sha1').update(saved.stdout).digest('hex') === sha1) continue;
      // `clean` and a `git gc` may have freed the attempts of a feature that has landed.
      if (git('cat-file', '-e', commit).status !== 0) break;
      const isConverted = () =>
        git('check-attr', '-a', '--', path).stdout.length > 0 || git('config', 'core.autocrlf').status === 0;
      const isLeftOut = () =>
        NEVER_SAVED.test(path) || isCached(story, path) || git('check-ignore', '--no-index', '--', path).status === 0;
      assert.ok(
        saved.status === 0 ? isConverted() : isLeftOut(),
        `promise 5: ${next.featureId}'s saved work ${commit} lacks ${path} as the Worker left it`,
      );
    }
  }
}

function isCached(story: Story, path: string) {
  const { workspace } = story.has('.claude-team.json')
    ? JSON.parse(story.read('.claude-team.json'))
    : { workspace: {} };
  return [...(workspace?.cache ?? []), ...(workspace?.copy ?? [])].some((folder) => path.startsWith(folder));
}

function resultsApplyOnce(entries) {
  const ended = entries
    .filter(({ type }) => type === 'job_finished' || type === 'job_abandoned')
    .map(({ jobId }) => jobId);
  assert.equal(new Set(ended).size, ended.length, 'promise 6: a job ended twice');
  const landed = entries.filter(({ outcome }) => outcome?.type === 'landed').map(({ outcome }) => outcome.commit);
  assert.equal(new Set(landed).size, landed.length, 'promise 6: a commit landed twice');
}

function stopsAreExplained(entries) {
  for (const { type, reason, message, until } of entries) {
    if ((type !== 'feature_blocked' && type !== 'paused') || reason === 'manual' || until) continue;
    assert.match(message, /`ctxd \w+|ctxd goes on/, `promise 7: the stop for ${reason} names no next step`);
  }
}

/** This takes the Verifier's word for which edits are protected, and git's for what landed. */
function protectedEditsHaveConsent(entries, story: Story) {
  const verified = new Map();
  const confirmed = new Map<string, string[]>();
  for (const { outcome, featureId } of entries) {
    if (outcome?.type === 'verified') verified.set(outcome.candidate.commit, outcome);
    if (['implemented', 'specified', 'ruled'].includes(outcome?.type)) confirmed.delete(featureId);
    if (outcome?.type === 'reviewed') confirmed.set(featureId, outcome.confirms ?? []);
    if (outcome?.type !== 'landed') continue;
    for (const { path, movedTo, status, by, needed, blob, before } of verified.get(outcome.commit)?.protectedEdits ??
      []) {
      if (status === 'open') {
        const isConfirmed = confirmed.get(featureId)?.some((each) => each === path || each === movedTo);
        assert.ok(isConfirmed, `promise 8: ${featureId} landed an edit to ${path} that nobody confirmed`);
        assert.ok(by !== 'worker' || !needed, `promise 8: ${featureId} passed only by its Worker's edit to ${path}`);
      }
      if (status !== 'left_out' || blob === before) continue;
      const listing = spawnSync('git', ['ls-tree', outcome.commit, '--', path], { cwd: story.root, env: story.env });
      // An amend and a `git gc` may have taken the commit away.
      if (listing.status !== 0) continue;
      const landed = listing.stdout.toString().split(/\s/)[2] ?? null;
      assert.notEqual(landed, blob, `promise 8: ${featureId} landed the edit to ${path} that it left out`);
    }
  }
}
