import { relative } from 'node:path';
import type { Profile } from '../../config/profile';
import type { Env } from '../../domain/process';
import { userPath } from '../agents/login';
import { confinesScripts } from './confine';

/** A profile whose scripts may write only where those of every one of `profiles` may. */
export function strictestOf(profiles: Profile[], env: Env): Profile {
  const confined = profiles.filter(confinesScripts);
  const [first] = confined;
  if (!first) return profiles[0] as Profile;
  const lists = confined.map(({ writable }) => writable.map((path) => userPath(path, env)));
  const isInside = (path: string, folder: string): boolean => !/^\.\.(\/|$)/.test(relative(folder, path));
  const writable = lists.flat().filter((path) => lists.every((list) => list.some((folder) => isInside(path, folder))));
  // A profile's variables can name caches, which are writable too.
  const shared = Object.entries(first.env).filter(([name, value]) =>
    confined.every((each) => each.env[name] === value),
  );
  return { ...first, writable: [...new Set(writable)], env: Object.fromEntries(shared) };
}
