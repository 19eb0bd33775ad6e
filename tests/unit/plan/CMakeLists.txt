wgtune_test(plan_test LINK wgtune_plan wgtune_spirv SOURCES
  ../spirv/kernels.cc
  buffers_test.cc
  coverage_test.cc
  images_test.cc
  limits_test.cc
  number_test.cc
  opencl_test.cc
  plans.cc
  space_test.cc
  values_test.cc
)
