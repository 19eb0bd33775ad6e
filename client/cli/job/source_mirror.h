#pragma once

#include <memory>

#include "client/cli/job/compile.h"

namespace wgtune::cli {

// glslc and spirv-as reject the byte order mark that Windows editors write. Where a source or a
// file that it includes has one, this holds clean copies of them all in a temporary folder.
class SourceMirror {
 public:
  static absl::StatusOr<SourceMirror> Make(const Source& source);

  // What to compile: the copies, or the originals if none has a mark.
  const Source& source() const { return source_; }
  std::string WithOriginalPaths(const std::string& compiler_output) const;

 private:
  struct RemoveFolder {
    void operator()(std::string* folder) const;
  };

  Source source_;
  std::unique_ptr<std::string, RemoveFolder> folder_;
};

}  // namespace wgtune::cli
