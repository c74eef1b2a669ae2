#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <system_error>

#include "client/balancer.hpp"
#include "client/membership.hpp"
#include "client/retry_policy.hpp"
#include "weft/scheduler.hpp"

namespace weft::client {
namespace {

using namespace std::chrono_literals;
using Outcome = AddressHealth::Outcome;

TEST(RetryPolicy, SendsAgainOnlyWhatIsSafeToRepeat) {
  EXPECT_TRUE(decide_retry({.method = "GET"}).retries);
  EXPECT_TRUE(decide_retry({.method = "PUT"}).retries);
  EXPECT_FALSE(decide_retry({.method = "POST"}).retries);
  EXPECT_TRUE(decide_retry({.method = "POST", .unprocessed = true}).retries);
}

TEST(RetryPolicy, StopsAtTheThirdAttempt) {
  EXPECT_TRUE(decide_retry({.number = 2, .method = "GET"}).retries);
  EXPECT_FALSE(decide_retry({.number = 3, .method = "GET", .unprocessed = true}).retries);
}

TEST(RetryPolicy, ForgivesOnlyAFirstAttemptThatIsRetried) {
  EXPECT_FALSE(decide_retry({.method = "GET"}).counts_against_address);
  EXPECT_TRUE(decide_retry({.number = 2, .method = "GET"}).counts_against_address);
  EXPECT_TRUE(decide_retry({.method = "POST"}).counts_against_address);
}

bool call(AddressHealth& health, Outcome outcome, TimePoint now = {}) {
  return health.report(health.admit(now).value(), outcome, now);
}

TEST(AddressHealth, IsEjectedByFailuresInARowUntilAProbeSucceeds) {
  AddressHealth health({.failures = 2, .cool_down = 10s});
  EXPECT_FALSE(call(health, Outcome::failure));
  EXPECT_FALSE(call(health, Outcome::success));
  EXPECT_FALSE(call(health, Outcome::failure));
  EXPECT_TRUE(call(health, Outcome::failure));
  EXPECT_TRUE(health.is_ejected(TimePoint(9s)));
  EXPECT_FALSE(health.admit(TimePoint(9s)));

  call(health, Outcome::success, TimePoint(10s));
  EXPECT_FALSE(health.is_ejected(TimePoint(10s)));
  EXPECT_FALSE(call(health, Outcome::failure, TimePoint(10s)));
  EXPECT_TRUE(call(health, Outcome::failure, TimePoint(10s)));
}

TEST(AddressHealth, ASlowSuccessFromBeforeTheEjectionDoesNotEndIt) {
  AddressHealth health({.failures = 1, .cool_down = 10s});
  const AddressHealth::Ticket slow = health.admit({}).value();
  EXPECT_TRUE(call(health, Outcome::failure));
  health.report(slow, Outcome::success, {});
  EXPECT_TRUE(health.is_ejected({}));
}

class ClusterParts : public testing::Test {
 protected:
  struct Scripted final : Discovery {
    explicit Scripted(const std::vector<net::Endpoint>& script) : addresses(script) {}
    Answer look_up() override {
      if (addresses.empty()) throw std::runtime_error("no answer");
      return {addresses, 1h};
    }
    const std::vector<net::Endpoint>& addresses;
  };

  std::shared_ptr<Backend> backend(const Origin& of, const net::Endpoint& address) {
    return std::make_shared<Backend>(of, address, options, tls);
  }

  const Origin origin = Origin::parse("stock:80");
  const ClientOptions options{.breaker = {.failures = 1}};
  const std::optional<net::TlsContext> tls;
  const net::Endpoint first{"127.0.0.1", 1}, second{"127.0.0.1", 2}, third{"127.0.0.1", 3};
};

TEST_F(ClusterParts, TheBalancerPrefersReachableAndThenIdleBackends) {
  const Backends all{backend(origin, first), backend(origin, second)};
  Balancer balancer;
  const Backend* earlier = balancer.choose(all, {}, {});
  EXPECT_NE(balancer.choose(all, {}, {}), earlier);

  ++all[0]->in_flight;
  for (int turn = 0; turn < 2; ++turn) EXPECT_EQ(balancer.choose(all, {}, {}), all[1].get());
  all[1]->health.note_failed_connect({});
  EXPECT_EQ(balancer.choose(all, {}, {}), all[0].get());
  EXPECT_EQ(balancer.choose(all, std::span(all).first(1), {}), all[1].get());
  call(all[1]->health, Outcome::failure);
  EXPECT_EQ(balancer.choose(all, std::span(all).first(1), {}), nullptr);
}

TEST_F(ClusterParts, MembersFollowDiscoveryAndOutlastItsFailure) {
  std::vector<net::Endpoint> addresses;
  std::vector<Membership::Source> sources;
  sources.push_back({origin, std::make_unique<Scripted>(addresses)});
  Membership members(std::move(sources),
                     [this](const Origin& of, const net::Endpoint& at) { return backend(of, at); });
  const auto discover = [&](std::vector<net::Endpoint> found) {
    addresses = std::move(found);
    members.refresh(nullptr, after(2h));
    members.await_refresh(Duration::max());
    return *members.current();
  };
  run([&] {
    EXPECT_THROW(discover({}), CallError);
    const Backends before = discover({first, second});
    const Backends later = discover({second, third});
    ASSERT_EQ(later.size(), 2);
    EXPECT_EQ(later[0], before[1]);
    EXPECT_EQ(later[1]->address, third);
    EXPECT_EQ(before[0].use_count(), 1);
    EXPECT_EQ(discover({}), later);
  });
}

// Nothing is ever sent to it, so it stays quiet.
net::Socket idle_socket() {
  const int descriptor = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (descriptor < 0) throw std::system_error(errno, std::system_category(), "socket");
  return {descriptor, PolledFile::Placement::here};
}

TEST(Http1Pool, OneProcessorCanUseTheWholeLimitAndNoMore) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  run({.procs = 1}, [] {
    const auto pool = std::make_shared<Http1Pool>();
    for (std::size_t given = 0; given < Http1Pool::most_idle + 5; ++given)
      pool->give(idle_socket());
    std::size_t kept = 0;
    while (pool->take(false)) ++kept;
    EXPECT_EQ(kept, Http1Pool::most_idle);
  });
}

}  // namespace
}  // namespace weft::client
