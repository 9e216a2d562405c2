import { isDummy, isPlaceholder, isSetting, SECRET_FORMATS } from './secret-shapes.ts';
import { type Team, WEBHOOK_VARIABLE } from './team.ts';

const SECRET_NAME =
  /KEY|TOKEN|SECRET|PASSW|CREDENTIAL|NOTIFY_WEBHOOK|AUTHORIZATION|COOKIE|HEADERS|(^|_)(AUTH|PAT|PASS)($|_)/i;
/** Under any other of those names, a value that starts with a slash is a path. An AWS key may start with one too. */
const HOLDS_THE_SECRET_ITSELF = /(KEY|TOKEN|SECRET|PASSWORD)$/i;
/** Shorter values, such as `true`, would be found in harmless text everywhere. */
const SHORTEST_SECRET = 8;
/** Long text is cut before it gets here, perhaps inside a secret. This much of one end gives that away. */
const TELLING_END = 16;
const TELLING_START_OF_URL = 48;
export const REDACTED = '[redacted]';
const LOOKS_LIKE_A_TOKEN = /^(?=.*\d)(?=.*[a-z])[\w+=.-]{20,}$/i;
const URL_PASSWORD = /^[a-z+]+:\/\/[^/@:]*:([^/]+)@/i;

/** Only these fields hold free text. What ctxd acts on, such as a command or a pin, is left alone. */
const PROSE = new Set(
  'reason question assumption brief missing heldOutOutput text detail output red message error summary messageRefusal title subject body behavior followUps remarks failedNames filesRead'.split(
    ' ',
  ),
);

export type Variable = readonly [name: string, value: string];

/** Keeps secrets out of every output. It knows those of the environment, of the team file and of the user's own files. */
export class Redactor {
  /** No change may add one of these. Placeholders and plain settings are not among them. */
  readonly known: Variable[];
  private readonly knownSpellings: string[];
  private secrets: string[] = [];

  constructor(
    env: Record<string, string | undefined>,
    team: Team,
    inFiles: readonly Variable[] = [],
    former: readonly Variable[] = [],
  ) {
    const ofAgents = team.agents.flatMap((agent) => Object.entries(agent.env));
    const variables: Variable[] = [
      ...Object.entries(env).map(([name, value = '']): Variable => [name, value]),
      ...ofAgents,
      ['queue.url', team.queue.url ?? ''],
      [WEBHOOK_VARIABLE, team.notify.webhook ?? ''],
    ];
    const tokens = ofAgents.filter(([name, value]) => LOOKS_LIKE_A_TOKEN.test(value) && !/MODEL/i.test(name));
    const ofProcess = [...pickSecrets(variables), ...tokens];
    this.known = [...ofProcess, ...pickSecrets(inFiles), ...former].filter(
      ([name, value]) => !isPlaceholder(value) && !isSetting(name, value),
    );
    this.knownSpellings = longestFirst(this.known.flatMap(([, value]) => spellings(value)));
    this.learn([...ofProcess, ...this.known].map(([, value]) => value));
  }

  /** Adds secrets that were found by their format. */
  learn(values: readonly string[]): void {
    this.secrets = longestFirst([...this.secrets, ...values.flatMap(spellings)]);
  }

  text(text: string): string {
    const redactFormat = (safe: string, format: RegExp): string =>
      safe.replace(format, (found) => (isDummy(found, true) ? found : REDACTED));
    return Object.values(SECRET_FORMATS).reduce(redactFormat, withoutAll(text, this.secrets));
  }

  /** A prompt or a commit must still make sense, so it loses only what is known to be secret. */
  withoutKnown(text: string): string {
    return this.knownSpellings.reduce(withoutEnds, withoutAll(text, this.knownSpellings));
  }

  /** Returns a copy of plain data with its prose redacted. */
  prose<Data>(data: Data): Data {
    const redact = (value: unknown): unknown =>
      typeof value === 'string' ? this.secrets.reduce(withoutEnds, this.text(value)) : value;
    return JSON.parse(JSON.stringify(data), (key, value: unknown) => {
      if (!PROSE.has(key)) return value;
      return Array.isArray(value) ? value.map(redact) : redact(value);
    });
  }

  /** Returns a copy of plain data that is only shown, so that its commands can be redacted too. */
  shown<Data>(data: Data): Data {
    const redact = (value: unknown): unknown => {
      if (typeof value === 'string') return this.withoutKnown(value);
      if (Array.isArray(value)) return value.map(redact);
      if (typeof value !== 'object' || value?.constructor !== Object) return value;
      return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, redact(each)]));
    };
    return redact(data) as Data;
  }

  /**
   * Splits a stream's text into what is safe to write, and an end that must wait because it may be the start of a
   * secret.
   */
  chunk(text: string): [safe: string, held: string] {
    const safe = this.text(text);
    const longest = this.secrets[0]?.length ?? 0;
    for (let start = Math.max(0, safe.length - longest + 1); start < safe.length; start++) {
      const end = safe.slice(start);
      if (this.secrets.some((secret) => secret.startsWith(end))) return [safe.slice(0, start), end];
    }
    return [safe, ''];
  }
}

function pickSecrets(variables: readonly Variable[]): Variable[] {
  const passwords = variables.map(
    ([name, value]): Variable => [`${name}'s password`, URL_PASSWORD.exec(value)?.[1] ?? ''],
  );
  const named = variables.filter(([name, value]) => isSecret(name, value));
  return [...named, ...passwords].filter(([, value]) => value.length >= SHORTEST_SECRET);
}

/** A secret is spelled another way inside a JSON string, and in most languages' strings. */
export function spellings(secret: string): string[] {
  return [secret, JSON.stringify(secret).slice(1, -1)];
}

function longestFirst(secrets: string[]): string[] {
  return [...new Set(secrets)].sort((a, b) => b.length - a.length);
}

function withoutAll(text: string, secrets: readonly string[]): string {
  return secrets.reduce((safe, secret) => safe.replaceAll(secret, REDACTED), text);
}

function isSecret(name: string, value: string): boolean {
  return SECRET_NAME.test(name) && (!value.startsWith('/') || HOLDS_THE_SECRET_ITSELF.test(name));
}

function withoutEnds(text: string, secret: string): string {
  // Harmless text starts as a URL or a PEM block does.
  if (/^(\w+:\/\/|-----)/.test(secret) && !text.includes(secret.slice(0, TELLING_START_OF_URL))) return text;
  if (!text.includes(secret.slice(0, TELLING_END)) && !text.includes(secret.slice(-TELLING_END))) return text;
  let safe = text;
  for (let length = secret.length - 1; length >= TELLING_END; length--) {
    safe = safe.replaceAll(secret.slice(0, length), REDACTED).replaceAll(secret.slice(-length), REDACTED);
  }
  return safe;
}
