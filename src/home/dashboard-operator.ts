// The page acts as the last `layby dashboard` command would: in its folder, with its environment.
import type { Caller } from '../domain/caller';
import { loadEnv, saveEnv } from './environments';

const NAME = 'dashboard';

export const rememberOperator = ({ env, cwd }: Caller): void => saveEnv(NAME, { ...env, PWD: cwd });

export function operator(): Pick<Caller, 'env' | 'cwd'> {
  const env = loadEnv(NAME);
  return { env, cwd: env.PWD ?? '/' };
}
