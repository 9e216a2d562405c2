import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { hasVariable, listPids, processRow } from '../../src/process/tree.ts';
import type { Story } from './story.ts';

/**
 * Checks ctxd's seven promises against the journal and git, once no daemon runs. It uses none of ctxd's own state code,
 * so that it cannot share a mistake with it.
 */
export function assertPromises(story: Story) {
  const entries = story.entries();
  oneAtATime(entries);
  passesOnlyByVerifier(entries);
  landsByFastForward(entries, story);
  unknownIsNeverYes(entries);
  workIsKept(entries, story);
  resultsApplyOnce(entries);
  stopsAreExplained(entries);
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
    if (/^feature_(passed|blocked|removed|yielded)$/.test(entry.type) && entry.featureId === active) active = null;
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

function landsByFastForward(entries, story: Story) {
  const verified = entries.filter(({ outcome }) => outcome?.type === 'verified' && !outcome.failure);
  const bases = new Map(verified.map(({ outcome: { candidate } }) => [candidate.commit, candidate.base]));
  const branch = entries.findLast(({ type }) => type === 'target_seen')?.branch;
  if (!branch || !story.git('for-each-ref', `refs/heads/${branch}`)) return;
  const moves = story
    .git('log', '--walk-reflogs', '--format=%H %P|%gs', `refs/heads/${branch}`, '--')
    .split('\n')
    .reverse();
  for (const [index, move] of moves.entries()) {
    const [commit, ...parents] = move.split('|')[0].split(' ');
    if (index === 0 || !move.includes('|ctxd')) continue;
    assert.deepEqual(parents, [bases.get(commit)], `promise 3: ${branch} moved to ${commit}, which was not verified`);
    assert.equal(moves[index - 1].split(/[ |]/)[0], parents[0], `promise 3: the move to ${commit} was no fast-forward`);
  }
}

function unknownIsNeverYes(entries) {
  const reviewed = new Set();
  for (const { type, outcome, featureId, phase, task } of entries) {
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
