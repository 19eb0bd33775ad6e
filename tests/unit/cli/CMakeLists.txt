wgtune_test(cli_test LINK wgtune_job_file wgtune_terminal wgtune_harness SOURCES
  job_file_test.cc
  load_job_test.cc
  npy_test.cc
  report_test.cc
  show_test.cc
)
