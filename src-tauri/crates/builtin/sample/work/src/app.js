import { json } from "./http.js";
import { exportNotes } from "./legacy/export.js";
import { createLimiter } from "./limit/bucket.js";

/**
 * @param {() => number} [now] The time in milliseconds.
 * @returns {(request: import("./http.js").Request) => import("./http.js").Reply}
 */
export function createApp(now = () => performance.now()) {
  /** @type {Map<string, string[]>} */
  const notesByUser = new Map();
  const take = createLimiter({ perMinute: 100, now });

  return (request) => {
    const route = `${request.method} ${request.path}`;
    if (route === "GET /health") return json(200, { ok: true });

    const waitMs = take(request.user ? `user:${request.user}` : `address:${request.address}`);
    if (waitMs > 0) {
      const seconds = Math.ceil(waitMs / 1000);
      return json(429, { error: "Too many requests" }, { "Retry-After": String(seconds) });
    }

    if (!request.user) return json(401, { error: "Sign in first" });

    const notes = notesByUser.get(request.user) ?? [];
    switch (route) {
      case "GET /notes":
        return json(200, notes);
      case "POST /notes":
        if (!request.body) return json(400, { error: "A note cannot be empty" });
        notesByUser.set(request.user, [...notes, request.body]);
        return json(201, { count: notes.length + 1 });
      case "GET /export":
        return { status: 200, headers: { "Content-Type": "text/plain" }, body: exportNotes(notes) };
      default:
        return json(404, { error: "No such route" });
    }
  };
}
