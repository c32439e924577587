import assert from "node:assert/strict";
import { test } from "node:test";

import { createApp } from "../src/app.js";

const anonymous = { method: "GET", path: "/notes", address: "192.0.2.1" };
const ada = { ...anonymous, user: "ada" };

/** @param {import("../src/http.js").Request} request */
function appAfterBurst(request) {
  const app = createApp(() => 0);
  for (let sent = 0; sent < 100; sent++) assert.notEqual(app(request).status, 429);
  return app;
}

test("request 101 is refused, for that user only", () => {
  const app = appAfterBurst(ada);
  assert.equal(app(ada).status, 429);
  assert.equal(app({ ...ada, user: "bob" }).status, 200);
});

test("anonymous requests are limited by address", () => {
  const app = appAfterBurst(anonymous);
  assert.equal(app(anonymous).status, 429);
  assert.equal(app({ ...anonymous, address: "192.0.2.2" }).status, 401);
});

test("Retry-After is in whole seconds", () => {
  assert.equal(appAfterBurst(ada)(ada).headers["Retry-After"], "1");
});
