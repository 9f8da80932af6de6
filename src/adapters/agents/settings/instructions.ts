// A planner's or reviewer's CLI would load instructions from the branch, so layby hands it the base's instead.

import { join } from 'node:path';
import { clip } from '../../../domain/text';
import type { RunRequest } from '../runtime';
import { foldersOfChanges, readBaseFile } from './base-files';

/** The text of each file, by its path. */
export type Instructions = Map<string, string>;

const LONGEST_INSTRUCTIONS = 100_000;

/** For each folder that the task concerns, the first of these names that the base has there. */
export async function instructionPaths(request: RunRequest, baseFiles: string[], names: string[]): Promise<string[]> {
  const known = new Set(baseFiles);
  return (await foldersOfChanges(request)).flatMap(
    (folder) => names.map((name) => join(folder, name)).find((path) => known.has(path)) ?? [],
  );
}

export async function readBaseInstructions(request: RunRequest, paths: string[]): Promise<Instructions> {
  const found: Instructions = new Map();
  for (const path of paths) {
    const content = await readBaseFile(request, path);
    if (content?.trim()) found.set(path, content);
  }
  return found;
}

export function renderInstructions(instructions: Instructions): string {
  if (instructions.size === 0) return '';
  const files = [...instructions].map(([path, text]) => `<file path=${JSON.stringify(path)}>\n${text.trim()}\n</file>`);
  return `These are the standing instructions for this repository, as they were before the task began. They apply even if the task has changed them.\n\n${clip(files.join('\n\n'), LONGEST_INSTRUCTIONS)}\n\n`;
}
