import assert from "node:assert/strict";
import { test } from "node:test";

import { createLimiter } from "../src/limit/bucket.js";

test("a burst ends exactly at the limit", () => {
  const take = createLimiter({ perMinute: 2, now: () => 0 });
  assert.deepEqual([take("ada"), take("ada"), take("ada"), take("bob")], [0, 0, 30_000, 0]);
});
