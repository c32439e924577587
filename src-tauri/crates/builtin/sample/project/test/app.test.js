import assert from "node:assert/strict";
import { test } from "node:test";

import { createApp } from "../src/app.js";

const anonymous = { method: "GET", path: "/notes", address: "192.0.2.1" };
const ada = { ...anonymous, user: "ada" };

test("each user sees only their own notes", () => {
  const app = createApp();
  assert.equal(app({ ...ada, method: "POST", body: "Buy tea" }).status, 201);
  assert.equal(app(ada).body, '["Buy tea"]');
  assert.equal(app({ ...ada, user: "bob" }).body, "[]");
});

test("only the health check is open to everyone", () => {
  const app = createApp();
  assert.equal(app({ ...anonymous, path: "/health" }).status, 200);
  assert.equal(app(anonymous).status, 401);
});

test("the export keeps its old format", () => {
  const app = createApp();
  app({ ...ada, method: "POST", body: "Buy tea" });
  assert.equal(app({ ...ada, path: "/export" }).body, "1|Buy tea\r\n");
});
