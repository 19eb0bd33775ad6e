wgtune_test(search_test
  SOURCES
    model_search_test.cc
    replay_test.cc
  LINK wgtune_search wgtune_replay)
