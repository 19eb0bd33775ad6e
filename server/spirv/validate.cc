#include "server/spirv/validate.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <spirv-tools/libspirv.hpp>

#include "kernel/status/errors.h"

namespace wgtune::spirv {
namespace {

// The module without the notes that mean nothing to a driver, but that the validator refuses when
// they are newer than it: the source language and the revision of a non-semantic instruction set.
std::vector<uint32_t> WithNotesBlanked(const Module& module) {
  std::vector<uint32_t> words(module.words().begin(), module.words().end());
  for (const Instruction& note : module.globals()) {
    if (note.operands.empty()) continue;
    const size_t at = note.operands.data() - module.words().data();
    if (note.op == spv::OpSource) words[at] = spv::SourceLanguageUnknown;
    const std::string_view prefix = "NonSemantic.";
    if (note.op == spv::OpExtInstImport && note.Text(0).starts_with(prefix) &&
        note.Text(0).size() > prefix.size()) {
      reinterpret_cast<char*>(&words[at])[prefix.size()] = '_';
    }
  }
  return words;
}

// SPIRV-Tools has no list of its extensions, but warns of one that it does not know.
bool ValidatorKnows(const Instruction& extension) {
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_0);
  bool warned = false;
  tools.SetMessageConsumer(
      [&](spv_message_level_t level, auto&&...) { warned = warned || level == SPV_MSG_WARNING; });
  std::vector<uint32_t> words;
  tools.Assemble("OpCapability Shader OpCapability Linkage", &words);
  words.insert(words.end(), extension.words.begin(), extension.words.end());
  words.insert(words.end(), {3U << spv::WordCountShift | spv::OpMemoryModel,
                             spv::AddressingModelLogical, spv::MemoryModelGLSL450});
  tools.Validate(words);
  return !warned;
}

bool IsNewerThanValidator(const Module& module) {
  const uint32_t version = module.words()[1];
  if (version > spv::Version && (version & 0xFFFFF0FF) == 0x10000) return true;
  return std::ranges::any_of(module.globals(), [](const Instruction& global) {
    return global.op == spv::OpExtension && !ValidatorKnows(global);
  });
}

// The validator's message, which quotes the module's own text, as one printable line.
std::string OneLine(std::string message) {
  constexpr size_t kMaxLength = 400;
  message.resize(std::min(message.size(), kMaxLength));
  std::ranges::replace_if(message, [](char c) { return !absl::ascii_isprint(c); }, ' ');
  absl::RemoveExtraAsciiWhitespace(&message);
  return message;
}

}  // namespace

absl::Status Validate(const Module& module) {
  spvtools::ValidatorOptions options;
  options.SetScalarBlockLayout(true);
  options.SetWorkgroupScalarBlockLayout(true);
  options.SetUniformBufferStandardLayout(true);
  options.SetAllowLocalSizeId(true);

  const std::vector<uint32_t> words = WithNotesBlanked(module);
  const spvtools::Context context(SPV_ENV_VULKAN_1_3);
  spv_const_binary_t binary = {words.data(), words.size()};
  spv_diagnostic found = nullptr;
  const spv_result_t result = spvValidateWithOptions(context.CContext(), options, &binary, &found);
  const std::unique_ptr<spv_diagnostic_t, void (*)(spv_diagnostic)> diagnostic(
      found, spvDiagnosticDestroy);
  if (result == SPV_SUCCESS || IsNewerThanValidator(module)) return absl::OkStatus();
  return Damaged(diagnostic ? OneLine(diagnostic->error) : "the validator refuses it");
}

}  // namespace wgtune::spirv
