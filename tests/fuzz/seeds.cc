#include "tests/fuzz/seeds.h"

#include <fstream>

#include "client/cli/job/files.h"
#include "client/cli/job/load_job.h"
#include "kernel/digest/sha256.h"
#include "server/service/export_reader.h"
#include "tests/fuzz/mutate.h"

namespace wgtune::fuzz {
namespace {

void Save(const std::filesystem::path& path, std::string_view bytes) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
}

// An export of one pin. Its upload is short, since an import only hashes and stores it.
std::string ExportOf(const v1::JobSpec& spec) {
  std::vector<v1::ExportRecord> records(5);
  records[0].mutable_header()->set_format_version(service::kExportFormat);
  records[1].mutable_upload()->set_data("two ");
  records[2].mutable_upload()->set_data("parts");
  records[2].mutable_upload()->set_sha256(Sha256("two parts"));
  records[2].mutable_upload()->set_last(true);
  *records[3].mutable_pin()->mutable_spec() = spec;
  for (const uint32_t size : {8, 1, 1}) records[3].mutable_pin()->mutable_pin()->add_local(size);
  records[4].set_end(1);
  return JoinRecords(records);
}

void WriteSeedsOfJob(const std::filesystem::path& path, const std::filesystem::path& seeds) {
  const cli::JobFile job = cli::ReadJobFile(path).value();
  cli::LoadedJob loaded = cli::LoadJob(job, cli::SizesOf(job).value().front()).value();
  // Jobs find their kernel by this name.
  const std::string name = job.source.path.filename();
  loaded.spec.set_name(name);
  loaded.spec.clear_module_sha256();
  Save(seeds / (job.source.path.extension() == ".cl" ? "clspv" : "spirv") / name, loaded.module);
  Save(seeds / "job_file" / name, cli::ReadFile(path, UINT32_MAX).value());
  Save(seeds / "job_spec" / name, loaded.spec.SerializeAsString());
  Save(seeds / "import" / name, ExportOf(loaded.spec));
}

}  // namespace

void WriteSeeds(const std::filesystem::path& sources, const std::filesystem::path& seeds) {
  for (const char* folder : {"examples", "tests/bench/kernels", "tests/fuzz/kernels"}) {
    for (const auto& file : std::filesystem::directory_iterator(sources / folder)) {
      if (file.path().extension() == ".toml") WriteSeedsOfJob(file.path(), seeds);
    }
  }
  Save(seeds / "expression/groups", "ceil_div(n, local_x * tile) + round_up(n, 0x40) % 7");
  Save(seeds / "expression/where", "local_x * local_y >= 32 && !(tile & 1) || n >> 2 != 1");
  Save(seeds / "expression/choice", "n < 9 ? pow(2, log2(n)) : min(abs(-n), next_pow2(tile))");
  Save(seeds / "npy/matrix", cli::NpyHeader(v1::F32, {2, 3}, 24) + std::string(24, 'x'));
  Save(seeds / "npy/bytes", cli::NpyHeader(v1::SCALAR_UNSPECIFIED, {}, 5) + "bytes");
}

}  // namespace wgtune::fuzz
