#include "config/load_fixture.hpp"

namespace weft::config {
namespace {

using CommandLine = LoadFixture;

TEST_F(CommandLine, CheckPrintsEveryDefault) {
  EXPECT_EQ(run({"--check"}).exit_code, 0);
  EXPECT_EQ(out_, R"(listen: 127.0.0.1:8080
admin:
  listen: 127.0.0.1:8081
proxy_protocol: false
demo: false
scheduler:
  procs: auto
  max_threads: 512
  min_threads: 0
  idle_thread_timeout: 1m
  handoff: eager
  time_slice: 10ms
  thread_locals: auto
  stack_size: auto
  adapt:
    io_first: true
    grow_slice: false
    release_memory: true
limits:
  max_connections: auto
  max_header_size: 64KiB
  max_body_size: 16MiB
  max_message_size: 4MiB
  max_buffered_bytes: auto
  max_requests_in_flight: auto
  header_timeout: 10s
  stall_timeout: 1m
  idle_timeout: 2m
  max_queue_delay: 500ms
  max_connection_age: off
shutdown:
  delay: 0s
  timeout: 20s
log:
  level: info
  format: text
  access: false
tracing:
  sample: 1
  follow_caller: true
  interval: 5s
)");
}

TEST_F(CommandLine, ServingPrintsNothing) {
  const Invocation invocation = run({});
  EXPECT_FALSE(invocation.exit_code);
  EXPECT_FALSE(invocation.health_check);
  EXPECT_EQ(out_ + err_, "");
}

TEST_F(CommandLine, HealthCheckKeepsTheSettingsThatLocateTheAdminPort) {
  const Invocation invocation = accepted("admin: {listen: ':9000'}", {"--health-check"});
  EXPECT_TRUE(invocation.health_check);
  EXPECT_EQ(invocation.settings.admin.listen.port, 9000);
}

TEST_F(CommandLine, HelpAndVersionReadNoFile) {
  EXPECT_EQ(run({"--config", "missing.yaml", "--version"}).exit_code, 0);
  EXPECT_EQ(out_, "weftd 1.2.3\n");
  EXPECT_EQ(run({"--config", "missing.yaml", "--help"}).exit_code, 0);
  EXPECT_THAT(out_, HasSubstr("--set KEY=VALUE"));
  EXPECT_THAT(out_,
              HasSubstr("scheduler.stack_size (auto or a size from 64KiB to 1GiB; default auto)"));
}

TEST_F(CommandLine, EachSourceOverridesThoseBeforeIt) {
  const std::string yaml = "scheduler: {procs: 2}";
  environment_["WEFT_PROCS"] = "";
  EXPECT_EQ(accepted(yaml).settings.scheduler.procs, 2U);
  environment_["WEFT_PROCS"] = "3";
  EXPECT_EQ(accepted(yaml).settings.scheduler.procs, 3U);
  EXPECT_EQ(accepted(yaml, {"--set", "scheduler.procs=4"}).settings.scheduler.procs, 4U);
  EXPECT_FALSE(accepted(yaml, {"--set", "scheduler.procs=4", "--set=scheduler.procs=auto"})
                   .settings.scheduler.procs);
}

TEST_F(CommandLine, DefaultHostYieldsToTheFile) {
  for (const auto& [variable, host] :
       {std::pair{"*", ""}, {"10.0.0.1", "10.0.0.1"}, {"::1", "::1"}, {"[::1]", "::1"}}) {
    environment_["WEFT_DEFAULT_HOST"] = variable;
    const Settings settings = accepted("admin: {listen: 'localhost:9'}").settings;
    EXPECT_EQ(settings.listen, (Address{host, 8080}));
    EXPECT_EQ(settings.admin.listen, (Address{"127.0.0.1", 9}));
    EXPECT_EQ(accepted("").settings.admin.listen, (Address{host, 8081}));
  }
}

TEST_F(CommandLine, BadVariableIsNamed) {
  environment_ = {{"WEFT_PROCS", "0"}};
  EXPECT_THAT(fault({}), StartsWith("WEFT_PROCS: scheduler.procs: expected auto or"));
  environment_ = {{"WEFT_DEFAULT_HOST", "example"}};
  EXPECT_EQ(fault({}), R"(WEFT_DEFAULT_HOST: expected * or an IP address, got "example")");
}

TEST_F(CommandLine, MalformedFlagsAreRefused) {
  EXPECT_THAT(fault({"--verbose"}), HasSubstr("--verbose; see --help"));
  EXPECT_THAT(fault({"--config"}), HasSubstr("--config"));
  EXPECT_THAT(fault({"--set", "demo=true", "stray\nword"}), HasSubstr("stray\\nword"));
  expect_overrides_refused({{"demo", "expected KEY=VALUE"},
                            {"log=json", "log is a section"},
                            {"demo.on=true", "demo has no keys under it"},
                            {"log.levle=warn", R"(did you mean "level"?)"},
                            {"listen=\xFF", "not valid UTF-8"}});
}

TEST_F(CommandLine, DemoKeyExistsOnlyWhereTheProgramHasIt) {
  program_.has_demo = false;
  EXPECT_THAT(fault_in("demo: true"), HasSubstr(R"(unknown key "demo")"));
  EXPECT_THAT(accepted("").effective_yaml, Not(HasSubstr("demo")));
}

TEST_F(CommandLine, ContradictionIsBlamedOnTheLaterSetting) {
  EXPECT_EQ(fault_in("scheduler:\n  min_threads: 9\n  max_threads: 8"),
            "weftd.yaml:3: scheduler.min_threads (9) must not exceed scheduler.max_threads (8)");
  EXPECT_EQ(fault_in("scheduler: {max_threads: 2}", {"--set", "scheduler.procs=3"}),
            "--set: scheduler.procs (3) must not exceed scheduler.max_threads (2)");
}

TEST_F(CommandLine, ListenersMayNotOverlap) {
  for (const std::string host : {"localhost", "", "0.0.0.0"}) {
    EXPECT_THAT(fault({"--set", "listen=" + host + ":8081"}), HasSubstr("must not share its port"));
  }
  accepted("listen: 127.0.0.2:8081");
  accepted("listen: :0\nadmin:\n  listen: :0");
}

TEST_F(CommandLine, ShippedFileTurnsTheDemoOn) {
  EXPECT_TRUE(run({"--config", WEFT_SOURCE_DIR "/config/weftd.yaml"}).settings.demo) << err_;
}

TEST_F(CommandLine, ReferenceAndSchemaInTheRepositoryAreCurrent) {
  for (const auto& [flag, file] :
       {std::pair{"--reference", "/docs/settings.md"}, {"--schema", "/config/weftd.schema.json"}}) {
    std::ostringstream kept;
    kept << std::ifstream(std::string(WEFT_SOURCE_DIR) + file).rdbuf();
    run({flag});
    EXPECT_TRUE(kept.str() == out_) << "run: build/weftd " << flag << " >." << file;
  }
}

}  // namespace
}  // namespace weft::config
