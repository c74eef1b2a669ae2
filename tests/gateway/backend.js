// An HTTP API and a WebSocket echo, with Node's default settings. It prints its port.
const http = require("node:http");
const { WebSocketServer } = require("ws");

const closedPorts = [];

function answer(request, body) {
  if (request.url === "/orders/42") return { status: "shipped" };
  if (request.url === "/closed-ports") return closedPorts;
  return { url: request.url, headers: request.headers, port: request.socket.remotePort, body };
}

const server = http.createServer(async (request, response) => {
  let body = "";
  for await (const piece of request) body += piece;
  response.setHeader("Content-Type", "application/json");
  response.setHeader("X-Powered-By", "Node");
  response.end(JSON.stringify(answer(request, body)));
});

server.on("connection", (socket) => {
  const port = socket.remotePort;
  socket.on("close", () => closedPorts.push(port));
});

new WebSocketServer({ server }).on("connection", (socket, request) => {
  socket.send(`joined ${request.url}`);
  socket.on("message", (data, binary) => {
    if (String(data) === "leave") socket.close(4000, "goodbye");
    else socket.send(data, { binary });
  });
  socket.on("error", console.error);
});

server.listen(0, "127.0.0.1", () => console.log(server.address().port));
