import { type HomeConfig, readHomeConfig } from '../../config/home-config';
import type { Profile } from '../../config/profile';
import { factsOf, profilesFor, requireProfile } from '../../config/profiles';
import { chainOf, type ProfileFacts } from '../../domain/task-state';
import { readOrDiscard, writeJson } from '../../home/files';
import { taskEnv, taskFile } from './places';

export const profilesFile = (id: string): string => taskFile(id, 'profiles.json');

export const frozenProfiles = (id: string): Record<string, Profile> => readOrDiscard(profilesFile(id)) ?? {};

export interface Frozen {
  profiles: Record<string, ProfileFacts>;
  limits: HomeConfig['limits'];
}

/** Copies the named profiles and their fallbacks from config.yaml to the task's folder. An unknown one changes nothing. */
export function freezeProfiles(host: string, id: string, names: string[]): Frozen {
  const config = readHomeConfig();
  const known = profilesFor(config, taskEnv(id));
  const chosen = names
    .flatMap((name) => chainOf(Object.fromEntries(known), name))
    .map((name) => [name, requireProfile(known, name)] as const);
  writeJson(profilesFile(id), { ...frozenProfiles(id), ...Object.fromEntries(chosen) });
  const profiles = Object.fromEntries(chosen.map(([name, profile]) => [name, factsOf(host, name, profile)]));
  return { profiles, limits: config.limits };
}

/** A profile as the task froze it, or as config.yaml has it now if that copy was damaged. */
export function frozenProfile({ id, host }: { id: string; host: string }, name: string): Profile {
  if (!Object.hasOwn(frozenProfiles(id), name)) freezeProfiles(host, id, [name]);
  return frozenProfiles(id)[name] as Profile;
}
