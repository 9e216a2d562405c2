import { expect, test } from 'vitest';
import { Redactor } from '../../src/core/redact.ts';
import { World } from './world.ts';

const SECRET = 'sk-0123456789abcdefghijklmnopqrstuvwxyz';
const redactorFor = (env) => new Redactor(env, new World().team);

test.each([
  ['OPENAI_API_KEY', SECRET, '[redacted]'],
  ['AWS_SECRET_ACCESS_KEY', '/JalrXUtnFEMI/K7MDENG', '[redacted]'],
  ['ANTHROPIC_CUSTOM_HEADERS', 'X-Gateway: 0123456789', '[redacted]'],
  ['DATABASE_URL', 'postgres://app:hunter2hunter2@db/app', 'postgres://app:[redacted]@db/app'],
  ['SSH_AUTH_SOCK', '/run/user/1000/ssh', '/run/user/1000/ssh'],
  ['USE_TOKEN', 'true', 'true'],
  ['GIT_AUTHOR_NAME', 'The Maintainers', 'The Maintainers'],
])('%s=%s is shown as %s', (name, value, shown) => {
  expect(redactorFor({ [name]: value }).text(value)).toBe(shown);
});

test('a stream may be split anywhere', () => {
  const redactor = redactorFor({ MY_KEY: SECRET });
  const text = `before ${SECRET} after`;
  for (let at = 0; at <= text.length; at++) {
    const [first, held] = redactor.chunk(text.slice(0, at));
    expect(first + redactor.chunk(held + text.slice(at)).join('')).toBe('before [redacted] after');
  }
});

test('what is left of a secret in shortened text goes too', () => {
  const data = { summary: `It is ${SECRET.slice(0, -3)}…`, remarks: [`…${SECRET.slice(5)} it was`] };
  expect(redactorFor({ MY_KEY: SECRET }).prose(data)).toEqual({
    summary: 'It is [redacted]…',
    remarks: ['…[redacted] it was'],
  });
});
