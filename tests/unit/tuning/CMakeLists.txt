wgtune_test(tuning_test SOURCES fake_bench.cc statistics_test.cc trace_recorder_test.cc tune_test.cc
  LINK wgtune_service wgtune_tuning)
