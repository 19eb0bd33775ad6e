#include <gmock/gmock.h>

#include "kernel/endpoint/paths.h"
#include "kernel/endpoint/unix_socket.h"
#include "tests/e2e/harness/client.h"
#include "tests/e2e/harness/process.h"

namespace wgtune::e2e {
namespace {

// Gives the test's own process the environment of HomeIn.
class EndpointTest : public testing::Test {
 protected:
  EndpointTest() {
    for (const auto& [name, value] : HomeIn(home_.path())) {
      const char* old = getenv(name.c_str());
      saved_[name] = old == nullptr ? std::nullopt : std::optional<std::string>(old);
      Set(name, value);
    }
  }
  ~EndpointTest() override {
    for (const auto& [name, value] : saved_) Set(name, value);
  }

  static void Set(const std::string& name, const std::optional<std::string>& value) {
    value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  }

  TempFolder home_;
  Environment saved_;
};

TEST_F(EndpointTest, SearchesFlagThenVariableThenSystemThenUser) {
  const endpoint::Location users = Must(endpoint::Locate(""));
  EXPECT_EQ(users.socket, home_ / "wgtune/wgtune.sock");
  EXPECT_TRUE(users.is_users);
  {
    const UniqueFd listening = Must(endpoint::Listen(home_ / "system.sock"));
    EXPECT_EQ(Must(endpoint::Locate("")).socket, home_ / "system.sock");
    Set("WGTUNE_SOCKET", home_ / "variable.sock");
    EXPECT_EQ(Must(endpoint::Locate("")).socket, home_ / "variable.sock");
    EXPECT_EQ(Must(endpoint::Locate("flag.sock")).socket, "flag.sock");
    Set("WGTUNE_SOCKET", std::nullopt);
  }
  EXPECT_TRUE(Must(endpoint::Locate("")).is_users) << "a dead socket file is no daemon";
}

TEST_F(EndpointTest, RefusesAFolderThatOthersCanEnter) {
  std::filesystem::create_directory(home_ / "wgtune");
  std::filesystem::permissions(home_ / "wgtune", std::filesystem::perms::all);
  EXPECT_TRUE(absl::IsPermissionDenied(endpoint::UserSocket().status()));
}

TEST_F(EndpointTest, KeepsTheDatabaseInTheStateFolder) {
  EXPECT_EQ(Must(endpoint::UserDatabase()), home_ / "state/wgtune/wgtune.db");
  Set("XDG_STATE_HOME", std::nullopt);
  EXPECT_EQ(Must(endpoint::UserDatabase()), home_ / ".local/state/wgtune/wgtune.db");
}

TEST_F(EndpointTest, ReachesASocketHoweverItsPathIsSpelt) {
  const std::filesystem::path socket = home_ / std::string(150, 'd') / "né #1 100%?.sock";
  std::filesystem::create_directory(socket.parent_path());
  EXPECT_TRUE(absl::IsUnavailable(endpoint::Dial(socket).status()));
  const UniqueFd listening = Must(endpoint::Listen(socket));
  EXPECT_TRUE(std::filesystem::is_socket(socket));
  EXPECT_TRUE(endpoint::Dial(socket).ok());
}

}  // namespace
}  // namespace wgtune::e2e
