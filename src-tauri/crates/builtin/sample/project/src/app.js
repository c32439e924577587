import { json } from "./http.js";
import { exportNotes } from "./legacy/export.js";

/** @returns {(request: import("./http.js").Request) => import("./http.js").Reply} */
export function createApp() {
  /** @type {Map<string, string[]>} */
  const notesByUser = new Map();

  return (request) => {
    const route = `${request.method} ${request.path}`;
    if (route === "GET /health") return json(200, { ok: true });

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
