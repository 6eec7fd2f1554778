import { useState } from "react";
import { explain } from "../hub";

export interface Action {
  busy: boolean;
  /** Why the last run failed. */
  error: string | null;
  run: (task: () => Promise<unknown>) => void;
}

/** Something that the user starts, and that takes time and may fail. */
export function useAction(): Action {
  const [running, setRunning] = useState(0);
  const [error, setError] = useState<string | null>(null);

  function run(task: () => Promise<unknown>) {
    setRunning((tasks) => tasks + 1);
    setError(null);
    void task()
      .catch((failure: unknown) => setError(explain(failure)))
      .finally(() => setRunning((tasks) => tasks - 1));
  }

  return { busy: running > 0, error, run };
}
