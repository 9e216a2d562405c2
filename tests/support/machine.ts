import { findProgram } from '../../src/process/run.ts';
import { whyNoSandbox } from '../../src/process/sandbox.ts';

export const hasSandbox = (await whyNoSandbox()) === null;

/** The path of Valkey or Redis, or null. */
export const SERVER = findProgram('valkey-server') ?? findProgram('redis-server');
