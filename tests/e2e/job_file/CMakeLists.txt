wgtune_test(job_file_e2e_test LINK wgtune_harness SOURCES
  job_file_fixture.cc
  opencl_test.cc
  resources_test.cc
  space_test.cc
)
add_dependencies(job_file_e2e_test wgtune wgtuned)
