import { isWebUrl } from './text.ts';

/** These need no library, so a log can be redacted by them as it streams. They also cover what secretlint's preset lacks. */
export const SECRET_FORMATS = {
  'private key':
    /-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:(?!-----)[\s\S]){0,200}?[A-Za-z\d+/]{40}(?:(?!-----)[\s\S]){0,16000}-----END [A-Z ]*-----/g,
  'Stripe key': /\b(?:[sr]k_(?:live|test)_[A-Za-z\d]{20,}|whsec_[A-Za-z\d]{32,})/g,
  'AWS key': /\b(?:AKIA|ASIA)[A-Z2-7]{16}\b/g,
  'Google key': /\bAIza[\w-]{35}(?![\w-])/g,
  'GitHub token': /\b(?:gh[pousr]_[A-Za-z\d]{36,}|github_pat_\w{60,})/g,
  'model key': /\bsk-(?:ant-[a-z]{3,5}\d\d|proj|svcacct|or-v1)-[\w-]{32,}/g,
};

const STAND_IN_WORDS =
  /example|dummy|fake|sample|placeholder|change.?(me|this)|replace|your|redacted|insert|invalid|not.?(a.?)?real|mock|\$\{|\{\{|<\w[^>]*>|%s/i;
const REPEATS = /(.)\1{7}|x{5}|X{5}|\*{3}|\.{3}/;
const COUNTS = /abcdef|123456|012345|deadbeef|test.*test|foobar|secret|token/i;
const COMMON_WORDS = new Set(
  `access admin anthropic api app aws change changeit changeme changethis database db default demo dev development dummy
  example fake false goes guest here insecure jwt key local localhost me minioadmin mock my mysql none not null openai pass
  passwd password placeholder pk postgres postgresql production real redis replace required root sample secret sk test
  testing this todo token true undefined unset user your`.split(/\s+/),
);

/** Tells whether a variable's whole value is a stand-in, such as `your-api-key-here` or `postgres`. */
export function isPlaceholder(value: string): boolean {
  if (/^(<.*>|\$\{.*\}|\$[A-Z_]+|\{\{.*\}\})$/.test(value)) return true;
  const parts = value.toLowerCase().match(/[a-z]+|\d+|[^\s\w.:-]+/g) ?? [];
  return parts.every((part) => COMMON_WORDS.has(part) || /^(x+|0+|\*+)$/.test(part) || '01234567890'.includes(part));
}

/** Tells whether text in a secret's format was plainly made up. In a test or an example, less is enough to show that. */
export function isDummy(value: string, isInTest = false): boolean {
  // Among a private key's thousands of random letters, any short word turns up by chance.
  if (value.startsWith('-----')) return /([^A\s-])\1{15}/.test(value);
  return STAND_IN_WORDS.test(value) || REPEATS.test(value) || (isInTest && COUNTS.test(value));
}

const SETTING_NAME =
  /(NAME|PREFIX|DOMAIN|HOST|PATH|FILE|DIR|TYPE|MODE|PROVIDER|METHOD|ALGORITHM|TTL|EXPIR\w+|TIMEOUT|SECONDS|LENGTH|ISSUER|AUDIENCE|REALM|SCOPES?|USER|EMAIL|VERSION|REGION)$/i;
const LOOKS_RANDOM = /(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{12}/i;

/** `COOKIE_NAME=sessionid` has a secret's name, but honest code holds such a value too. */
export function isSetting(name: string, value: string): boolean {
  if (LOOKS_RANDOM.test(value) || /WEBHOOK/i.test(name)) return false;
  if (SETTING_NAME.test(name) || isWebUrl(value) || /^[~.]{1,2}\//.test(value)) return true;
  return !/SECRET|PASS|TOKEN$|API_?KEY/i.test(name) && /^[a-z_.,\s-]{0,20}$/i.test(value);
}
