#include "storage/kernels.h"

namespace wgtune::storage {

void PutKernel(Connection& db, const v1::Kernel& kernel, const std::string& entry,
               const std::string& build) {
  db.Execute("INSERT OR REPLACE INTO kernels VALUES (?, ?, nullif(?, ''), ?, ?)",
             kernel.module_sha256(), entry, kernel.resizable().module_sha256(), build, kernel);
}

std::optional<v1::Kernel> FindKernel(Connection& db, const std::string& module_sha256,
                                     const std::string& entry, const std::string& build) {
  return db.One<v1::Kernel>(
      "SELECT kernel FROM kernels WHERE module = ? AND entry = ? AND build = ?", module_sha256,
      entry, build);
}

bool IsModule(Connection& db, const std::string& sha256) {
  return db.One<int>("SELECT 1 FROM kernels WHERE module = ?1 OR resizable = ?1", sha256)
      .has_value();
}

}  // namespace wgtune::storage
