// Import this first: the file's tests, and their worlds, then find processes as on macOS, through a stand-in for `ps`.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir, uptime } from 'node:os';
import { join, resolve } from 'node:path';

const dir = mkdtempSync(join(tmpdir(), 'layby-ps-'));
const standIn = `"${process.execPath}" "${resolve('test/support/macos-ps.js')}" ${Date.now() / 1000 - uptime()}`;
const program = process.platform === 'linux' ? standIn : '/bin/ps';

process.env.LAYBY_TEST_PS = join(dir, 'ps');
writeFileSync(join(dir, 'calls'), '');
writeFileSync(join(dir, 'ps'), `#!/bin/sh\nprintf . >>"${dir}/calls"\nexec ${program} "$@"\n`, { mode: 0o755 });

export const psCalls = () => readFileSync(join(dir, 'calls')).length;

/** Call after the file's own clean-up, which still needs `ps`. */
export const removeStandIn = () => rmSync(dir, { recursive: true });
