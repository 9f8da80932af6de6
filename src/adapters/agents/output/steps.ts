import { clip, oneLine, plain } from '../../../domain/text';

const LONGEST_SAYING = 4000;
// The argument that tells a reader most about a call.
const TELLING = ['command', 'file_path', 'path', 'pattern', 'url', 'query', 'description'];

/** What the agent said, safe to print. */
export function messageSteps(text: unknown): string[] {
  const said = typeof text === 'string' ? plain(clip(text, LONGEST_SAYING)).trim() : '';
  return said ? [said] : [];
}

export function toolStep(name: string, input: Record<string, unknown> = {}): string {
  if (typeof input.command === 'string') return `$ ${oneLine(input.command)}`;
  const detail = TELLING.map((key) => input[key]).find((value) => typeof value === 'string');
  return oneLine(`> ${name} ${detail ?? ''}`);
}

export const problemStep = (text: unknown): string => `! ${oneLine(String(text), 400)}`;
