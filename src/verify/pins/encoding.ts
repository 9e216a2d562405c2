import { isUtf8 } from 'node:buffer';
import type { Versions } from './merge-cases.ts';

const BOM = Buffer.from('\uFEFF');

/**
 * Reads three versions of a file as texts that compare alike however they were saved. `encode` saves a merged text as the
 * newer version was saved. Latin-1 gives every byte a character of its own, so it carries any other encoding unchanged.
 */
export function decodeVersions(bytes: Versions<Buffer>): { texts: Versions; encode(text: string): Buffer } {
  const encoding = Object.values(bytes).every(isUtf8) ? 'utf8' : 'latin1';
  const bomOf = (content: Buffer): Buffer => BOM.subarray(0, content.subarray(0, 3).equals(BOM) ? 3 : 0);
  const usesCrlf = (content: Buffer): boolean =>
    content.includes('\r\n') && !/(?<!\r)\n/.test(content.toString('latin1'));
  const decode = (content: Buffer): string => {
    const text = content.toString(encoding, bomOf(content).length);
    return usesCrlf(content) ? text.replaceAll('\r\n', '\n') : text;
  };
  return {
    texts: { newer: decode(bytes.newer), older: decode(bytes.older), base: decode(bytes.base) },
    encode: (text) =>
      Buffer.concat([
        bomOf(bytes.newer),
        Buffer.from(usesCrlf(bytes.newer) ? text.replace(/\r?\n/g, '\r\n') : text, encoding),
      ]),
  };
}
