#include <memory>

#include "handlers/sampler.hpp"
#include "weft/server/handlers.hpp"

namespace weft {

Handler canary(Handler usual, Handler next, double percent) {
  using server::Sampler;
  return [usual = std::move(usual), next = std::move(next),
          sampler = std::make_shared<Sampler>(percent, Sampler::Step::golden_ratio)](
             Request& request, Response& response) {
    (sampler->picks() ? next : usual)(request, response);
  };
}

}  // namespace weft
