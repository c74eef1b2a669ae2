#include "weft/scheduler/detail/describe.hpp"

#include <boost/core/demangle.hpp>

#include "weft/scheduler/cancellation.hpp"

namespace weft::detail {

std::string describe(const std::exception_ptr& error, NameType name_type) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& known) {
    if (name_type == NameType::no) return known.what();
    return boost::core::demangle(typeid(known).name()) + ": " + known.what();
  } catch (const Cancelled& cancelled) {
    return cancelled.what();
  } catch (...) {
    return "an exception that is not a std::exception";
  }
}

}  // namespace weft::detail
