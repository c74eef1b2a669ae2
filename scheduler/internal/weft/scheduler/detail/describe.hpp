#pragma once

#include <exception>
#include <string>

namespace weft::detail {

enum class NameType : bool { no, yes };

/// An exception's text, for a log line.
std::string describe(const std::exception_ptr& error, NameType name_type = NameType::no);

}  // namespace weft::detail
