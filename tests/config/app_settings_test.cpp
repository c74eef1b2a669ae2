#include <random>

#include "config/load_fixture.hpp"

namespace weft::config {
namespace {

enum class Mode : std::uint8_t { fast, safe };

struct Shop {
  struct Database {
    std::string host = "db";
    std::uint16_t port = 5432;
    bool operator==(const Database&) const = default;
  };

  std::string greeting = "hello";
  std::vector<std::string> tags;
  std::int64_t offset = 0;
  std::int8_t priority = 0;
  double ratio = 0.5;
  std::chrono::nanoseconds pause{};
  std::chrono::seconds lease{1};
  std::chrono::duration<double> backoff{0.25};
  ByteSize cache;
  std::filesystem::path data;
  Mode mode = Mode::safe;
  Database primary;
  Database replica;

  bool operator==(const Shop&) const = default;

  void declare(Section& section) {
    section.add("greeting", greeting, "What to say");
    section.add("tags", tags, "");
    section.add("offset", offset, "");
    section.add("priority", priority, "");
    section.add("ratio", ratio, "").range(0, 1);
    section.add("pause", pause, "");
    section.add("lease", lease, "");
    section.add("backoff", backoff, "").range(0s, 1min);
    section.add("cache", cache, "");
    section.add("data", data, "");
    section.add("mode", mode, "", {{"fast", Mode::fast}, {"safe", Mode::safe}});
    for (const auto& [key, database] : {std::pair{"primary", &primary}, {"replica", &replica}}) {
      section.section(key).add("host", database->host, "");
      section.section(key).add("port", database->port, "");
    }
  }
};

class AppSettings : public LoadFixture {
 protected:
  AppSettings() {
    program_.declare_app = [this](Section& section) {
      shop_ = defaults_;
      shop_.declare(section);
    };
  }

