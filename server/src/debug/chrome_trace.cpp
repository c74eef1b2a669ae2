#include "debug/chrome_trace.hpp"

#include <unistd.h>

#include <boost/json/object.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <map>

namespace weft::server {
namespace {

class TraceWriter {
 public:
  TraceWriter(const Trace& trace, Response& response) : trace_(trace), response_(response) {}

  void write() {
    for (const TraceEvent& event : trace_.events) add(event);
    for (const auto& [thread, running] : lanes_) {
      end_slice(thread, trace_.end);
      emit(thread, {{"ph", "M"},
                    {"name", "thread_name"},
                    {"args", {{"name", "M" + std::to_string(thread)}}}});
    }
    response_.write(pending_ + "\n]}\n");
  }

 private:
  using Kind = TraceEvent::Kind;

  void add(const TraceEvent& event) {
    if (event.kind == Kind::task_runs || event.kind == Kind::task_stops) {
      end_slice(event.thread, event.time);
      if (event.kind == Kind::task_runs) lanes_[event.thread] = &event;
      return;
    }
    lanes_.try_emplace(event.thread);
    boost::json::object mark{{"ph", "i"},
                             {"s", "t"},
                             {"cat", "scheduler"},
                             {"ts", microseconds(event.time - trace_.start)}};
    if (event.kind == Kind::steal) {
      mark.insert({{"name", "steal"}, {"args", {{"from_processor", event.processor}}}});
    } else if (event.kind == Kind::handoff) {
      mark.insert({{"name", "handoff"},
                   {"args", {{"reason", event.text}, {"processor", event.processor}}}});
    } else {
      mark["name"] = event.kind == Kind::thread_starts ? "thread start" : "thread exit";
    }
    emit(event.thread, std::move(mark));
  }

  void end_slice(std::uint32_t thread, TimePoint time) {
    const TraceEvent* start = std::exchange(lanes_[thread], nullptr);
    if (!start) return;
    emit(thread, {{"ph", "X"},
                  {"cat", "task"},
                  {"name", start->text},
                  {"ts", microseconds(start->time - trace_.start)},
                  {"dur", microseconds(time - start->time)}});
  }

  void emit(std::uint32_t thread, boost::json::object event) {
    event["pid"] = process_;
    event["tid"] = thread;
    pending_ += std::exchange(separator_, ",\n");
    pending_ += boost::json::serialize(event);
    if (pending_.size() > 64 * 1024) response_.write(std::exchange(pending_, {}));
  }

  static double microseconds(Duration time) noexcept {
    return static_cast<double>(time.count()) / 1e3;
  }

  const Trace& trace_;
  Response& response_;
  const pid_t process_ = getpid();
  std::map<std::uint32_t, const TraceEvent*> lanes_;  // With the start of the task that runs there.
  std::string pending_ = R"({"traceEvents":[)";
  const char* separator_ = "\n";
};

}  // namespace

void write_chrome_trace(const Trace& trace, Response& response) {
  response.header("Content-Type", "application/json");
  TraceWriter(trace, response).write();
}

}  // namespace weft::server
