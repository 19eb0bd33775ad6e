wgtune_test(spirv_test LINK wgtune_spirv SOURCES
  access_test.cc
  geometry_test.cc
  kernels.cc
  layout_test.cc
  opencl_test.cc
  resize_test.cc
  shared_overrun_test.cc
  size_dependence_test.cc
  specialize_test.cc
  validate_test.cc
)
