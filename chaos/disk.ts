import { spawnSync } from 'node:child_process';
import { appendFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { errorCode } from '../src/system/files';

/** A small file system in memory, so that filling it leaves the machine's own disk alone. */
export class SmallDisk {
  private readonly filler: string;

  protected constructor(protected readonly dir: string) {
    this.filler = join(dir, 'filler');
  }

  /** The disk, or the reason why this user cannot have one. */
  static mount(dir: string, size = '512m'): SmallDisk | string {
    const args = ['-t', 'tmpfs', '-o', `size=${size},mode=700`, 'layby-chaos', dir];
    const { status, stderr, error } = spawnSync('mount', args, { encoding: 'utf8' });
    return status === 0 ? new SmallDisk(dir) : (error?.message ?? stderr.trim());
  }

  fill(): void {
    const block = Buffer.alloc(2 ** 24);
    try {
      for (;;) appendFileSync(this.filler, block);
    } catch (error) {
      if (errorCode(error) !== 'ENOSPC') throw error;
    }
  }

  free(): void {
    rmSync(this.filler, { force: true });
  }

  unmount(): void {
    spawnSync('umount', ['--lazy', this.dir]);
  }
}
