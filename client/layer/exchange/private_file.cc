#include "client/layer/exchange/private_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "kernel/endpoint/unique_fd.h"

namespace wgtune::layer {

bool WritePrivateFile(const std::string& path, std::string_view bytes) {
  std::string draft = path + ".XXXXXX";
  const UniqueFd file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file.valid()) return false;
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(file.get(), bytes.data(), bytes.size()));
    if (written < 0) break;
    bytes.remove_prefix(written);
  }
  if (bytes.empty() && std::rename(draft.c_str(), path.c_str()) == 0) return true;
  const int cause = errno;
  unlink(draft.c_str());
  errno = cause;
  return false;
}

std::string ReadPrivateFile(const std::string& path) {
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string bytes;
  char part[1 << 14];
  for (ssize_t got = 0; (got = TEMP_FAILURE_RETRY(read(file.get(), part, sizeof part))) != 0;) {
    if (got < 0) return "";
    bytes.append(part, got);
  }
  return bytes;
}

}  // namespace wgtune::layer
