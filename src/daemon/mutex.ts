export type Mutex = <Value>(work: () => Promise<Value>) => Promise<Value>;

/** Returns a function that runs each piece of work after the one before has settled. */
export function createMutex(): Mutex {
  let last: Promise<unknown> = Promise.resolve();
  return (work) => {
    const result = last.then(work);
    last = result.catch(() => {});
    return result;
  };
}
