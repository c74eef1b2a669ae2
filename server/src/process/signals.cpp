#include "process/signals.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>

namespace weft::server {

struct Signals::Catcher {
  boost::asio::io_context context;
  boost::asio::signal_set set{context};
};

Signals::Signals(std::initializer_list<int> numbers) : catcher_(std::make_unique<Catcher>()) {
  for (const int number : numbers) catcher_->set.add(number);
}

Signals::~Signals() = default;

void Signals::deliver(const std::function<void(int)>& on_signal) {
  std::function<void(boost::system::error_code, int)> caught;
  caught = [&](boost::system::error_code error, int number) {
    if (error) return;
    on_signal(number);
    catcher_->set.async_wait(caught);
  };
  catcher_->set.async_wait(caught);
  catcher_->context.run();
}

void Signals::stop() noexcept { catcher_->context.stop(); }

}  // namespace weft::server
