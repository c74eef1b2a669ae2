// Usage: node calls.js URL DESCRIPTOR_SET CLIENT
// Calls gRPC's test service with one of the official clients, and exits with 1 if a check fails.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { create, createFileRegistry, fromBinary, toBinary } from "@bufbuild/protobuf";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import { Code, createClient } from "@connectrpc/connect";
import * as node from "@connectrpc/connect-node";
import * as web from "@connectrpc/connect-web";
import grpcWeb from "grpc-web";
import XMLHttpRequest from "xhr2";

globalThis.XMLHttpRequest = XMLHttpRequest;
const [baseUrl, descriptors, chosen] = process.argv.slice(2);
const registry = createFileRegistry(fromBinary(FileDescriptorSetSchema, readFileSync(descriptors)));
const service = registry.getService("grpc.testing.TestService");
const echoed = { "x-grpc-test-echo-initial": "a", "x-grpc-test-echo-trailing-bin": "q6s" };
const sizes = [31415, 1, 2, 3, 200000];
const askingForSizes = { responseParameters: sizes.map((size) => ({ size })) };
const failing = { responseStatus: { code: Code.NotFound, message: "no café: 100%\r\n" } };

async function sizesOf(replies, found = []) {
  for await (const reply of replies) found.push(reply.payload.body.length);
  return found;
}

async function* streamOf(...messages) {
  yield* messages;
}

async function checkConnectClient(transport, { streamsRequests, bothWays }) {
  const client = createClient(service, transport);
  const seen = {};
  const reply = await client.unaryCall(
    { responseSize: 314159, responseCompressed: { value: true }, payload: { body: new Uint8Array(271828) } },
    { headers: echoed, onHeader: (h) => (seen.header = h), onTrailer: (t) => (seen.trailer = t) },
  );
  assert.equal(reply.payload.body.length, 314159);
  assert.equal(seen.header.get("x-grpc-test-echo-initial"), "a");
  assert.equal(seen.trailer.get("x-grpc-test-echo-trailing-bin"), "q6s");
  assert.deepEqual(await sizesOf(client.streamingOutputCall(askingForSizes)), sizes);
  assert.deepEqual(await sizesOf(client.streamingOutputCall({})), []);

  const isEchoedError = (error) => {
    const [detail] = error.findDetails(registry);
    assert.deepEqual([error.code, error.rawMessage], [Code.NotFound, failing.responseStatus.message]);
    return detail.message === failing.responseStatus.message;
  };
  await assert.rejects(client.unaryCall(failing), isEchoedError);
  await assert.rejects(sizesOf(client.streamingOutputCall(failing)), isEchoedError);
  await assert.rejects(client.unimplementedCall({}), { code: Code.Unimplemented });
  const before = [];
  await assert.rejects(
    sizesOf(client.streamingOutputCall(askingForSizes, { headers: { trouble: "throw" } }), before),
    (error) => error.code === Code.Internal && !error.message.includes("secret"),
  );
  assert.deepEqual(before, sizes);

  if (!streamsRequests) return;
  const payloads = sizes.map((size) => ({ payload: { body: new Uint8Array(size) } }));
  const total = await client.streamingInputCall(streamOf(...payloads));
  assert.equal(total.aggregatedPayloadSize, sizes.reduce((sum, size) => sum + size));

  if (!bothWays) return;
  // Each request waits for the reply to the one before.
  let answered;
  async function* inTurn() {
    for (const size of sizes) {
      const answer = new Promise((resolve) => (answered = resolve));
      yield { responseParameters: [{ size, compressed: { value: true } }] };
      await answer;
    }
  }
  const found = [];
  const options = { headers: echoed, onTrailer: (t) => (seen.last = t) };
  for await (const each of client.fullDuplexCall(inTurn(), options)) {
    found.push(each.payload.body.length);
    answered();
  }
  assert.deepEqual(found, sizes);
  assert.equal(seen.last.get("x-grpc-test-echo-trailing-bin"), "q6s");
}

async function checkGet() {
  for (const useBinaryFormat of [false, true]) {
    const methods = [];
    const recording = (url, init) => (methods.push(init.method), fetch(url, init));
    const transport = web.createConnectTransport({ baseUrl, useBinaryFormat, useHttpGet: true, fetch: recording });
    const message = "a+b c&d=é???>>>";
    const reply = await createClient(registry.getService("weft.demo.v1.Echo"), transport).say({ message });
    assert.deepEqual([reply.message, methods], [message, ["GET"]]);
  }
}

// What protoc-gen-grpc-web would generate, on the same messages as the other clients.
function grpcWebCall(format, method, request, metadata = {}) {
  const { input, output, name, methodKind } = method;
  const path = `/${service.typeName}/${name}`;
  const serialize = (message) => toBinary(input, create(input, message));
  const parse = (bytes) => fromBinary(output, bytes);
  const descriptor = new grpcWeb.MethodDescriptor(path, methodKind, Object, Object, serialize, parse);
  const client = new grpcWeb.GrpcWebClientBase({ format });
  return new Promise((resolve, reject) => {
    const found = [];
    const note = (reply) => found.push(reply.payload.body.length);
    const call =
      methodKind === "unary"
        ? client.rpcCall(baseUrl + path, request, metadata, descriptor, (error, reply) =>
            error ? reject(error) : resolve([reply.payload.body.length]),
          )
        : client.serverStreaming(baseUrl + path, request, metadata, descriptor);
    if (methodKind !== "unary") call.on("data", note).on("error", reject).on("end", () => resolve(found));
  });
}

async function checkGrpcWeb(format) {
  const { unaryCall, streamingOutputCall } = service.method;
  const large = { responseSize: 314159, payload: { body: new Uint8Array(271828) } };
  assert.deepEqual(await grpcWebCall(format, unaryCall, large, echoed), [314159]);
  assert.deepEqual(await grpcWebCall(format, streamingOutputCall, askingForSizes), sizes);
  for (const method of [unaryCall, streamingOutputCall])
    await assert.rejects(grpcWebCall(format, method, failing), failing.responseStatus);
  const trouble = { trouble: "throw" };
  await assert.rejects(grpcWebCall(format, streamingOutputCall, askingForSizes, trouble), { code: Code.Internal });
}

async function checkEachTransport(library, options, abilities) {
  for (const make of [library.createConnectTransport, library.createGrpcWebTransport]) {
    for (const useBinaryFormat of [false, true])
      await checkConnectClient(make({ baseUrl, useBinaryFormat, ...options }), abilities);
  }
}

const checks = {
  "connect-web": () => checkEachTransport(web, {}, {}),
  "connect-web-get": checkGet,
  "connect-node-http1": () => checkEachTransport(node, { httpVersion: "1.1" }, { streamsRequests: true }),
  "connect-node-http2": () =>
    checkEachTransport(
      node,
      { httpVersion: "2", sendCompression: node.compressionGzip },
      { streamsRequests: true, bothWays: true },
    ),
  "grpc-web-binary": () => checkGrpcWeb("binary"),
  "grpc-web-text": () => checkGrpcWeb("text"),
};
await checks[chosen]();
console.log("passed");
process.exit();
