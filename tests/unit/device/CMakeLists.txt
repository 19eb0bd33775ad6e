wgtune_test(device_test SOURCES gpu_lock_test.cc scalar_map_test.cc timestamps_test.cc
  LINK wgtune_device)
