#include "tracing_schema.hpp"

#include "loading/references.hpp"
#include "text/strings.hpp"
#include "weft/tracing/otlp.hpp"

namespace weft::config {
namespace {

constexpr const char* resource_syntax = "expected key=value pairs between commas";

class OtelVariables {
 public:
  OtelVariables(Loader& loader, const Environment& environment)
      : loader_(loader), environment_(environment) {}

  [[nodiscard]] std::string value_of(const std::string& name) const {
    return std::string(trimmed(environment_(name).value_or("")));
  }

  void set(const std::string& name, std::string_view key, const std::string& value) try {
    loader_.set(key, escape_references(value), name);
  } catch (const Fault& fault) {
    ignored.emplace_back(fault.what());
  }

  void copy(const std::string& name, std::string_view key, const char* unit = "") {
    if (const std::string value = value_of(name); !value.empty()) set(name, key, value + unit);
  }

  void warn_if_set(const std::string& name, const std::string& cause) {
    if (!value_of(name).empty()) ignored.push_back(name + ": " + cause);
  }

  void apply_exporter() {
    if (lower_case(value_of("OTEL_SDK_DISABLED")) == "true" ||
        lower_case(value_of("OTEL_TRACES_EXPORTER")) == "none")
      return set("OTEL_SDK_DISABLED", "tracing.endpoint", "");
    for (const std::string prefix : {"OTEL_EXPORTER_OTLP_", "OTEL_EXPORTER_OTLP_TRACES_"}) {
      copy(prefix + "ENDPOINT", "tracing.endpoint");
      warn_if_set(prefix + "HEADERS", "Weft sends no headers of your own to a collector");
      if (lower_case(value_of(prefix + "PROTOCOL")) != "http/protobuf")
        warn_if_set(prefix + "PROTOCOL", "Weft exports only http/protobuf");
    }
  }

  void apply_sampler() {
    const std::string name = "OTEL_TRACES_SAMPLER";
    const std::string given = lower_case(value_of(name));
    constexpr std::string_view prefix = "parentbased_";
    const bool follows = given.starts_with(prefix);
    const std::string sampler = given.substr(follows ? prefix.size() : 0);
    if (sampler == "always_on" || sampler == "always_off") {
      set(name, "tracing.sample", sampler == "always_on" ? "1" : "0");
    } else if (sampler == "traceidratio") {
      copy("OTEL_TRACES_SAMPLER_ARG", "tracing.sample");
    } else {
      if (!given.empty()) ignored.push_back(name + ": Weft has no sampler " + in_quotes(given));
      if (given.empty()) warn_if_set("OTEL_TRACES_SAMPLER_ARG", "it needs " + name);
      return;
    }
    set(name, "tracing.follow_caller", follows ? "true" : "false");
  }

  std::vector<std::string> ignored;

 private:
  Loader& loader_;
  const Environment& environment_;
};

}  // namespace

void declare_tracing(Section& section, Settings::Tracing& tracing) {
  section
      .add("endpoint", tracing.endpoint,
           "The URL of a collector that takes OTLP over HTTP; turns tracing on")
      .optional();
  section.add("sample", tracing.sample, "The share of new traces that are recorded").range(0, 1);
  section.add("follow_caller", tracing.follow_caller,
              "Keep a caller's decision whether to record its trace");
  section
      .add("service_name", tracing.service_name,
           "The service's name in traces, if not the program's")
      .optional();
  section
      .add("resource_attributes", tracing.resource_attributes,
           "What else describes the service, as key=value pairs between commas")
      .optional();
  section.add("interval", tracing.interval, "How long a span may wait to be exported")
      .range(std::chrono::milliseconds(1), std::chrono::hours(1));
}

std::vector<std::string> apply_otel_environment(Loader& loader, const Environment& environment) {
  OtelVariables variables(loader, environment);
  variables.apply_exporter();
  variables.copy("OTEL_SERVICE_NAME", "tracing.service_name");
  variables.copy("OTEL_BSP_SCHEDULE_DELAY", "tracing.interval", "ms");
  variables.apply_sampler();
  const std::string resource = "OTEL_RESOURCE_ATTRIBUTES";
  if (tracing::parse_resource(variables.value_of(resource))) {
    variables.copy(resource, "tracing.resource_attributes");
  } else {
    variables.ignored.push_back(resource + ": " + resource_syntax);
  }
  return std::move(variables.ignored);
}

void check_tracing(const Settings::Tracing& tracing, const Assignments& assignments) {
  if (!tracing::parse_resource(tracing.resource_attributes))
    throw fault_at(assignments, "tracing.resource_attributes", resource_syntax);
}

}  // namespace weft::config
