#include "tests/e2e/harness/vulkan_environment.h"

#include <sstream>

namespace wgtune::e2e {

Environment ValidatedLavapipe() {
  return {{"VK_ICD_FILENAMES", WGTUNE_LAVAPIPE},
          {"VK_DRIVER_FILES", std::nullopt},
          {"VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation"},
          {"VK_LAYER_SETTINGS_PATH", SourcePath("tests/e2e/harness/vk_layer_settings.txt")},
          {"MESA_SHADER_CACHE_DISABLE", "true"}};
}

Environment SteadyLavapipe() {
  return {{"VK_ICD_FILENAMES", WGTUNE_TEST_DRIVER}, {"WGTUNE_TEST_STEADY", "1"}};
}

Environment FaultyLavapipe(const std::string& fault) {
  return {{"VK_ICD_FILENAMES", WGTUNE_TEST_DRIVER}, {"WGTUNE_TEST_FAULT", fault}};
}

Environment NullRadv() {
  Environment environment = ValidatedLavapipe();
  environment["VK_ICD_FILENAMES"] = WGTUNE_RADV;
  environment["RADV_FORCE_FAMILY"] = "navi21";
  return environment;
}

Environment NoVulkanDevice() { return {{"VK_ICD_FILENAMES", "/dev/null/none.json"}}; }

bool ValidationWasActive(const std::string& output) {
  return output.find("Enables: VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION") !=
         std::string::npos;
}

std::vector<std::string> ValidationMessages(const std::string& output) {
  std::vector<std::string> messages;
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    if (line.find("Validation Error") != std::string::npos ||
        line.find("Validation Warning") != std::string::npos) {
      messages.push_back(line);
    }
  }
  return messages;
}

}  // namespace wgtune::e2e
