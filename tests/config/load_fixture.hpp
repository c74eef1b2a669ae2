#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "weft/config/command_line.hpp"
#include "weft/config/schema.hpp"

namespace weft::config {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

/// Runs `load` in an empty folder, with an environment of its own.
class LoadFixture : public testing::Test {
 protected:
  using Arguments = std::vector<std::string>;

  /// An input, and a part of the message that it must get.
  struct Refusal {
    std::string input;
    std::string message;
  };

  void SetUp() override {
    std::string name = testing::TempDir() + "weft-config-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    folder_ = std::filesystem::canonical(name);
    std::filesystem::current_path(folder_);
  }

  void TearDown() override {
    std::filesystem::current_path(original_folder_);
    std::filesystem::remove_all(folder_);
  }

  void write(const std::string& name, const std::string& content) const {
    std::filesystem::create_directories((folder_ / name).parent_path());
    std::ofstream(folder_ / name, std::ios::binary) << content;
  }

  Invocation run(const Arguments& arguments) {
    std::vector<const char*> argv{"weftd"};
    for (const std::string& argument : arguments) argv.push_back(argument.c_str());
    std::ostringstream out;
    std::ostringstream err;
    Invocation invocation = load(program_, static_cast<int>(argv.size()), argv.data(), out, err,
                                 [&](const std::string& name) -> std::optional<std::string> {
                                   if (!environment_.contains(name)) return std::nullopt;
                                   return environment_[name];
                                 });
    out_ = out.str();
    err_ = err.str();
    return invocation;
  }

  Invocation accepted(const std::string& yaml, const Arguments& arguments = {}) {
    Invocation invocation = run(with_file(yaml, arguments));
    EXPECT_FALSE(invocation.exit_code) << yaml << '\n' << err_;
    return invocation;
  }

  /// The message of a run that must fail as every fault does.
  std::string fault(const Arguments& arguments) {
    EXPECT_EQ(run(arguments).exit_code.value_or(0), 2);
    EXPECT_EQ(out_, "");
    EXPECT_EQ(err_.find('\n') + 1, err_.size()) << "not one line: " << err_;
    return err_.substr(0, err_.find('\n'));
  }

  std::string fault_in(const std::string& yaml, const Arguments& arguments = {}) {
    return fault(with_file(yaml, arguments));
  }

  void expect_files_refused(const std::vector<Refusal>& refusals) {
    for (const auto& [yaml, message] : refusals) {
      SCOPED_TRACE(yaml.substr(0, 200));
      EXPECT_THAT(fault_in(yaml), HasSubstr(message));
    }
  }

  void expect_overrides_refused(const std::vector<Refusal>& refusals) {
    for (const auto& [assignment, message] : refusals) {
      SCOPED_TRACE(assignment);
      EXPECT_THAT(fault({"--set", assignment}), HasSubstr(message));
    }
  }

  Program program_{.name = "weftd", .version = "1.2.3", .has_demo = true};
  std::map<std::string, std::string> environment_;
  std::filesystem::path folder_;
  std::string out_;
  std::string err_;

 private:
  [[nodiscard]] Arguments with_file(const std::string& yaml, Arguments arguments) const {
    write("weftd.yaml", yaml);
    arguments.insert(arguments.end(), {"--config", "weftd.yaml"});
    return arguments;
  }

  std::filesystem::path original_folder_ = std::filesystem::current_path();
};

}  // namespace weft::config
