import { type Redactor, spellings } from '../core/redact.ts';
import { isDummy, isPlaceholder, SECRET_FORMATS } from '../core/secret-shapes.ts';
import { kindOf } from '../files/path-kinds.ts';

export interface Hit {
  /** This names the secret, and never holds it. */
  what: string;
  value: string;
  line: number;
  /** It is one of the user's own, and not only shaped like a secret. */
  isKnown: boolean;
}

type Match = Pick<Hit, 'what' | 'value'>;

/** secretlint's two dozen rules would take seconds on a larger file, which only gets the formats of ctxd's own. */
const LONGEST_LINTED = 1_000_000;
const LOGIN_IN_URL = /:\/\/([^\s/:]*):([^\s/]+)@([^\s/:?"'`]*)/;
/** A name without a dot is this machine or a container beside it. The other names are reserved for examples. */
const HOST_OF_NOBODY =
  /^([^.]*|127\.[\d.]+|0\.0\.0\.0|.*\.(test|local|localhost|invalid|example|internal)|(.*\.)?example\.\w+)$/i;
const FIXTURE = /(^|\/)(tests?|specs?|__tests__|testdata|fixtures|examples?)\/|\.(example|sample|template|snap)(\.|$)/i;

/** Finds known secrets, private keys and tokens in a text, but for placeholders and obvious dummies. */
export async function scanText(path: string, text: string, { known }: Pick<Redactor, 'known'>): Promise<Hit[]> {
  const own = known.flatMap(([name, secret]) =>
    spellings(secret).map((value) => ({ what: `the value of ${name}`, value })),
  );
  const formats = Object.entries(SECRET_FORMATS).flatMap(([name, format]) =>
    (text.match(format) ?? []).map((value) => ({ what: `a secret (${name})`, value })),
  );
  const linted = text.length > LONGEST_LINTED || text.includes('\0') ? [] : await lint(path, text);
  const isInTest = !['source', 'other'].includes(kindOf(path)) || FIXTURE.test(path);
  const shaped = [...formats, ...linted].filter(({ value }) => !isMadeUp(value, isInTest));
  const hits = new Map<string, Hit>();
  for (const match of [...own, ...shaped]) {
    const index = text.indexOf(match.value);
    if (index < 0 || hits.has(match.value)) continue;
    hits.set(match.value, { ...match, line: text.slice(0, index).split('\n').length, isKnown: own.includes(match) });
  }
  return [...hits.values()];
}

function isMadeUp(value: string, isInTest: boolean): boolean {
  const [, user, password, host = ''] = LOGIN_IN_URL.exec(value) ?? [];
  if (password === undefined) return isDummy(value, isInTest);
  const isWord = /^[a-z_-]{1,16}\d{0,3}$/i.test(password) && isInTest;
  const isVariable = /^[$%{<:#]|^[A-Z_]+$/.test(password);
  return (
    HOST_OF_NOBODY.test(host) ||
    password === user ||
    isWord ||
    isVariable ||
    isPlaceholder(password) ||
    isDummy(password, isInTest)
  );
}

async function lint(path: string, text: string): Promise<Match[]> {
  const { runSecretlint } = await import('./secretlint.ts');
  return (await runSecretlint(path, text)).map(({ rule, value }) => ({ what: `a secret (${rule})`, value }));
}
