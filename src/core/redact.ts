import type { Team } from './team.ts';

const SECRET_NAME = /KEY|TOKEN|SECRET|PASSW|CREDENTIAL|(^|_)(AUTH|PAT|PASS)($|_)/i;
/** Shorter values, such as `true`, would be found in harmless text everywhere. */
const SHORTEST_SECRET = 8;
const LOOKS_LIKE_A_TOKEN = /^(?=.*\d)(?=.*[a-z])[\w+=.-]{20,}$/i;
const URL_PASSWORD = /^[a-z+]+:\/\/[^/@:]*:([^/]+)@/i;

/** The fields that hold free text. Paths, commands and ids are left alone, since a changed one would mislead. */
const PROSE = new Set(
  'text detail output red message error summary title body behavior followUps remarks failedNames'.split(' '),
);

/** Keeps the values of secret variables out of the journal, jobs and logs. */
export class Redactor {
  private readonly secrets: string[];

  constructor(env: Record<string, string | undefined>, team: Team) {
    const agentVariables = team.agents.flatMap((agent) => Object.entries(agent.env));
    const variables = [...Object.entries(env), ...agentVariables, ['QUEUE', team.queue.url]];
    const secrets = [
      ...variables.map(([name, value]) => (SECRET_NAME.test(name ?? '') && !value?.startsWith('/') ? value : null)),
      ...variables.map(([, value]) => URL_PASSWORD.exec(value ?? '')?.[1]),
      ...agentVariables.map(([name, value]) => (LOOKS_LIKE_A_TOKEN.test(value) && !/MODEL/i.test(name) ? value : null)),
    ].flatMap((secret) =>
      secret && secret.length >= SHORTEST_SECRET ? [secret, JSON.stringify(secret).slice(1, -1)] : [],
    );
    this.secrets = [...new Set(secrets)].sort((a, b) => b.length - a.length);
  }

  text(text: string): string {
    return this.secrets.reduce((safe, secret) => safe.replaceAll(secret, '[redacted]'), text);
  }

  /** A copy of plain data with its prose redacted. */
  prose<Data>(data: Data): Data {
    if (this.secrets.length === 0) return data;
    const redact = (value: unknown): unknown => (typeof value === 'string' ? this.text(value) : value);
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
