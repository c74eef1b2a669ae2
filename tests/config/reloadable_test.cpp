#include "config/load_fixture.hpp"

namespace weft::config {
namespace {

class Reloadables : public LoadFixture {
 protected:
  enum class Tone : std::uint8_t { plain, loud };

  Reloadables() {
    program_.declare_app = [this](Section& section) {
      section.add("greeting", greeting_, "");
      section.add("tone", tone_, "", {{"plain", Tone::plain}, {"loud", Tone::loud}});
      section.add("names", names_, "");
      section.section("page").add("size", size_, "").range(1, 100);
      section.add("fixed", fixed_, "");
    };
  }

  Invocation reloaded(const Invocation& running, const std::string& yaml) {
    return reload(program_, running, std::vector<Layer>{{"weftd.yaml", yaml, folder_}});
  }

  Reloadable<std::string> greeting_{"hello"};
  Reloadable<Tone> tone_;
  Reloadable<std::vector<std::string>> names_;
  Reloadable<int> size_{10};
  int fixed_ = 0;
};

TEST_F(Reloadables, FollowTheFileWhilePlainVariablesAwaitARestart) {
  const Invocation running = accepted("app: {greeting: hi, fixed: 1}");
  const auto before = greeting_.snapshot();
  const Invocation fresh = reloaded(running, "app: {tone: loud, names: [a], fixed: 2}");
  EXPECT_EQ(*before, "hi");
  EXPECT_EQ(greeting_.get(), "hello");
  EXPECT_EQ(tone_.get(), Tone::loud);
  EXPECT_THAT(names_.get(), testing::ElementsAre("a"));
  EXPECT_EQ(fixed_, 1);
  EXPECT_THAT(fresh.awaiting_restart, testing::ElementsAre("app.fixed"));
}

TEST_F(Reloadables, StayIfAnyPartOfTheFileIsRefused) {
  const Invocation running = accepted("app: {greeting: hi}");
  EXPECT_THROW(reloaded(running, "app: {greeting: new, page: {size: 0}}"), std::exception);
  program_.accept = [](const Settings&) { throw SettingError("routes", "no such folder"); };
  EXPECT_THROW(reloaded(running, "app: {greeting: new}"), std::exception);
  EXPECT_EQ(greeting_.get(), "hi");
}

TEST_F(Reloadables, APlainVariableCannotClaimToReload) {
  program_.declare_app = [this](Section& section) {
    section.reloadable().add("fixed", fixed_, "");
  };
  EXPECT_THAT(fault({}), HasSubstr("app.fixed can reload only if its variable is a"));
}

}  // namespace
}  // namespace weft::config
