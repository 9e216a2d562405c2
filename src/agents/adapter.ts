import type { Readable } from 'node:stream';
import type { Agent, AgentTask } from '../core/schema/agent.ts';
import type { Env } from '../process/run.ts';
import type { JsonSchema } from './answer.ts';
import type { Transcript } from './transcript.ts';

/** An adapter holds what differs from one CLI to the next. */
export interface Adapter {
  /** Returns why the CLI cannot keep to the terms of this call, if it cannot. */
  refusal?(call: Call): string | null;
  launch(call: Call): Launch;
  listen(transcript: Transcript, call: Call): Listener;
  /** A CLI that loses its result on SIGTERM names another signal. */
  stopSignal?: NodeJS.Signals;
  /** Null means that only a run can tell. */
  reportsCost: boolean | null;
  /** A program that could start any of the CLIs has no home of its own. */
  home: CliHome | null;
  /** A program that ctxd knows nothing about has no product. */
  product?: Product;
}

/** A CLI uses these paths under HOME. They need not exist. */
export interface CliHome {
  /** An agent gets its own copy of these, which ends with its run. */
  copied: string[];
  /** Scratch paths are left out of the copy, since the CLI makes them again. */
  scratch: string[];
  /** Login files are kept equal to the user's while the agent runs. */
  logins: string[];
  /** Transcript folders start empty, and their new files are added to the user's afterwards. */
  transcripts: string[];
  /** Shared folders are the user's own, since a database cannot be merged. */
  shared: string[];
  /** Settings files can name the model's provider. */
  settings: string[];
}

export interface Call {
  agent: Agent;
  task: AgentTask;
  prompt: string;
  access: 'write' | 'read';
  schema: JsonSchema | null;
  maxUsd: number | null;
  sandboxed: boolean;
  /** ctxd's sandbox has failed on this Mac, and the CLI's own is to take its place. */
  ownSandbox?: boolean;
  cwd: string;
  /** The CLI is given the settings that it would have in this folder, which is the user's checkout. */
  checkout?: string;
  /** A CLI's own sandbox must leave these folders writable. */
  writable?: string[];
  env: Env;
  /** Puts the content in a file that lasts as long as the run, and returns its path. */
  file(name: string, content: string): string;
}

export interface Launch {
  args: string[];
  /** The input goes to stdin in place of the prompt. */
  input?: string;
  env?: Env;
  /** ctxd's sandbox must keep this call from writing its clone, since the CLI will not. */
  needsReadOnlyClone?: boolean;
}

/** Turns a CLI's output into entries of the transcript. */
export interface Listener {
  /** A CLI that exchanges messages reads them from this stream, in place of the prompt. */
  input?: Readable;
  /** The transcript is whole only when this has resolved, which it does soon after `close`. */
  settled?: Promise<void>;
  stdout(chunk: Buffer): void;
  stderr?(chunk: Buffer): void;
  /** The call comes once, after the last chunk. The code is null when the CLI did not exit by itself. */
  close(exitCode: number | null): void;
  /** Learns the usage that the stream left out. `ask` runs the CLI with other arguments, and gives null on failure. */
  completeUsage?(ask: (args: string[]) => Promise<string | null>): Promise<void>;
}

/** A product describes what can be learned about a CLI without spending a token. */
interface Product {
  npmPackage: string;
  /** The instruction is worded to go into a sentence, as "run `codex login`" is. */
  howToLogIn: string;
  /** With these arguments, the CLI prints the flags that `launch` uses. */
  helpArgs: string[];
  /** Returns null when there is no telling. */
  isLoggedIn(cli: Installed): Promise<boolean | null>;
  /** Says that the CLI has no account that it could work with, as far as can be told without running it. */
  lacksAccount?(env: Env): boolean;
  /** Returns the variable whose API key is billed in place of a subscription, if one is set. */
  billedKey?(env: Env): string | null;
  isOnSubscription(agent: Agent, env: Env): boolean;
}

interface Installed {
  agent: Agent;
  env: Env;
  help: string;
  /** Runs the CLI with these arguments. It returns null when it did not get as far as an exit code. */
  succeeds(args: string[]): Promise<boolean | null>;
}

export function option(flag: string, value: string | number | null): string[] {
  return value === null ? [] : [flag, String(value)];
}
