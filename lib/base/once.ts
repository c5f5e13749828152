/** Gives a function that passes each distinct message on once. */
export function onceEach(listener: ((message: string) => void) | undefined): (message: string) => void {
  const said = new Set<string>();
  return (message) => {
    if (!said.has(message)) listener?.(message);
    said.add(message);
  };
}
