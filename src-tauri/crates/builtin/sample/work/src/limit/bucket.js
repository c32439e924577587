/**
 * A token bucket for each key. A bucket starts full and refills evenly, so no timer is needed.
 *
 * @param {object} options
 * @param {number} options.perMinute Also the largest burst.
 * @param {() => number} options.now The time in milliseconds.
 * @returns {(key: string) => number} Takes a token and returns 0, or the milliseconds to wait.
 */
export function createLimiter({ perMinute, now }) {
  const msPerToken = 60_000 / perMinute;
  /** @type {Map<string, { tokens: number, at: number }>} */
  const buckets = new Map();

  return (key) => {
    const at = now();
    const last = buckets.get(key) ?? { tokens: perMinute, at };
    const tokens = Math.min(perMinute, last.tokens + (at - last.at) / msPerToken);
    if (tokens < 1) return Math.ceil((1 - tokens) * msPerToken);
    buckets.set(key, { tokens: tokens - 1, at });
    return 0;
  };
}
