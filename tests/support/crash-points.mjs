// Loaded into a daemon with `node --import`. It names each instant around a write, an enqueue or a spawn, and ends the
// daemon with SIGKILL at one that the file CRASH_LOG does not list yet.
import childProcess from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { Socket } from 'node:net';
import { basename } from 'node:path';

const { CRASH_LOG, CRASH_SEED, CRASH_CHANCE, CRASH_AT } = process.env;
delete process.env.NODE_OPTIONS;
const { appendFileSync, readFileSync, renameSync } = fs;
const { spawn } = childProcess;
const { write } = Socket.prototype;

const tried = new Set(readFileSync(CRASH_LOG, 'utf8').split('\n'));
const counts = new Map();
let step = `boot after ${interruptedTask()}`;

fs.appendFileSync = (file, text, ...rest) => {
  if (typeof text !== 'string' || !/^\{"(seq|format)"/.test(text)) return appendFileSync(file, text, ...rest);
  const entries = entriesIn(text);
  const at = pointsOf(`journal write of ${entries.at(-1).type}`);
  at('before');
  at('halfway through', () => appendFileSync(file, text.slice(0, text.length * 0.7)));
  appendFileSync(file, text, ...rest);
  at('after');
  const job = entries.find(({ type }) => type === 'job_started');
  if (job) step = `${job.task} ${job.featureId ?? job.errandId}/${job.attempt ?? 0}`;
};

fs.renameSync = (from, to) => around(pointsOf(`rename to ${basename(to)}`), () => renameSync(from, to));

childProcess.spawn = (program, args, options) => {
  const at = pointsOf(`spawn of ${programName(program, args)}`);
  const child = around(at, () => spawn(program, args, options));
  child.once('exit', () => at('at the end of the'));
  if (program === '/bin/sh') child.stdout.once('data', () => at('at the first output of the'));
  return child;
};

Socket.prototype.write = function (data, ...rest) {
  const send = () => write.call(this, data, ...rest);
  if (/^start\n(update|create) /.test(data)) return around(pointsOf('ref update'), send);
  return isJob(data) ? around(pointsOf('enqueue'), send) : send();
};

if (process.env.CTXD_QUEUE === 'embedded') {
  const { PGlite } = await import('@electric-sql/pglite');
  const { query } = PGlite.prototype;
  PGlite.prototype.query = async function (sql, parameters) {
    const at = parameters?.some(isJob) ? pointsOf('enqueue') : () => {};
    at('before');
    return query.call(this, sql, parameters).finally(() => at('after'));
  };
}
syncBuiltinESMExports();

function around(at, action) {
  at('before');
  const result = action();
  at('after');
  return result;
}

/** A point keeps its name from one daemon to the next, so each new daemon gets further than the last. */
function pointsOf(what) {
  const count = (counts.get(`${step} ${what}`) ?? 0) + 1;
  counts.set(`${step} ${what}`, count);
  const during = step;
  return (moment, lastAct) => {
    const point = `${during}: ${moment} ${what} #${count}`;
    if (tried.has(point) || !isChosen(point)) return;
    appendFileSync(CRASH_LOG, `${point}\n`);
    lastAct?.();
    process.kill(process.pid, 'SIGKILL');
  };
}

function isChosen(point) {
  if (CRASH_AT && new RegExp(CRASH_AT).test(point)) return true;
  const draw = createHash('sha256').update(`${CRASH_SEED} ${point}`).digest().readUInt32BE() / 2 ** 32;
  return draw < Number(CRASH_CHANCE);
}

function isJob(data) {
  const text = typeof data === 'string' || Buffer.isBuffer(data) ? data : (JSON.stringify(data) ?? '');
  return text.includes('{"json":');
}

function programName(program, args) {
  if (program === 'git') return `git ${args.find((word) => !/^-|=/.test(word))}`;
  if (program === 'sh' && args[1]?.includes('read-tree')) return 'the landing';
  if (program !== '/bin/sh') return basename(program);
  return args.includes('--unixsocket') ? 'the queue server' : 'an agent or a check';
}

function interruptedTask() {
  const last = entriesIn(readFileSync('.git/ctxd/journal.jsonl', 'utf8'))
    .filter(({ type }) => /^job_(started|finished|abandoned)$/.test(type))
    .at(-1);
  return last?.type === 'job_started' ? last.task : 'no job';
}

function entriesIn(text) {
  return text
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}
