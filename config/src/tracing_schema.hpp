// The `tracing` keys, and the OTEL_* variables that set them.
#pragma once

#include "loading/loader.hpp"

namespace weft::config {

void declare_tracing(Section& section, Settings::Tracing& tracing);

/// As OpenTelemetry specifies, a value that is not understood is ignored. Returns why each was.
std::vector<std::string> apply_otel_environment(Loader& loader, const Environment& environment);

void check_tracing(const Settings::Tracing& tracing, const Assignments& assignments);

}  // namespace weft::config
