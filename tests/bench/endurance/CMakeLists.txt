wgtune_shader(doubling.inc doubling.comp -mfmt=c)
wgtune_program(wgtune-bench-endurance PCH gtest
  SOURCES kills.cc main.cc soak.cc workload.cc ${CMAKE_CURRENT_BINARY_DIR}/doubling.inc
  LINK wgtune_harness SQLiteCpp)
target_compile_options(wgtune-bench-endurance PRIVATE -O0)
target_include_directories(wgtune-bench-endurance PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(wgtune-bench-endurance wgtuned)

add_test(NAME Endurance.Kills COMMAND wgtune-bench-endurance kills 8 --lavapipe)
add_test(NAME Endurance.Soak COMMAND wgtune-bench-endurance soak 5 --lavapipe)
set_tests_properties(Endurance.Kills Endurance.Soak PROPERTIES TIMEOUT 300)
