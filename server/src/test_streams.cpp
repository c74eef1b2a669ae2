// App::test_stream and App::test_websocket: a handler that runs beside its test.
#include "weft/server/test_streams.hpp"

#include "process/plan.hpp"
#include "serving/pipeline.hpp"
#include "test_request.hpp"
#include "test_wire.hpp"
#include "websocket/frames.hpp"
#include "weft/scheduler.hpp"

namespace weft {
namespace {

// For tests on plain threads. Streams that are open at once share it, as they would in a server.
// With one processor, a handler that has just begun reaches its first wait before another runs.
std::shared_ptr<Scheduler> scheduler_for_tests(ThreadLocals thread_locals) {
  static std::mutex lock;
  static std::weak_ptr<Scheduler> current;
  const std::scoped_lock guard(lock);
  if (std::shared_ptr<Scheduler> running = current.lock()) return running;
  auto started = std::make_shared<Scheduler>(Options{.procs = 1,
                                                     .thread_locals = thread_locals,
                                                     .survive_task_errors = true,
                                                     .log = log_for_scheduler});
  current = started;
  return started;
}

// A mask of zeros leaves the payload as it is.
std::string client_frame(websocket::Opcode opcode, std::string_view payload) {
  std::string frame(websocket::FrameHeader(opcode, payload.size()).bytes());
  frame[1] = static_cast<char>(frame[1] | 0x80);
  return frame.append(4, '\0').append(payload);
}

}  // namespace

struct TestStream::State {
  State(std::shared_ptr<Scheduler> own, const std::string& body)
      : scheduler(std::move(own)),
        wire(body, [this] { handler.cancel(); }),
        handler(scheduler ? TaskGroup(*scheduler) : TaskGroup()) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    wire.hang_up();
    try {
      handler.wait();
    } catch (...) {
      // The pipeline has answered all but a cancellation of the test itself.
    }
  }

  std::shared_ptr<Scheduler> scheduler;  // Null in a task.
  std::optional<server::Pipeline> pipeline;
  server::TestWire wire;
  const TestReply* head = nullptr;
  TaskGroup handler;
};

TestStream App::test_stream(const TestRequest& request) {
  auto state = std::make_unique<TestStream::State>(
      this_task::exists() ? nullptr : scheduler_for_tests(plan_->options.thread_locals),
      request.body);
  state->handler.go([&] {
    state->pipeline.emplace(
        std::make_shared<server::RouteTable>(*this, server::Router::Extras{}, nullptr,
                                             config::Settings{}, plan_->metrics),
        plan_->metrics);
  });
  state->handler.wait();
  state->handler.go([&wire = state->wire, &pipeline = *state->pipeline, request] {
    server::serve_test_request(request, wire, pipeline);
    wire.end_output();
  });
  state->head = &state->wire.await_head();
  return TestStream(std::move(state));
}

TestStream::TestStream(std::unique_ptr<State> state) noexcept : state_(std::move(state)) {}
TestStream::TestStream(TestStream&&) noexcept = default;
TestStream::~TestStream() = default;

int TestStream::status() const noexcept { return state_->head->status; }
const Headers& TestStream::headers() const noexcept { return state_->head->headers; }
std::string TestStream::read() { return state_->wire.take_output(); }
bool TestStream::complete() const { return state_->wire.complete(); }
void TestStream::drain() noexcept { state_->pipeline->drain().begin(); }

struct TestWebSocket::Input {
  net::MemoryBudget unlimited{INT64_MAX / 4};
  websocket::FrameParser parser{websocket::FrameParser::Sender::server, SIZE_MAX / 8,
                                net::Charge(unlimited)};
  std::string piece;
  std::string_view unparsed;
};

TestWebSocket App::test_websocket(TestRequest request) {
  for (const auto [name, value] : {Headers::Field{"Connection", "Upgrade"},
                                   {"Upgrade", "websocket"},
                                   {"Sec-WebSocket-Version", "13"},
                                   {"Sec-WebSocket-Key", "dGhlIHNhbXBsZSBub25jZQ=="}}) {
    if (!request.headers.contains(name)) request.headers.add(name, value);
  }
  return TestWebSocket(test_stream(request));
}

TestWebSocket::TestWebSocket(TestStream stream)
    : TestStream(std::move(stream)), input_(std::make_unique<Input>()) {
  if (status() != 101) close_status_ = {websocket::close_code::lost};
}
TestWebSocket::TestWebSocket(TestWebSocket&&) noexcept = default;
TestWebSocket::~TestWebSocket() = default;

std::optional<Message> TestWebSocket::read() {
  using websocket::Opcode;
  while (close_status_.code == 0) {
    if (input_->unparsed.empty()) input_->unparsed = input_->piece = TestStream::read();
    if (input_->unparsed.empty()) close_status_ = {websocket::close_code::lost};
    std::optional<websocket::FrameParser::Parsed> parsed = input_->parser.parse(input_->unparsed);
    if (!parsed) continue;
    if (parsed->opcode == Opcode::text) return Message(std::move(parsed->payload));
    if (parsed->opcode == Opcode::binary) return Message::binary(std::move(parsed->payload));
    if (parsed->opcode != Opcode::close) continue;
    close_status_ = websocket::parse_close_payload(parsed->payload);
    state_->wire.give_input(client_frame(Opcode::close, parsed->payload));
  }
  return std::nullopt;
}

void TestWebSocket::write(std::string_view text) {
  state_->wire.give_input(client_frame(websocket::Opcode::text, text));
}

void TestWebSocket::write(const Message& message) {
  state_->wire.give_input(client_frame(websocket::opcode_of(message), message.bytes()));
}

void TestWebSocket::close(int code, std::string_view reason) {
  state_->wire.give_input(
      client_frame(websocket::Opcode::close, websocket::close_payload(code, reason)));
  while (read()) {
  }
  state_->handler.wait();
}

}  // namespace weft
