#pragma once

#include <absl/status/statusor.h>
#include <toml++/toml.h>

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace wgtune::cli {

// A value in a TOML document, with the path of its key. Every error starts with that path.
// The document and the map of lines must outlive it.
class TomlValue {
 public:
  using Reader = std::function<absl::Status(const TomlValue&)>;

  // The root. `lines` receives the line of every key that is visited, by its path.
  TomlValue(const toml::table& root, std::map<std::string, uint32_t>& lines)
      : node_(&root), lines_(&lines) {}

  const toml::node& node() const { return *node_; }
  // The last part of the path.
  const std::string& key() const { return key_; }
  absl::Status Bad(const std::string& why) const;
  absl::Status Expected(const std::string& what) const;

  absl::StatusOr<std::string> Text() const;
  absl::StatusOr<bool> Boolean() const;
  absl::StatusOr<double> Number() const;
  // A string, or the text that gives a number or boolean back exactly.
  absl::StatusOr<std::string> Scalar() const;
  // One scalar, or those of an array and the arrays in it.
  absl::StatusOr<std::vector<std::string>> Scalars() const;

  // Reads each element of an array.
  absl::Status ForEachElement(const Reader& read) const;
  // Reads each entry of a table whose keys the user chooses.
  absl::Status ForEachEntry(const Reader& read) const;
  // Reads a table of known keys. Any other goes to `other`, or is an error if there is none.
  absl::Status ReadKeys(const std::vector<std::pair<std::string, Reader>>& known,
                        const Reader& other = nullptr) const;
  // This entry of `parent` under the key "parent.this", for names that hold a dot.
  TomlValue JoinedTo(const TomlValue& parent) const;

 private:
  const toml::node* node_;
  std::map<std::string, uint32_t>* lines_;
  std::string path_;
  std::string key_;
};

}  // namespace wgtune::cli
