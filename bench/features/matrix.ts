import { table } from '../../src/cli/terminal';
import type { Output } from '../../src/operations';
import { median } from '../measure';
import { FACES, type Face } from './faces';
import { ask, type Home } from './home';
import { FEATURES, type Scene } from './table';

/** A feature is sampled again while it has time left. */
const SAMPLES = { least: 3, most: 7, ms: 1200 };

/** Milliseconds, by row and then by face. */
export type Matrix = Record<string, Record<string, number[]>>;

function sceneOf(home: Home, name: string, face: Face, matrix: Matrix): Scene {
  async function time(row: string, work: () => Promise<unknown>): Promise<unknown> {
    const start = performance.now();
    const result = await work();
    matrix[row] = { ...matrix[row], [name]: [...(matrix[row]?.[name] ?? []), performance.now() - start] };
    return result;
  }
  const use: Scene['use'] = (operation, input, row = operation) =>
    face.offers(operation)
      ? (time(row, () => face.call(operation, input)) as Promise<Output<typeof operation>>)
      : ask(home.world, operation, input);
  return { ...home, face, time, use };
}

/** Faces take turns at a feature, so that a slow moment of the machine falls on them alike. */
export async function measure(home: Home, features: typeof FEATURES = FEATURES): Promise<Matrix> {
  const matrix: Matrix = {};
  const scenes: Scene[] = [];
  try {
    for (const [name, open] of Object.entries(FACES)) scenes.push(sceneOf(home, name, await open(home.world), matrix));
    for (const feature of features) {
      const deadline = Date.now() + SAMPLES.ms;
      for (let n = 0; n < SAMPLES.least || (n < SAMPLES.most && Date.now() < deadline); n++)
        for (const scene of scenes) await feature(scene);
    }
    return matrix;
  } finally {
    for (const { face } of scenes) await face.close?.();
  }
}

export const figureOf = (matrix: Matrix, row: string, face: string): number => median(matrix[row]?.[face] ?? []);

/** The matrices as one table, with their figures side by side in each cell. */
export function render(matrices: Matrix[]): string {
  const faces = Object.keys(FACES);
  const short = (ms: number): string => ms.toFixed(ms < 9.95 ? 1 : 0).padStart(4);
  const rows = Object.entries(matrices[0] ?? {}).map(([row, offered]) => [
    row,
    ...faces.map((face) => (offered[face] ? matrices.map((each) => short(figureOf(each, row, face))).join(' ') : '')),
  ]);
  return table([['', ...faces], ...rows]);
}
