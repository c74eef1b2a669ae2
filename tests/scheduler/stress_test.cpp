// Every primitive at once, under stealing, take-backs, cancellation, resizing and inspection.
#include <sys/eventfd.h>

#include <random>
#include <shared_mutex>
#include <thread>

#include "scheduler/fixture.hpp"
#include "weft/scheduler/polled_file.hpp"

namespace weft::testing {
namespace {

using std::chrono::microseconds;

/// What the tasks share. The plain members are guarded only by the primitive under test.
struct World {
  Channel<long> direct;
  Channel<long> buffered{3};
  std::atomic<long> sent{0}, received{0};

  Mutex mutex;
  ConditionVariable changed;
  long under_mutex = 0;
  std::atomic<long> mutex_turns{0};

  SharedMutex shared;
  long first_half = 0, second_half = 0;

  Semaphore semaphore{2};
  std::atomic<int> holders{0};

  std::mutex thread_mutex;
  Ticker ticker{300us};
  TaskLocal<const void*> owner;
};

class Actor {
 public:
  Actor(World& world, unsigned seed, int depth) : world_(world), random_(seed), depth_(depth) {}

  void act(int steps) {
    *world_.owner = this;
    constexpr std::array moves{&Actor::send, &Actor::receive,       &Actor::choose, &Actor::lock,
                               &Actor::read, &Actor::write,         &Actor::permit, &Actor::pin,
                               &Actor::hog,  &Actor::wait_in_catch, &Actor::branch, &Actor::poll};
    for (int step = 0; step < steps; ++step) {
      try {
        const Deadline deadline(microseconds(below(2000)));
        (this->*moves[below(moves.size())])();
      } catch (const Cancelled&) {
        this_task::throw_if_cancelled();
      }
      ASSERT_EQ(*world_.owner, this);
    }
  }

 private:
  unsigned below(std::size_t bound) { return static_cast<unsigned>(random_() % bound); }
  Channel<long>& channel() { return below(2) ? world_.direct : world_.buffered; }
  void pause() { below(2) ? yield() : sleep_for(microseconds(below(100))); }

  void send() {
    const long value = below(1000);
    channel().send(value);
    world_.sent += value;
  }

  void receive() { world_.received += channel().receive().value(); }

  void choose() {
    const long value = below(1000);
    select(on_send(channel(), value, [&] { world_.sent += value; }),
           on_receive(channel(), [&](std::optional<long> got) { world_.received += *got; }),
           on_expiry(world_.ticker, [&] { world_.ticker.reset(100us); }),
           on_timeout(microseconds(below(500)), [] {}));
  }

  void lock() {
    std::unique_lock lock(world_.mutex);
    world_.changed.notify_one();
    if (below(2)) world_.changed.wait_for(lock, 100us);
    const long before = world_.under_mutex;
    pause();
    world_.under_mutex = before + 1;
    ++world_.mutex_turns;
  }

  void read() {
    const std::shared_lock lock(world_.shared);
    const long first = world_.first_half;
    pause();
    EXPECT_EQ(first, world_.second_half);
  }

  void write() {
    const std::scoped_lock lock(world_.shared);
    const Shield shield;
    ++world_.first_half;
    pause();
    ++world_.second_half;
  }

  void permit() {
    world_.semaphore.acquire();
    EXPECT_LE(++world_.holders, 2);
    yield();
    --world_.holders;
    world_.semaphore.release();
  }

  void pin() {
    const Pin pin;
    const pid_t thread = gettid();
    const std::scoped_lock lock(world_.thread_mutex);
    pause();
    EXPECT_EQ(gettid(), thread);
  }

  void hog() {
    const microseconds length(below(600));
    const auto block = [length] { std::this_thread::sleep_for(length); };
    if (const unsigned kind = below(3); kind < 2) return kind == 0 ? block() : blocking(block);
    for (const TimePoint until = after(length); Clock::now() < until;) {
    }
  }

  void wait_in_catch() {
    const std::string own = std::to_string(random_());
    try {
      try {
        throw std::runtime_error(own);
      } catch (...) {
        errno = static_cast<int>(own.size());
        pause();
        EXPECT_EQ(errno, own.size());
        throw;
      }
    } catch (const std::runtime_error& error) {
      EXPECT_EQ(error.what(), own);
    }
  }

  void branch() {
    if (depth_ == 0) return;
    TaskGroup group;
    for (int child = 0; child < 3; ++child) {
      group.go({.priority = static_cast<Priority>(below(3))},
               [this, seed = below(1U << 30U)] { Actor(world_, seed, depth_ - 1).act(3); });
    }
    pause();
    if (below(2)) group.cancel();
    group.wait();
  }

  void poll() {
    const Shield shield;  // So that a lost event hangs the test.
    PolledFile file(eventfd(0, EFD_NONBLOCK), PolledFile::Placement::spread);
    auto writer = spawn([descriptor = file.descriptor()] { return eventfd_write(descriptor, 1); });
    for (eventfd_t count = 0; eventfd_read(file.descriptor(), &count) != 0;) {
      file.wait(PolledFile::Direction::read);
    }
    EXPECT_EQ(writer.join(), 0);
  }

  World& world_;
  std::minstd_rand random_;
  int depth_;
};

class Stress : public ::testing::TestWithParam<unsigned> {};
INSTANTIATE_TEST_SUITE_P(Seed, Stress, ::testing::Range(1U, 7U),
                         ::testing::PrintToStringParamName());

TEST_P(Stress, NothingIsLostOrDoubled) {
  const unsigned seed = GetParam();
  World world;
  Scheduler scheduler({.procs = 2,
                       .max_threads = seed % 2 ? 64U : 12U,
                       .idle_thread_timeout = 2ms,
                       .handoff = seed % 3 ? Handoff::eager : Handoff::lazy,
                       .time_slice = 200us,
                       .log = [](Severity severity, std::string_view line) {
                         EXPECT_EQ(severity, Severity::warning) << line;
                       }});
  std::jthread meddler([&](const std::stop_token& stop) {
    for (std::minstd_rand random(seed); !stop.stop_requested();) {
      scheduler.set_procs(static_cast<unsigned>(random() % 8 + 1));
      if (random() % 8 == 0) std::ignore = scheduler.tasks();
      scheduler.trace(2ms);
      if (world.buffered.try_send(1)) ++world.sent;
    }
  });
  scheduler.run([&] {
    TaskGroup actors;
    for (unsigned actor = 0; actor < 24; ++actor) {
      actors.go([&, actor] { Actor(world, seed * 100 + actor, 2).act(sanitized ? 150 : 500); });
    }
    actors.wait();
  });
  meddler.request_stop();
  meddler.join();

  while (const std::optional<long> left = world.buffered.try_receive()) world.received += *left;
  EXPECT_GT(world.sent, 0);
  EXPECT_EQ(world.received, world.sent);
  EXPECT_EQ(world.under_mutex, world.mutex_turns);
  EXPECT_EQ(world.first_half, world.second_half);
}

}  // namespace
}  // namespace weft::testing
