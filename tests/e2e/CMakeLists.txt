add_subdirectory(harness)
add_subdirectory(cli)
add_subdirectory(deploy)
add_subdirectory(job_file)
add_subdirectory(layer)
add_subdirectory(library)

wgtune_test(e2e_test
  SOURCES
    checking_test.cc
    endpoint_test.cc
    shipped_kernels_test.cc
    suite_test.cc
    kernels_test.cc
    service/access_test.cc
    service/configuration_test.cc
    service/correctness_test.cc
    service/dispatch_test.cc
    service/faults_test.cc
    service/full_disk_test.cc
    service/jobs_test.cc
    service/lifecycle_test.cc
    service/limits_test.cc
    service/look_up_test.cc
    service/pins_test.cc
    service/scheduling_test.cc
    service/service_test.cc
  LINK
    wgtune_harness
    wgtune_storage
)

add_library(wgtune_faulty_driver MODULE service/faulty_driver.cc)
target_link_libraries(wgtune_faulty_driver PRIVATE Vulkan::Headers)
add_dependencies(e2e_test wgtune_faulty_driver)
set_property(SOURCE service/faults_test.cc PROPERTY COMPILE_DEFINITIONS
  WGTUNE_FAULTY_DRIVER="$<TARGET_FILE:wgtune_faulty_driver>")
