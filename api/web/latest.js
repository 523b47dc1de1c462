/**
 * Wraps work so that each start aborts the one before: a slow reply can never replace a newer one.
 * @template {unknown[]} Arguments
 * @param {(signal: AbortSignal, ...rest: Arguments) => Promise<void>} work
 * @param {(error: unknown) => void} fail told of every failure but an abort
 * @returns {(...rest: Arguments) => Promise<void>}
 */
export function latest(work, fail) {
  let controller = new AbortController();
  return async (...rest) => {
    controller.abort();
    const { signal } = (controller = new AbortController());
    try {
      await work(signal, ...rest);
    } catch (error) {
      if (!signal.aborted) fail(error);
    }
  };
}

/**
 * @param {number} milliseconds
 * @param {AbortSignal} [signal]
 */
export async function pause(milliseconds, signal) {
  await new Promise((resolve) => setTimeout(resolve, milliseconds));
  signal?.throwIfAborted();
}

/** How long typing must stop before a request goes out. */
export const TYPING_MILLISECONDS = 200;
