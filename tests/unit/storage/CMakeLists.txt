wgtune_test(storage_test SOURCES store_test.cc LINK wgtune_harness wgtune_storage)
