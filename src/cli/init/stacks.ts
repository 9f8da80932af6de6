import { parseDocument } from 'yaml';
import { COMPOSE_FILES, COMPOSE_OVERRIDES } from '../../adapters/stacks/providers/compose';
import { SUPABASE_CONFIGS } from '../../adapters/stacks/providers/supabase';
import type { Project } from './toolchain';

interface ComposeFile {
  services?: Record<string, { ports?: (string | { published?: unknown })[] } | null>;
}

/** The variables that give a host port in a Compose file. */
function portVariables(text: string): string[] {
  const document = parseDocument(text, { merge: true });
  const { services } = (document.errors.length === 0 && (document.toJS() as ComposeFile | null)) || {};
  const ports = Object.values(services ?? {}).flatMap((service) => service?.ports ?? []);
  return ports.flatMap((port) => {
    // Without its default, a variable has no colon in it.
    const bare = (value: unknown): string => String(value).replace(/\$\{(\w+)[^}]*\}/g, '$$$1');
    const host = typeof port === 'object' ? bare(port?.published) : bare(port).split(':').at(-2);
    return /^\$(\w+)$/.exec(host ?? '')?.[1] ?? [];
  });
}

/** The files that Compose reads when none is named. */
export function composeFilesOf({ has }: Project): string[] {
  const [file, override] = [COMPOSE_FILES.find(has), COMPOSE_OVERRIDES.find(has)];
  return file ? [file, ...(override ? [override] : [])] : [];
}

export function stacksIn(project: Project): Record<string, object> {
  const files = composeFilesOf(project);
  const ports = [...new Set(files.flatMap((file) => portVariables(project.read(file) ?? '')))];
  return {
    // No `file`: to name one would leave its override out.
    ...(files.length > 0 && { services: { provider: 'compose', ...(ports.length > 0 && { ports }) } }),
    ...(SUPABASE_CONFIGS.some(project.has) && { supabase: { provider: 'supabase' } }),
  };
}
