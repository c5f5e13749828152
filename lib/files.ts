import { access, constants, stat } from 'node:fs/promises';
import { VpsgError, type VpsgErrorCode } from './errors.js';

/** The size of a readable, regular file. Reading a pipe or a device might never end. */
export async function fileSize(file: string, code: VpsgErrorCode): Promise<number> {
  const stats = await access(file, constants.R_OK)
    .then(() => stat(file))
    .catch((cause: NodeJS.ErrnoException) => {
      const reason = cause.code === 'ENOENT' ? 'does not exist' : `cannot be read (${cause.code})`;
      throw new VpsgError(code, `${file} ${reason}.`, { cause });
    });
  if (stats.isFile()) return stats.size;
  throw new VpsgError(code, `${file} is ${stats.isDirectory() ? 'a folder' : 'a pipe or a device'}, not a file.`);
}
