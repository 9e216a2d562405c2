import { type Team, WEBHOOK_VARIABLE } from './team.ts';

const SECRET_NAME =
  /KEY|TOKEN|SECRET|PASSW|CREDENTIAL|NOTIFY_WEBHOOK|AUTHORIZATION|COOKIE|HEADERS|(^|_)(AUTH|PAT|PASS)($|_)/i;
/** Under any other of those names, a value that starts with a slash is a path. An AWS key may start with one too. */
const HOLDS_THE_SECRET_ITSELF = /(KEY|TOKEN|SECRET|PASSWORD)$/i;
/** Shorter values, such as `true`, would be found in harmless text everywhere. */
const SHORTEST_SECRET = 8;
/** Long text is cut before it gets here, perhaps inside a secret. This much of one end gives that away. */
const TELLING_END = 16;
const REDACTED = '[redacted]';
const LOOKS_LIKE_A_TOKEN = /^(?=.*\d)(?=.*[a-z])[\w+=.-]{20,}$/i;
const URL_PASSWORD = /^[a-z+]+:\/\/[^/@:]*:([^/]+)@/i;

/** The fields that hold free text. What ctxd acts on, such as a command or a pin, is left alone. */
const PROSE = new Set(
  'reason question heldOutOutput text detail output red message error summary title body behavior followUps remarks failedNames filesRead'.split(
    ' ',
  ),
);

/** Keeps the values of secret variables out of the journal, jobs and logs. */
export class Redactor {
  private readonly secrets: string[];

  constructor(env: Record<string, string | undefined>, team: Team) {
    const agentVariables = team.agents.flatMap((agent) => Object.entries(agent.env));
    const variables = [
      ...Object.entries(env),
      ...agentVariables,
      ['QUEUE', team.queue.url],
      [WEBHOOK_VARIABLE, team.notify.webhook],
    ];
    const secrets = [
      ...variables.map(([name, value]) => (isSecret(name ?? '', value ?? '') ? value : null)),
      ...variables.map(([, value]) => URL_PASSWORD.exec(value ?? '')?.[1]),
      ...agentVariables.map(([name, value]) => (LOOKS_LIKE_A_TOKEN.test(value) && !/MODEL/i.test(name) ? value : null)),
    ].flatMap((secret) =>
      secret && secret.length >= SHORTEST_SECRET ? [secret, JSON.stringify(secret).slice(1, -1)] : [],
    );
    this.secrets = [...new Set(secrets)].sort((a, b) => b.length - a.length);
  }

  text(text: string): string {
    return this.secrets.reduce((safe, secret) => safe.replaceAll(secret, REDACTED), text);
  }

  /** A copy of plain data with its prose redacted. */
  prose<Data>(data: Data): Data {
    if (this.secrets.length === 0) return data;
    const redact = (value: unknown): unknown =>
      typeof value === 'string' ? this.secrets.reduce(withoutEnds, this.text(value)) : value;
    return JSON.parse(JSON.stringify(data), (key, value: unknown) => {
      if (!PROSE.has(key)) return value;
      return Array.isArray(value) ? value.map(redact) : redact(value);
    });
  }

  /** For a stream: what is safe to write, and an end that may be the start of a secret and must wait for more. */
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

function isSecret(name: string, value: string): boolean {
  return SECRET_NAME.test(name) && (!value.startsWith('/') || HOLDS_THE_SECRET_ITSELF.test(name));
}

function withoutEnds(text: string, secret: string): string {
  if (!text.includes(secret.slice(0, TELLING_END)) && !text.includes(secret.slice(-TELLING_END))) return text;
  let safe = text;
  for (let length = secret.length - 1; length >= TELLING_END; length--) {
    safe = safe.replaceAll(secret.slice(0, length), REDACTED).replaceAll(secret.slice(-length), REDACTED);
  }
  return safe;
}
