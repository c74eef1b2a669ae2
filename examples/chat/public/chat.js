const find = (selector) => document.querySelector(selector);

async function post(path, body, headers) {
  const reply = await fetch(path, { method: "POST", body, headers });
  find("output").textContent = reply.ok ? "" : await reply.text();
  if (!reply.ok) throw new Error(`${path} gave ${reply.status}`);
  return reply;
}

function show({ user, text = "", photo }) {
  const item = document.createElement("li");
  item.textContent = `${user}: ${text}`;
  if (photo) item.append(Object.assign(new Image(), { src: photo }));
  find("ol").append(item);
}

find("#door").onsubmit = async (event) => {
  event.preventDefault();
  await post("/sign-in", new FormData(event.target));
  // A unary Connect call is a POST of JSON.
  const history = await post("/chat.v1.Chat/History", "{}", { "Content-Type": "application/json" });
  (await history.json()).posts?.forEach(show);

  const socket = new WebSocket(location.origin.replace("http", "ws") + "/live");
  socket.onmessage = ({ data }) => show(JSON.parse(data));
  socket.onclose = () => (find("output").textContent = "Disconnected. Load the page again.");
  socket.onopen = () => {
    find("#door").hidden = true;
    find("main").hidden = false;
  };
  find("#say").onsubmit = (said) => {
    said.preventDefault();
    socket.send(new FormData(said.target).get("text"));
    said.target.reset();
  };
};

find("#photo").onchange = ({ target }) => {
  const form = new FormData();
  form.append("photo", target.files[0]);
  return post("/photos", form);
};
