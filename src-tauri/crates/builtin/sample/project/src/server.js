import { createServer } from "node:http";
import { text } from "node:stream/consumers";

import { createApp } from "./app.js";

const app = createApp();

createServer(async (request, response) => {
  try {
    const reply = app({
      method: request.method ?? "GET",
      path: (request.url ?? "/").split("?")[0],
      address: request.socket.remoteAddress ?? "unknown",
      user: request.headers["x-user"]?.toString(),
      body: await text(request),
    });
    response.writeHead(reply.status, reply.headers).end(reply.body);
  } catch (error) {
    console.error(error);
    response.writeHead(500).end();
  }
}).listen(Number(process.env.PORT ?? 3000), "127.0.0.1");
