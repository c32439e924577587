import assert from "node:assert/strict";
import { test } from "node:test";

import { createLimiter } from "../src/limit/bucket.js";

/** Two requests a minute, on a clock that the test moves. */
function limiter() {
  const clock = { ms: 0 };
  return { clock, take: createLimiter({ perMinute: 2, now: () => clock.ms }) };
}

test("tokens come back evenly", () => {
  const { clock, take } = limiter();
  take("ada");
  take("ada");
  clock.ms = 15_000;
  assert.equal(take("ada"), 15_000);
  clock.ms = 30_000;
  assert.equal(take("ada"), 0);
});

test("a long pause saves up no more than one burst", () => {
  const { clock, take } = limiter();
  take("ada");
  clock.ms = 3_600_000;
  assert.deepEqual([take("ada"), take("ada"), take("ada")], [0, 0, 30_000]);
});
