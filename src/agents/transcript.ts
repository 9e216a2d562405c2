import { realpathSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import type { JsonObject } from '../core/json.ts';
import type { AgentEvent, AgentResult, Usage } from '../core/schema/agent.ts';
import { excerpt, oneLine, plain } from '../core/text.ts';
import { type ApiError, apiFailure, type RunFailure } from './failure.ts';

const EVENT_CHARACTERS = 2000;
const EVENT_BURST = 1000;
const EVENTS_PER_SECOND = 10;
const MAX_FILES = 5000;
const MAX_REFUSALS = 20;
const MAX_PATH_CHARACTERS = 1024;
/** The first refusal may only be a token that is due for renewal. */
const LOGIN_RETRIES = 3;
const OPENING_RETRIES = 4;

/** Collects what one run has said and done so far, in the same terms for every CLI. */
export class Transcript {
  sessionId: string | null = null;
  model: string | null = null;
  usage: Usage = { inputTokens: null, outputTokens: null, costUsd: null };
  cachedTokens: number | undefined;
  /** The stream may say whether the run is billed. Otherwise the login does. */
  billed: boolean | undefined;
  extraUsage: AgentResult['extraUsage'];
  /** The agent's last message is kept whole, unless a tool call followed it. */
  text = '';
  /** A message that a tool call followed is never the answer, so the last such one is kept apart. */
  commentary = '';
  /** A CLI that hands the answer over itself sets this, to null if there is none. Otherwise `text` is searched. */
  answer: JsonObject | null | undefined;
  verdict: 'finished' | RunFailure | null = null;
  /** Only retries in a row count, so any progress clears them. */
  retrying: { failure: RunFailure; times: number } | null = null;
  toolCalls = 0;
  filesRead: Set<string> | null = null;
  readonly filesEdited = new Set<string>();
  readonly refused: string[] = [];

  private readonly abandonment = new AbortController();
  private readonly conclusion = new AbortController();
  private readonly roots: string[];
  private readonly startedAt = performance.now();
  private emitted = 0;

  constructor(
    readonly workspace: string,
    private readonly onEvent: (event: AgentEvent) => void,
  ) {
    // CLIs report real paths, and the workspace may lie behind a link, as /tmp does on macOS.
    this.roots = [workspace, realpathSync(workspace)];
  }

  /** Fires when the run is not worth waiting for. Its reason is the failure. */
  get abandoned(): AbortSignal {
    return this.abandonment.signal;
  }

  /** Fires when the agent has given its final answer and the CLI is only lingering. */
  get concluded(): AbortSignal {
    return this.conclusion.signal;
  }

  conclude(): void {
    this.conclusion.abort();
  }

  /** Events are rationed, so that a flood cannot swamp whoever shows or stores them. */
  get hasRoom(): boolean {
    return this.emitted < EVENT_BURST + ((performance.now() - this.startedAt) / 1000) * EVENTS_PER_SECOND;
  }

  say(text: string): void {
    this.retrying = null;
    if (!text.trim()) return;
    this.text = text;
    this.show(text);
  }

  show(text: string): void {
    if (!this.hasRoom) return;
    this.emitted++;
    const shown = plain(excerpt(text, EVENT_CHARACTERS)).trimEnd();
    if (shown) this.onEvent({ type: 'text', text: shown });
  }

  useTool(name: string, detail: string): void {
    this.retrying = null;
    this.toolCalls++;
    this.commentary = this.text || this.commentary;
    this.text = '';
    if (!this.hasRoom) return;
    this.emitted++;
    this.onEvent({ type: 'tool', name: oneLine(name), detail: oneLine(detail) });
  }

  /** The input includes the cached tokens. */
  addTokens({ input, cached, output }: { input: number; cached: number; output: number }): void {
    const { inputTokens, outputTokens } = this.usage;
    this.usage = { ...this.usage, inputTokens: (inputTokens ?? 0) + input, outputTokens: (outputTokens ?? 0) + output };
    this.cachedTokens = (this.cachedTokens ?? 0) + cached;
  }

  /** Shows that the CLI did not let the agent make a call, which would otherwise look as if it had been made. */
  refuse(call: string, reason: string): void {
    const named = oneLine(call);
    if (this.refused.length < MAX_REFUSALS && !this.refused.includes(named)) this.refused.push(named);
    this.show(`Refused: ${named}${reason ? ` (${oneLine(reason, 300)})` : ''}`);
  }

  read(paths: string[]): void {
    this.filesRead ??= new Set();
    this.addPaths(this.filesRead, paths);
  }

  edited(paths: string[]): void {
    this.addPaths(this.filesEdited, paths);
  }

  failureOf(error: ApiError): RunFailure {
    return apiFailure(error, this.toolCalls > 0);
  }

  /** Notes that the CLI is retrying. A run that has done no work, or cannot log in, is ended early. */
  retry(failure: RunFailure): void {
    const times = this.noteRetry(failure);
    const isLoggedOut = failure.trouble?.kind === 'auth' && times >= LOGIN_RETRIES;
    if (isLoggedOut || (this.toolCalls === 0 && times >= OPENING_RETRIES)) this.abandonment.abort(failure);
  }

  /** Returns how many retries of this kind there were in a row. */
  noteRetry(failure: RunFailure): number {
    const last = this.retrying;
    const isRepeat = last !== null && last.failure.trouble?.kind === failure.trouble?.kind;
    this.retrying = { failure, times: isRepeat ? last.times + 1 : 1 };
    this.show(`Retrying: ${failure.message}`);
    return this.retrying.times;
  }

  /** Returns null for a path outside the workspace. */
  relativePath(path: string): string | null {
    const candidates = this.roots.map((root) => relative(root, resolve(root, path)));
    return candidates.find((inside) => inside !== '' && inside.split('/')[0] !== '..') ?? null;
  }

  private addPaths(files: Set<string>, paths: string[]): void {
    for (const path of paths) {
      if (files.size >= MAX_FILES) return;
      const inside = path.length <= MAX_PATH_CHARACTERS && this.relativePath(path);
      if (inside) files.add(inside);
    }
  }
}
