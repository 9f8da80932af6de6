import { clip, oneLine, plain } from '../../../domain/text';

const LONGEST_MESSAGE = 4000;
// The arguments that best describe a tool call, in order of preference.
const DETAIL_KEYS = ['command', 'file_path', 'path', 'pattern', 'url', 'query', 'description'];

/** What the agent said, safe to print. */
export function messageSteps(text: unknown): string[] {
  const message = typeof text === 'string' ? plain(clip(text, LONGEST_MESSAGE)).trim() : '';
  return message ? [message] : [];
}

export function toolStep(name: string, input: Record<string, unknown> = {}): string {
  if (typeof input.command === 'string') return `$ ${oneLine(input.command)}`;
  const detail = DETAIL_KEYS.map((key) => input[key]).find((value) => typeof value === 'string');
  return oneLine(`> ${name} ${detail ?? ''}`);
}

export const problemStep = (text: unknown): string => `! ${oneLine(String(text), 400)}`;