  Shop defaults_;
  Shop shop_;
};

TEST_F(AppSettings, ValuesReachTheirVariables) {
  accepted("app: {greeting: 010, tags: [no, 1], offset: -5, ratio: 1e-3, lease: 2m, mode: fast}",
           {"--set", "app.primary.port=1", "--set", "app.backoff=1.5s"});
  EXPECT_EQ(shop_, (Shop{.greeting = "010",
                         .tags = {"no", "1"},
                         .offset = -5,
                         .ratio = 0.001,
                         .lease = 120s,
                         .backoff = 1500ms,
                         .mode = Mode::fast,
                         .primary = {.port = 1}}));
}

TEST_F(AppSettings, OverrideIsPlainTextExceptForAList) {
  accepted("app: {tags: [old]}", {"--set", "app.greeting= [a]: b=c #", "--set", "app.tags=[x, y]"});
  EXPECT_EQ(shop_.greeting, " [a]: b=c #");
  EXPECT_EQ(shop_.tags, (Arguments{"x", "y"}));
}

TEST_F(AppSettings, ValueThatDoesNotFitItsVariableIsRefused) {
  expect_overrides_refused({{"app.priority=128", "from -128 to 127"},
                            {"app.ratio=1.5", "a number from 0 to 1"},
                            {"app.ratio=nan", "a number"},
                            {"app.lease=1500ms", "a multiple of 1s"},
                            {"app.tags=a", "a list such as"},
                            {"app.tags=[[a]]", "text for each item"}});
  expect_files_refused({{"app: {greeting: null}", "got no value; put it in quotes"},
                        {R"(app: {data: "a\0b"})", "NUL"}});
}

TEST_F(AppSettings, RequiredKeyMustBeSet) {
  program_.declare_app = [this](Section& section) {
    section.add("token", shop_.greeting, "Opens the shop").required();
  };
  EXPECT_THAT(fault_in(""), StartsWith("weftd.yaml: app.token: this key is required"));
  accepted("", {"--set", "app.token=x"});
  run({"--help"});
  EXPECT_THAT(out_, HasSubstr("app.token (text; required)\n      Opens the shop\n"));
}

TEST_F(AppSettings, MistakeInTheDeclarationIsReported) {
  defaults_.ratio = 2;
  EXPECT_THAT(fault({}), StartsWith("the program's default: app.ratio: expected a number from 0"));
  Section section;
  section.add("port", shop_.offset, "");
  EXPECT_THROW(section.add("Port", shop_.offset, ""), std::invalid_argument);
  EXPECT_THROW(section.section("port"), std::invalid_argument);
  EXPECT_THROW(section.section("a.b"), std::invalid_argument);
}

TEST_F(AppSettings, PathStartsFromTheFileOrForAnOverrideFromTheWorkingFolder) {
  defaults_.data = "default";
  write("etc/empty.yaml", "");
  write("etc/shop.yaml", "app: {data: ./public}");
  run({"--config", "etc/empty.yaml"});
  EXPECT_EQ(shop_.data, folder_ / "etc/default");
  run({"--config", "etc/shop.yaml"});
  EXPECT_EQ(shop_.data, folder_ / "etc/public");
  run({"--config", "etc/shop.yaml", "--set", "app.data=public"});
  EXPECT_EQ(shop_.data, folder_ / "public");
}

TEST_F(AppSettings, OwnKeysWinOverMergedOnes) {
  accepted("app:\n  primary: &base {host: a, port: 1}\n  replica: {port: 2, <<: *base}");
  EXPECT_EQ(shop_.replica, (Shop::Database{"a", 2}));
  accepted("app:\n  replica: {<<: [{port: 1}, {port: 2, host: b}]}");
  EXPECT_EQ(shop_.replica, (Shop::Database{"b", 1}));
  EXPECT_THAT(fault_in("app: {<<: 1}"), HasSubstr("<< takes a map"));
}

TEST_F(AppSettings, SecretIsUsedButPrintedAsItsReference) {
  environment_["WORD"] = "secret ${env:WORD}";
  write("etc/port", "4321\r\n");
  write("etc/shop.yaml",
        "app:\n  greeting: ${env:WORD}\n  tags: [plain, '<${env:WORD}>']\n"
        "  primary:\n    port: ${file:port}");
  const std::string printed = run({"--config", "etc/shop.yaml"}).effective_yaml;
  EXPECT_EQ(shop_.greeting, "secret ${env:WORD}");
  EXPECT_EQ(shop_.tags, (Arguments{"plain", "<secret ${env:WORD}>"}));
  EXPECT_EQ(shop_.primary.port, 4321);
  EXPECT_THAT(printed, HasSubstr(R"(greeting: "${env:WORD}")"));
  EXPECT_THAT(printed, HasSubstr("${file:" + (folder_ / "etc/port").string() + '}'));
  EXPECT_THAT(printed, Not(HasSubstr("secret")));
  EXPECT_EQ(accepted(printed).effective_yaml, printed);
}

TEST_F(AppSettings, SecretStaysOutOfMessages) {
  environment_["PIN"] = "7777";
  for (const std::string key : {"demo", "listen", "shutdown.delay", "scheduler.min_threads"}) {
    const std::string message = fault({"--set", key + "=${env:PIN}"});
    EXPECT_THAT(message, HasSubstr("${env:PIN}"));
    EXPECT_THAT(message, Not(HasSubstr("7777")));
  }
}

TEST_F(AppSettings, BrokenReferenceIsRefused) {
  write("big", std::string(600'000, 'x'));
  expect_overrides_refused({{"app.greeting=${env:NONE}", R"(variable "NONE" is not set)"},
                            {"app.greeting=${file:none}", "none: cannot read the file"},
                            {"app.greeting=${env:NONE", "no closing }"},
                            {"app.greeting=${file:big}${file:big}", "larger than the limit"}});
}

TEST_F(AppSettings, OtherDollarSignsAreText) {
  accepted("app:\n  greeting: $$5 ${name} $${env:HOME}");
  EXPECT_EQ(shop_.greeting, "$$5 ${name} ${env:HOME}");
}

std::string awkward_text(std::mt19937_64& random) {
  static const std::vector<std::string> pieces{
      "a",      " ",      "\n",       "\r",      "\t",     "\"",         "'",
      "\\",     ": ",     " #",       "- ",      "[",      "{",          "}",
      ",",      "&",      "*",        "!",       "~",      "null",       "no",
      "010",    "$",      "${env:X}", "${FILE:", "---",    "\x1B",       "\x7F",
      "\u00E9", "\u00A0", "\u0085",   "\u2028",  "\uFEFF", "\U0001F9F5", std::string(1, '\0')};
  std::string text;
  for (auto count = random() % 6; count > 0; --count) text += pieces[random() % pieces.size()];
  return text;
}

TEST_F(AppSettings, PrintedSettingsReadBackToTheSameValuesAndText) {
  std::mt19937_64 random(1);
  const auto any_magnitude = [&] { return random() >> (random() % 64); };
  for (int round = 0; round < 200 && !HasFailure(); ++round) {
    const Shop original{
        .greeting = awkward_text(random),
        .tags = {awkward_text(random), awkward_text(random)},
        .offset = static_cast<std::int64_t>(random()),
        .ratio = std::generate_canonical<double, 53>(random),
        .pause = std::chrono::nanoseconds(static_cast<std::int64_t>(any_magnitude())),
        .lease = std::chrono::seconds(any_magnitude() / 2),
        .cache = {any_magnitude() << (random() % 50)}};
    defaults_ = original;
    const std::string printed = accepted("").effective_yaml;
    defaults_ = {};
    EXPECT_EQ(accepted(printed).effective_yaml, printed);
    EXPECT_EQ(shop_, original) << printed;
  }
}

}  // namespace
}  // namespace weft::config
