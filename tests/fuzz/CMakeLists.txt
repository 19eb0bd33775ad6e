wgtune_library(wgtune_fuzz_targets PCH protobuf
  LINK wgtune_job_file wgtune_plan wgtune_service wgtune_spirv
  SOURCES
    mutate_message.cc
    mutate_module.cc
    mutate_text.cc
    seeds.cc
    targets.cc
)
wgtune_test(fuzz_test SOURCES seeds_test.cc LINK wgtune_fuzz_targets wgtune_harness)

# Every build compiles the fuzzer's entry points; only one with libFuzzer can link them.
if(WGTUNE_SANITIZE)
  add_executable(wgtune_fuzzer)
  target_link_options(wgtune_fuzzer PRIVATE -fsanitize=fuzzer)
  set_target_properties(wgtune_fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
  add_custom_target(fuzz_seeds COMMAND wgtune_fuzzer --write-seeds)
else()
  add_library(wgtune_fuzzer OBJECT)
endif()
wgtune_configure(wgtune_fuzzer PCH protobuf SOURCES wgtune_fuzzer.cc LINK wgtune_fuzz_targets)
set_property(SOURCE wgtune_fuzzer.cc PROPERTY COMPILE_DEFINITIONS
  WGTUNE_SOURCES="${PROJECT_SOURCE_DIR}"
  WGTUNE_SEEDS="${PROJECT_BINARY_DIR}/fuzz/seeds")
