// Talks to the echo at the given URL with Node's ws, and prints what it saw as JSON.
const { once } = require("node:events");
const { randomBytes } = require("node:crypto");
const WebSocket = require("ws");

async function main() {
  const socket = new WebSocket(process.argv[2]);
  await once(socket, "open");
  const seen = { extensions: socket.extensions };

  const bytes = randomBytes(1_000_000);
  socket.send(bytes);
  const [echoed, isBinary] = await once(socket, "message");
  seen.binary = isBinary && bytes.equals(echoed);

  socket.send("frag", { fin: false });
  socket.ping("between");
  seen.pong = String((await once(socket, "pong"))[0]);
  socket.send("ménts");
  seen.text = String((await once(socket, "message"))[0]);

  socket.close(4000, "bye");
  seen.close = (await once(socket, "close")).map(String);
  console.log(JSON.stringify(seen));
}

main();
