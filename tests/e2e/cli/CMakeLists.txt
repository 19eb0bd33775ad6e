wgtune_test(cli_e2e_test LINK wgtune_harness wgtune_job_file SOURCES
  auto_start_test.cc
  bad_input_test.cc
  cli_fixture.cc
  explain_test.cc
  jobs_test.cc
  kernels_test.cc
  pins_test.cc
  reports_test.cc
  tune_test.cc
)
add_dependencies(cli_e2e_test wgtune wgtuned)
set_property(SOURCE pins_test.cc PROPERTY COMPILE_DEFINITIONS
  WGTUNE_CC="${CMAKE_C_COMPILER}" WGTUNE_CXX="${CMAKE_CXX_COMPILER}")
