// The address bar names what to show: the page /orders/42 shows the answer of /api/orders/42.
const main = document.querySelector("main");
const order = location.pathname.match(/^\/orders\/(\d+)$/)?.[1];

async function describe(id) {
  const reply = await fetch(`/api/orders/${id}`);
  if (!reply.ok) return `The API answered ${reply.status}.`;
  return `Order ${id} is ${(await reply.json()).status}.`;
}

if (order) {
  main.textContent = await describe(order);
} else {
  main.innerHTML = '<a href="/orders/42">Show order 42</a>';
}
