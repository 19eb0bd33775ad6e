wgtune_test(device_test LINK wgtune_device wgtune_harness SOURCES
  driver_figures_test.cc
  gpu_lock_test.cc
  scalar_map_test.cc
  timeline_test.cc
  timestamps_test.cc
)
set_property(SOURCE driver_figures_test.cc PROPERTY COMPILE_DEFINITIONS WGTUNE_RADV="${radv}")
