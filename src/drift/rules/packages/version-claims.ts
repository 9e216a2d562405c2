import type { Sentence, Span } from '../../read/markdown.ts';

/** A claim is a number after a name, which may be that name's version. */
export interface VersionClaim {
  /** The subject has up to three words, of which the last ones may name a package. */
  subject: Span;
  /** The gap stands between the subject and the number, such as `: v` or `@^`. */
  gap: string;
  operator: string;
  number: Span;
  after: string;
}

const SUBJECT = /(?<![\w./@-]|\w:)(?<subject>@?[A-Za-z][\w./-]*(?: [A-Za-z][\w.-]*){0,2}?)/;
/** A gap may hold a link's target, marks, and "version" or "is". A bare `=`, as in `DEBUG=1`, sets a variable. */
const GAP =
  /(?:\]\([^\s()]{1,200}\)(?= ))?(?:(?:[\s*`:|(@"]|= )+(?:(?:[Vv]ersion(?: is)?|is|버전|版本)[\s*`:]+)?|(?=[>~=]=))/;
const OPERATOR = /(?<operator>[\^~≥]|[>~=]=|>)? ?v?/;
const NUMBER = /(?<number>\d+(?:\.(?:\d+|x)){0,2})(?![\w%]|[.,/]\d|\/[a-z]+\b)/;
const CLAIM = new RegExp([SUBJECT, GAP, OPERATOR, NUMBER].map((part) => part.source).join(''), 'g');
const NUMBER_FIRST = /\b[Vv]ersion (\d+(?:\.\d+){0,2}) of [`*]*([\w@/.-]*\w)/g;

const OR_LATER = /^[*`]*(?:\+|\s*\(?(?:or|and) (?:later|newer|higher|above|up)|\s*(?:以上|이상))/;
const UP_TO = /^\s*(?:[-–]|to|through)\s*v?(\d+(?:\.\d+)*)/;
const ONE_OF_SEVERAL = /^\s*(?:\/|,|->|→|or|and|` vs\.?) ?`?v?\d/;
const COUNTED =
  /^(?:-\d+)?[ -]?(?:x|ms|s|[kmg]b|px|bit|(?:second|minute|hour|day|time|step|level|line|file|item|test|worker|error)s?)\b/i;

export function findClaims({ text, offset }: Sentence): VersionClaim[] {
  if (!/\d/.test(text)) return [];
  return [...claimsNumberFirst(text, offset), ...claimsNameFirst(text, offset)];
}

function claimsNumberFirst(text: string, offset: number): VersionClaim[] {
  return [...text.matchAll(NUMBER_FIRST)].map(({ 0: whole, 1: number = '', 2: subject = '', index }) => ({
    subject: { text: subject, offset: offset + index + whole.length - subject.length },
    gap: 'v',
    operator: '',
    number: { text: number, offset: offset + index + whole.indexOf(number) },
    after: '',
  }));
}

function claimsNameFirst(text: string, offset: number): VersionClaim[] {
  return [...text.matchAll(CLAIM)].flatMap((match) => {
    const { subject = '', operator = '', number = '' } = match.groups ?? {};
    const end = match.index + match[0].length;
    const after = text.slice(end);
    if (COUNTED.test(after) || ONE_OF_SEVERAL.test(after)) return [];
    return {
      subject: { text: subject, offset: offset + match.index },
      gap: match[0].slice(subject.length, -number.length).replace(/^\]\S*/, ''),
      operator,
      number: { text: number, offset: offset + end - number.length },
      after,
    };
  });
}

/** Returns the versions that a claim allows, as an npm range. */
export function rangeOf({ operator, number, after }: VersionClaim, isRuntime: boolean): string {
  const version = number.text;
  const last = UP_TO.exec(after)?.[1];
  if (last) return `${version} - ${last}`;
  if (OR_LATER.test(after) || /[>≥]|~=/.test(operator)) return `>=${version}`;
  if (operator === '^' || operator === '~') return operator + version;
  // "Pydantic 2.0" names the major version.
  return isRuntime ? version : version.replace(/^([1-9]\d*)\.0$/, '$1');
}
