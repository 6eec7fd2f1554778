/** Every wait of the tracker and its socket, in milliseconds. */
export const TIMING = {
  /** From a hint to its read, so that the events of one action are read together. */
  settle: 60,
  /** How long the user must have been still before the sweep goes on. */
  idle: 1_500,
  betweenTiles: 750,
  betweenSweeps: 15_000,
  /** The first wait after a failure. It doubles up to `longestRetry`. */
  retry: 400,
  longestRetry: 30_000,
  /** The longest that a question is held back. */
  question: 4_000,
  /** How long to look for silent changes before a question, if none turns up. */
  verify: 500,
  /** How long Excel or the hub may be silent before the pane says so. */
  patience: 5_000,
};

export type Timing = typeof TIMING;

/** With jitter, so that panes do not return to a restarted hub all at once. */
export function backOff(timing: Timing, failures: number): number {
  return Math.min(timing.retry * 2 ** failures, timing.longestRetry) * (0.5 + Math.random() / 2);
}

export function sleep(milliseconds: number, cutShort?: AbortSignal): Promise<void> {
  const signal = new Signal();
  const wake = (): void => signal.notify();
  cutShort?.addEventListener("abort", wake);
  return signal.wait(cutShort?.aborted ? 0 : milliseconds).then(() => cutShort?.removeEventListener("abort", wake));
}

export async function orAfter<T>(milliseconds: number, fallback: T, promise: Promise<T>): Promise<T> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const late = new Promise<T>((resolve) => (timer = setTimeout(resolve, milliseconds, fallback)));
  return Promise.race([promise, late]).finally(() => clearTimeout(timer));
}

/** Lets tasks wait until something may have changed. */
export class Signal {
  private readonly waiters = new Set<() => void>();

  notify(): void {
    for (const wake of this.waiters) wake();
  }

  wait(atMost?: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.waiters.delete(wake);
        resolve();
      };
      const timer = atMost === undefined ? undefined : setTimeout(wake, atMost);
      this.waiters.add(wake);
    });
  }
}

/** Held by one task at a time, in the order of asking. */
export class Lock {
  private last = Promise.resolve();

  /** Gives the function that releases it. */
  acquire(): Promise<() => void> {
    const earlier = this.last;
    return new Promise((acquired) => {
      this.last = new Promise((release) => void earlier.then(() => acquired(release)));
    });
  }
}
