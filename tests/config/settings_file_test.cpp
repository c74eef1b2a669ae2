#include "config/load_fixture.hpp"

namespace weft::config {
namespace {

using SettingsFile = LoadFixture;

std::string repeated(const std::string& text, int times) {
  std::string result;
  for (int i = 0; i < times; ++i) result += text;
  return result;
}

TEST_F(SettingsFile, EachKeyReachesItsOwnField) {
  const Settings settings = accepted(R"(
listen: "[0:0::1]:1"
admin: {listen: ":2"}
demo: yes
scheduler: {procs: "3", max_threads: 5, min_threads: 4, idle_thread_timeout: 1m30s,
            time_slice: 0.5ms, stack_size: 1.5MiB}
limits: {max_connections: 6, max_header_size: 7KB, max_body_size: 8,
         header_timeout: 9s, stall_timeout: 10s, idle_timeout: 11s}
shutdown: {delay: 12s, timeout: 0}
log: {level: warn, format: json}
)")
                                .settings;
  EXPECT_EQ(settings.listen, (Address{"::1", 1}));
  EXPECT_EQ(settings.admin.listen, (Address{"", 2}));
  EXPECT_TRUE(settings.demo);
  EXPECT_EQ(settings.scheduler.procs, 3U);
  EXPECT_EQ(settings.scheduler.min_threads, 4U);
  EXPECT_EQ(settings.scheduler.max_threads, 5U);
  EXPECT_EQ(settings.scheduler.idle_thread_timeout, 90s);
  EXPECT_EQ(settings.scheduler.time_slice, 500us);
  EXPECT_EQ(settings.scheduler.stack_size, kibibytes(1536));
  EXPECT_EQ(settings.limits.max_connections, 6U);
  EXPECT_EQ(settings.limits.max_header_size.bytes, 7000U);
  EXPECT_EQ(settings.limits.max_body_size.bytes, 8U);
  EXPECT_EQ(settings.limits.header_timeout, 9s);
  EXPECT_EQ(settings.limits.stall_timeout, 10s);
  EXPECT_EQ(settings.limits.idle_timeout, 11s);
  EXPECT_EQ(settings.shutdown.delay, 12s);
  EXPECT_EQ(settings.shutdown.timeout, 0s);
  EXPECT_EQ(settings.log.level, LogLevel::warn);
  EXPECT_EQ(settings.log.format, LogFormat::json);
}

TEST_F(SettingsFile, EmptyFilesAndSectionsKeepTheDefaults) {
  const std::string defaults = run({}).effective_yaml;
  for (const char* yaml : {"", "\n", "# only a comment", "---\n", "{}", "log:\nlimits: {}\napp:"}) {
    EXPECT_EQ(accepted(yaml).effective_yaml, defaults);
  }
}

TEST_F(SettingsFile, LineEndsEncodingAndLetterCaseChangeNothing) {
  const std::string clean = "# note\nlog:\n  level: warn\nlimits:\n  max_body_size: 1MiB\n";
  std::string utf16 = "\xFF\xFE";
  for (const char letter : clean) utf16 += {letter, '\0'};
  const std::string expected = accepted(clean).effective_yaml;
  for (const std::string& yaml : std::vector<std::string>{
           "\xEF\xBB\xBF" + clean, utf16, "---\n" + clean + "...\n",
           "# note\r\nlog:\r\n  level: warn\r\nlimits:\r\n  max_body_size: 1MiB\r\n",
           "# note\rlog:\r  level: warn\rlimits:\r  max_body_size: 1MiB\r",
           "LOG: {Level: WARN}\nLimits: {max_body_size: 1 mib, max_connections: Auto}"}) {
    EXPECT_EQ(accepted(yaml).effective_yaml, expected);
  }
}

TEST_F(SettingsFile, FaultNamesFileLineKeyAndWhatWasExpected) {
  EXPECT_EQ(fault_in("demo: true\r\nscheduler:\r\n  procs: 0\r\n"),
            "weftd.yaml:3: scheduler.procs: expected auto or a whole number from 1 to 1024, "
            "got \"0\"");
}

TEST_F(SettingsFile, UnknownKeyGetsASuggestion) {
  expect_files_refused(
      {{"scheduler:\n  max_thread: 4",
        R"(:2: unknown key "max_thread" in scheduler; did you mean "max_threads"?)"},
       {"procs: 4", R"(did you mean "procs" nested in scheduler?)"},
       {"scheduler.procs: 4", R"(did you mean "procs" nested in scheduler?)"},
       {"log: {demo: true}", R"(did you mean "demo" at the top level?)"},
       {"log: {colour: red}", "expected level, format or access"},
       {"app: {colour: red}", "declares no settings there"},
       {R"("a\nb\e": 1)", R"(unknown key "a\nb\x1b")"}});
}

TEST_F(SettingsFile, WrongShapeIsRefused) {
  expect_files_refused({{"demo:\n\nlog:", ":1: demo: expected true or false, got no value"},
                        {"demo: [true]", "got a list"},
                        {"listen: {port: 1}", "got a map"},
                        {"log: json", R"(:1: log: expected lines of the form "key: value")"},
                        {"- demo", "got a list"},
                        {"[demo]: true", "expected a name as the key"}});
}

TEST_F(SettingsFile, BadOrAmbiguousValueNamesItsCause) {
  expect_overrides_refused({{"demo=maybe", "expected true or false"},
                            {"log.level=loud", "expected debug, info, warn or error"},
                            {"scheduler.procs=010", "octal"},
                            {"scheduler.procs=0x10", "whole number"},
                            {"scheduler.procs=1.5", "whole number"},
                            {"scheduler.min_threads=-1", "from 0 to"},
                            {"scheduler.min_threads=4294967296", "from 0 to"},
                            {"shutdown.delay=5", "the units are h, m, s"},
                            {"shutdown.delay=", "a duration"},
                            {"shutdown.delay=1d", "the units are h, m, s"},
                            {"shutdown.delay=1M", "months"},
                            {"shutdown.delay=-1s", "from 0s to 1h"},
                            {"shutdown.delay=1.2.3s", "a duration"},
                            {"shutdown.delay=0.5ns", "not a whole number"},
                            {"shutdown.delay=9999999999h", "too long"},
                            {"scheduler.stack_size=63KiB", "from 64KiB to 1GiB"},
                            {"limits.max_body_size=1M", "the units are B, KiB"},
                            {"limits.max_body_size=1,5MiB", "the units are B, KiB"},
                            {"limits.max_body_size=1 000", "one number and one unit"},
                            {"limits.max_body_size=16777216TiB", "too large"},
                            {"listen=8080", "needs a colon and a port"},
                            {"listen=[::1]", "needs a colon and a port"},
                            {"listen=::1:80", "in brackets"},
                            {"listen=example.test:80", "must be an IP address"},
                            {"listen=:65536", "from 0 to 65535"}});
}

TEST_F(SettingsFile, YamlThatWouldBeMisreadIsRefused) {
  expect_files_refused(
      {{"demo: true\n\ndemo: false", R"(:3: repeated key "demo"; it first appears on line 1)"},
       {"log: {level: info, LEVEL: warn}", "repeated key"},
       {"demo: true\n---\ndemo: false", ":2: a second YAML document"},
       {",", "a second YAML document"},
       {"demo: !env true", "tags are not supported"},
       {"listen: \":80\ndemo: true\n", "ends inside quotes"},
       {R"(listen: "\_")", R"(as \xA0)"},
       {"demo: true\n# caf\xE9", ":2: this line has a byte of another encoding"},
       {"demo: true\n\x04log: 1", ":2: this line has a control character"}});
}

TEST_F(SettingsFile, CommonSyntaxErrorsGetAdvice) {
  expect_files_refused({{"log:\n\tlevel: warn", "indent with spaces"},
                        {"listen: [::1]:80", "put an IPv6 address in quotes"},
                        {"listen: *:80", "leave the host out"},
                        {"listen:\u00A0:80\ndemo: true", "no-break space on line 1"},
                        {"```yaml\ndemo: true\n```", "remove the Markdown fence"},
                        {"log: {level: ${env:LEVEL}}", "put a reference in quotes"},
                        {"demo: true\n  log: 1", "check the indentation"}});
}

TEST_F(SettingsFile, SizeDepthAndAliasesAreBounded) {
  std::ostringstream bomb;
  bomb << "a0: &a0 x\n";
  for (int i = 1; i < 20; ++i) {
    bomb << 'a' << i << ": &a" << i << " [" << repeated("*a" + std::to_string(i - 1) + ", ", 9)
         << "x]\n";
  }
  expect_files_refused(
      {{std::string((1U << 20U) + 1, '#'), "larger than the limit of 1MiB"},
       {std::string(5000, '['), "deeper than the limit of 32"},
       {repeated("- ", 5000), "deeper than the limit of 32"},
       {bomb.str(), "more nodes than the limit of 100000"},
       {"[&a " + std::string(10'000, 'x') + repeated(", *a", 300) + ']', "more text than"},
       {"log: &a {level: *a}", "inside its own anchor"}});
}

TEST_F(SettingsFile, UnreadableFileIsNamedWithTheReason) {
  EXPECT_EQ(fault({"--config", "missing.yaml"}),
            "missing.yaml: cannot read the file: No such file or directory");
  EXPECT_EQ(fault({"--config", "."}), ".: cannot read the file: Is a directory");
}

TEST_F(SettingsFile, ALaterLayerLiesOverTheFileAndUnderTheFlags) {
  const Invocation running =
      accepted("log: {level: warn, format: json}", {"--set", "log.access=true"});
  std::vector<Layer> layers{Layer::from_file("weftd.yaml"),
                            {"remote", "log: {level: error, access: false}", folder_}};
  const Settings::Log log = reload(program_, running, layers).settings.log;
  EXPECT_EQ(log.level, LogLevel::error);
  EXPECT_EQ(log.format, LogFormat::json);
  EXPECT_TRUE(log.access);

  layers.back().text = "log: {level: loud}";
  EXPECT_THAT([&] { reload(program_, running, layers); },
              testing::ThrowsMessage<std::exception>(StartsWith("remote:1")));
}

}  // namespace
}  // namespace weft::config
