import { execFileSync } from 'node:child_process';
import { mkdirSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../src/domain/errors';
import { SmallDisk } from './disk';

const run = (program: string, ...args: string[]): void =>
  void execFileSync(program, args, { env: { PATH: '/usr/sbin:/usr/bin:/sbin:/bin' }, stdio: 'pipe' });

/** ext4 on an image in memory. The image has what the file system has written out, and not what is only in its cache. */
export class CuttableDisk extends SmallDisk {
  private constructor(
    dir: string,
    private readonly memory: SmallDisk,
    private readonly image: string,
  ) {
    super(dir);
  }

  /** The disk, or the reason why this user cannot have one. Its image is kept beside `dir`. */
  static override mount(dir: string): CuttableDisk | string {
    for (const folder of [dir, `${dir}.image`]) mkdirSync(folder, { recursive: true });
    const memory = SmallDisk.mount(`${dir}.image`, '1100m');
    if (typeof memory === 'string') return memory;
    const disk = new CuttableDisk(dir, memory, join(`${dir}.image`, 'disk'));
    try {
      run('mkfs.ext4', '-q', '-m', '0', '-b', '4096', '-E', 'lazy_itable_init=0', disk.image, '512M');
      run('mount', '-o', 'loop', disk.image, dir);
      return disk;
    } catch (error) {
      memory.unmount();
      return messageOf(error);
    }
  }

  /** For what is to have been there long before the cut. */
  flush(): void {
    run('sync', '-f', this.dir);
  }

  /** Loses all that has not been written out. No process may be using the disk. */
  cut(): void {
    const [copy, changed] = [`${this.image}.copy`, (): bigint => statSync(this.image, { bigint: true }).mtimeNs];
    // A copy during which the kernel wrote would show the disk as it never was.
    for (let before: bigint | undefined; before !== changed(); ) {
      before = changed();
      run('cp', '--sparse=always', this.image, copy);
    }
    run('umount', '--lazy', this.dir);
    renameSync(copy, this.image);
    run('mount', '-o', 'loop', this.image, this.dir);
    // The filler's removal may be among what was lost.
    this.free();
  }

  override unmount(): void {
    super.unmount();
    this.memory.unmount();
  }
}
