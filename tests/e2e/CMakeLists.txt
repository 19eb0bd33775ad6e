add_subdirectory(harness)
add_subdirectory(cli)
add_subdirectory(job_file)
add_subdirectory(library)

wgtune_test(e2e_test
  SOURCES
    checking_test.cc
    endpoint_test.cc
    shipped_kernels_test.cc
    kernels_test.cc
  LINK
    wgtune_harness
)
