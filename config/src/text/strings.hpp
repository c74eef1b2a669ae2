#pragma once

#include <string>
#include <string_view>

namespace weft::config {

/// ASCII only, whatever the locale.
std::string lower_case(std::string_view text);

/// A view of `text` without the white space at its ends.
std::string_view trimmed(std::string_view text);

/// A user's text for a message: in quotes, escaped to one line, and cut if it is long.
std::string in_quotes(std::string_view text);

/// `text` itself, or in quotes and escaped if it holds a control character.
std::string printable(std::string_view text);

}  // namespace weft::config
