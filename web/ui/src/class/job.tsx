// How a long job stands, with the teacher's buttons to stop it and to go on with it.

import type { VNode } from "preact";
import { request, type Job } from "../api";
import { useAction, useSession } from "../hooks";
import { said, t, type Key } from "../text";
import { Trouble } from "../widgets";

interface Props {
  route: string;
  job: Job;
  done: number;
  total: number;
  /** What is kept of it when it has not finished. */
  kept: Key;
  onChange: () => void;
}

export function JobState({ route, job, done, total, kept, onChange }: Props): VNode {
  const { run, isBusy, error } = useAction();
  const isTeacher = useSession().role === "teacher";
  const isUnfinished = job.state === "stopped" || job.state === "failed";
  return (
    <div class="row whole" data-state={job.state}>
      <span class={`tag ${job.state}`} role="status">
        {t(`state.${job.state}`)}
      </span>
      <progress value={done} max={total} />
      <small>
        {done} / {total}
      </small>
      {isTeacher && job.state === "running" && (
        <button class="danger" onClick={() => run(() => request("DELETE", route).then(onChange))}>
          {t("stop")}
        </button>
      )}
      {isTeacher && isUnfinished && (
        <button
          class="primary"
          disabled={isBusy}
          onClick={() => run(() => request("POST", `${route}/continue`).then(onChange))}
        >
          {t("continue")}
        </button>
      )}
      <Trouble error={error ?? (job.error && `${t("jobFailed")} ${said(job.error_sentence ?? job.error)}`)} />
      {isUnfinished && <small class="whole">{t(kept)}</small>}
    </div>
  );
}
