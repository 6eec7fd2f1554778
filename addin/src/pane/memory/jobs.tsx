import { ProgressBar } from "@fluentui/react-components";
import { ArrowClockwiseRegular, DismissRegular } from "@fluentui/react-icons";
import { useEffect } from "react";
import type { Job, Jobs } from "../../protocol";
import { caption, count } from "../format";
import { Fold, Hint, IconButton, Item, List } from "../parts/layout";
import { useResource } from "../parts/resource";
import { usePane } from "../services";

const POLL_MS = 1500;

const WORK: Record<Job["kind"], string> = {
  title: "Naming",
  summary: "Summarising",
  extraction: "Finding what to remember in",
};

export interface JobQueue {
  list: Job[];
  /** Changes when a job gets further or ends, and so may have added to memory. */
  revision: string;
  reload: () => void;
}

/** The workbook's background jobs, kept fresh while any can still get further. */
export function useJobs(): JobQueue {
  const { data, loading, reload } = useResource<Jobs>(`${usePane().workbookPath}/jobs`);
  const list = data?.jobs ?? [];
  const due = !loading && list.some(({ status }) => status !== "failed");
  useEffect(() => {
    const timer = due ? setTimeout(reload, POLL_MS) : undefined;
    return () => clearTimeout(timer);
  }, [due, reload]);
  return { list, reload, revision: list.map(({ id, progress }) => `${id} ${progress}`).join() };
}

export function JobList({ jobs: { list, reload } }: { jobs: JobQueue }) {
  const { hub, warn } = usePane();
  if (!list.length) return null;

  const act = (method: string, path: string) => () => void hub.send(method, path).then(reload, warn);
  const failed = list.filter(({ status }) => status === "failed").length;
  const summary = caption(
    list.length > failed && `${count(list.length - failed, "job")} in the background`,
    failed > 0 && `${count(failed, "job")} failed`,
  );
  return (
    <Fold summary={summary}>
      <List label="Jobs">
        {list.map(({ id, kind, subject, status, progress, attempts, error }) => (
          <Item
            key={id}
            actions={
              <>
                {error && status !== "running" && (
                  <IconButton
                    label="Try again now"
                    icon={<ArrowClockwiseRegular />}
                    onClick={act("POST", `/api/jobs/${id}/retry`)}
                  />
                )}
                <IconButton
                  label="Cancel this job"
                  icon={<DismissRegular />}
                  onClick={act("DELETE", `/api/jobs/${id}`)}
                />
              </>
            }
          >
            <p>
              {WORK[kind] ?? kind} “{subject}”
            </p>
            {status === "running" && <ProgressBar aria-label={subject} value={progress || undefined} />}
            {status === "waiting" && <Hint>{error ? `Will try again. ${error}` : "Waiting its turn"}</Hint>}
            {status === "failed" && (
              <Hint>
                Failed after {count(attempts, "try", "tries")}. {error}
              </Hint>
            )}
          </Item>
        ))}
      </List>
    </Fold>
  );
}
