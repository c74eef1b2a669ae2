#include "bulkheads/share_policy.hpp"

#include <algorithm>

namespace weft::detail {
namespace {

int reserve_of(int pool) noexcept { return pool / 32; }

}  // namespace

bool may_take_thread(Claimant claimant, ThreadShare share) noexcept {
  const int reserve = reserve_of(share.pool);
  // The very last is for a look-up of a name, which any route may be waiting for. Requests that
  // were running when a shortage began may have taken that one, but then not the last processor's.
  if (share.held == 0) return reserve == 0 ? share.free > 0 : share.is_internal || share.free > 1;
  const int for_first_threads = reserve == 0 ? 0 : 2;
  if (claimant == Claimant::on_trial || share.held <= share.pool / 128) {
    return share.free > std::max(reserve / 3, for_first_threads);
  }
  if (claimant == Claimant::critical) return share.free > std::max(reserve / 2, for_first_threads);
  // Each claimant leaves a few threads for each that ranks above it, unless the pool is tiny.
  const int ranks_above = static_cast<int>(Claimant::returning_child) - static_cast<int>(claimant);
  const int left = ranks_above * ((share.pool + 192) / 200);
  return share.free - left > reserve && share.held + left < 9 * (share.free - left);
}

bool may_run(Claimant claimant, ThreadShare share, unsigned procs) noexcept {
  if (share.held == 0 && reserve_of(share.pool) == 0) return true;  // Or it might never run again.
  if (claimant < Claimant::critical) return share.free > 1 && may_take_thread(claimant, share);
  // A pool that is too small for a reserve can be filled by the tasks that were already running.
  // The task that they wait for then has to risk a processor's own thread.
  if (reserve_of(share.pool) == 0) return share.free > -static_cast<int>(procs);
  return may_take_thread(claimant, share);
}

bool is_shortage(int free, int pool, bool was_shortage) noexcept {
  return reserve_of(pool) > 0 && free <= (was_shortage ? 2 : 1) * (reserve_of(pool) + 1);
}

Duration pause_before_trial(unsigned blocked_on_reserve) noexcept {
  return std::chrono::milliseconds(100) * (1U << std::min(blocked_on_reserve / 2, 10U));
}

Weight weigh(Duration cost, Duration slice) noexcept {
  if (cost >= slice) return Weight::lasting;
  return cost >= std::chrono::microseconds(200) ? Weight::brief : Weight::light;
}

bool may_take_turn(const CpuShare& share) noexcept {
  const Weight weight = weigh(share.cost, share.slice);
  if (share.turns == 0 || weight == Weight::light) return true;
  if (weight == Weight::lasting) return std::max(share.turns, share.lasting_turns) < share.procs;
  // As many as fill half a slice on each processor. With fewer, a long run queue of light requests
  // would leave this bulkhead only a sliver of the time.
  return share.turns < share.procs * std::max<Duration::rep>(share.slice / 2 / share.cost, 1);
}

Duration expected_wait(std::size_t queued, unsigned turns, Duration turn_length,
                       Duration latest_turn_age) noexcept {
  const Duration between_turns = std::max(turn_length, latest_turn_age) / std::max(turns, 1U);
  return between_turns * static_cast<Duration::rep>(queued + 1) -
         std::min(latest_turn_age, between_turns);
}

Duration blend(Duration average, Duration sample, int weight) noexcept {
  if (average == Duration::zero()) return sample;
  return std::min(average + (sample - average) / weight, 3 * average);
}

}  // namespace weft::detail
