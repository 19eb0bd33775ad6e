#include "client/cli/commands/commands.h"
#include "client/cli/commands/session.h"
#include "client/cli/daemon/transfer.h"
#include "client/cli/job/files.h"
#include "client/cli/terminal/job_template.h"
#include "client/cli/terminal/kernel_report.h"

namespace wgtune::cli {
namespace {

absl::StatusOr<v1::Kernel> ReflectFile(Session& session, const Arguments& arguments, JobFile file) {
  session.daemon().Prepare();
  file.fill_files.clear();
  file.expect_files.clear();
  // A module to keep must be the one of a definite size; one to look at may be any.
  ASSIGN_OR_RETURN(const std::vector<Sizes> sizes, SizesOf(file));
  const bool save = !arguments.save_module.empty();
  ASSIGN_OR_RETURN(const LoadedJob loaded, save ? LoadOnlyJob(file) : LoadJob(file, sizes[0]));
  if (save) RETURN_IF_ERROR(WriteFile(arguments.save_module, loaded.module));
  absl::StatusOr<v1::Kernel> kernel = InspectJob(session.daemon(), loaded);
  if (!kernel.ok()) return Locate(file, kernel.status());
  return kernel;
}

}  // namespace

absl::Status InspectKernel(Session& session, const Arguments& arguments) {
  ASSIGN_OR_RETURN(const JobFile file, ReadJob(arguments.subject, arguments.job));
  ASSIGN_OR_RETURN(const v1::Kernel kernel, ReflectFile(session, arguments, file));
  session.Print(kernel, KernelReport(file.source.path, kernel));
  return absl::OkStatus();
}

absl::Status InitJobFile(Session& session, const Arguments& arguments) {
  ASSIGN_OR_RETURN(const JobFile file, ReadJob(arguments.subject, arguments.job));
  if (file.source.path != file.path) {
    return BadInput("{} is a job file already; name a kernel", arguments.subject);
  }
  ASSIGN_OR_RETURN(const v1::Kernel kernel, ReflectFile(session, arguments, file));
  session.Print(kernel, JobTemplate(file, kernel));
  return absl::OkStatus();
}

}  // namespace wgtune::cli
