add_subdirectory(harness)

wgtune_test(e2e_test
  SOURCES
    endpoint_test.cc
  LINK
    wgtune_harness
)
