const MAX_LINES = 6;

/**
 * The end of a process's stderr, which may say why it died. Lines are kept whole, since the rest of a path that was cut
 * could not be recognised and left out of a report.
 */
export function lastLines(stderr: string): string {
  return stderr.trimStart().split('\n').slice(-MAX_LINES).join('\n');
}
