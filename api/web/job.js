// Runs a request as a job.
import { send, sendForJson } from "./http.js";
import { pause } from "./latest.js";

const LONGEST_POLL_MILLISECONDS = 250;

/**
 * Gives the job's reply, or nothing if it was cancelled. A job that is over is then removed from the daemon.
 * @param {Call} call
 * @param {AbortSignal} cancel
 * @param {(job: Job) => void} onProgress
 */
export async function runJob(call, cancel, onProgress) {
  // The submission is never aborted: a job whose id was lost could not be cancelled.
  /** @type {Job} */
  let job = (await sendForJson({ ...call, headers: { Prefer: "respond-async" } })).json;
  const path = `jobs/${job.id}`;
  let isCancelSent = false;
  for (
    let wait = 5;
    job.state === "queued" || job.state === "running";
    wait = Math.min(2 * wait, LONGEST_POLL_MILLISECONDS)
  ) {
    onProgress(job);
    if (cancel.aborted && !isCancelSent) {
      isCancelSent = true;
      const { body } = await send({ method: "DELETE", path });
      if (body.size === 0) return undefined; // it had just ended, so that removed it
    }
    await pause(wait);
    job = (await sendForJson({ path })).json;
  }
  try {
    return job.state === "cancelled" ? undefined : await sendForJson({ path: `${path}/result` });
  } finally {
    send({ method: "DELETE", path }).catch(() => {}); // otherwise it expires
  }
}
