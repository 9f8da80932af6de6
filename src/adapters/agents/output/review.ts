import { z } from 'zod';
import { word } from '../../../config/fields';
import { validate } from '../../../config/validate';
import type { Finding, Review } from '../../../domain/agent/agent';
import { describeProblems } from '../../../domain/errors';
import { clip } from '../../../domain/text';
import { parseEvent } from './events';

const VERDICTS = ['approved', 'changes_requested', 'needs_human'] as const;

const LONGEST_SUMMARY = 20_000;
const REVIEW_BYTES = 30_000;
const LONGEST_REVIEW_SUMMARY = 4000;
const LONGEST_FINDING = 2000;
const LONGEST_PATH = 300;

const strictObject = (properties: Record<string, unknown>): object => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});

/** The schema for a reviewer's answer. OpenAI's strict mode requires every field, so optional ones are nullable. */
export const REVIEW_JSON_SCHEMA: string = JSON.stringify(
  strictObject({
    verdict: { type: 'string', enum: VERDICTS },
    summary: { type: 'string' },
    findings: {
      type: 'array',
      items: strictObject({
        file: { type: ['string', 'null'] },
        line: { type: ['integer', 'null'] },
        blocking: { type: 'boolean' },
        text: { type: 'string' },
      }),
    },
  }),
);

const finding = z.object({
  file: z.string().nullish(),
  line: z.int().nullish().catch(null),
  blocking: z.boolean().optional(),
  text: z.string(),
});
const answer = z.object({
  verdict: word(VERDICTS),
  summary: z.string().nullish(),
  findings: z.array(finding).nullish(),
});

export const summaryOf = (text: unknown): string =>
  typeof text === 'string' ? clip(text.trim(), LONGEST_SUMMARY) : '';

const sizeOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** A reviewer's answer, small enough for history; undefined unless it is valid. */
export function reviewOf(value: unknown): Review | undefined {
  const { data } = answer.safeParse(value);
  if (!data) return undefined;
  const all = (data.findings ?? []).map(
    ({ file, line, blocking, text }): Finding => ({
      ...(file ? { file: clip(file, LONGEST_PATH) } : {}),
      ...(line ? { line } : {}),
      blocking: blocking ?? data.verdict !== 'approved',
      text: clip(text, LONGEST_FINDING),
    }),
  );
  const blocking = all.filter((each) => each.blocking);
  const verdict = data.verdict === 'approved' && blocking.length > 0 ? 'changes_requested' : data.verdict;
  const summary = clip(data.summary ?? '', LONGEST_REVIEW_SUMMARY);

  // Blocking findings come first, so they are the last to be dropped.
  const findings: Finding[] = [];
  let bytesLeft = REVIEW_BYTES - sizeOf(summary);
  for (const each of [...blocking, ...all.filter((other) => !other.blocking)]) {
    bytesLeft -= sizeOf(each);
    if (bytesLeft < 0) break;
    findings.push(each);
  }
  const dropped = all.length - findings.length;
  return { verdict, summary: dropped > 0 ? `${summary}\n(${dropped} more findings did not fit.)` : summary, findings };
}

/** The JSON object with which a message ends, in a code block or not. One quoted mid-message is ignored. */
function finalObject(text: string): unknown {
  const message = text.trim().replace(/`+$/, '').trimEnd();
  if (!message.endsWith('}')) return undefined;
  for (const { index } of message.matchAll(/\{\s*"/g)) {
    const value = parseEvent(message.slice(index));
    if (value) return value;
  }
  return undefined;
}

export const reviewInText = (text: string): Review | undefined => reviewOf(finalObject(text));

/** Why a value is not a valid review. */
export function reviewProblem(value: unknown): string {
  const { problems } = validate(answer, value);
  return problems ? clip(describeProblems(problems), LONGEST_FINDING) : 'It was not given as structured output.';
}

/** Why a message holds no valid review. */
export function reviewProblemInText(text: string): string {
  const value = finalObject(text);
  return value ? reviewProblem(value) : 'It did not end with a valid JSON object.';
}
