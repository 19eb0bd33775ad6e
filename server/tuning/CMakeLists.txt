wgtune_library(wgtune_tuning PCH protobuf
  SOURCES
    final_race.cc
    guided_search.cc
    heats.cc
    roster.cc
    slicer.cc
    standings.cc
    statistics.cc
    sweep.cc
    tune.cc
  LINK wgtune_plan wgtune_search wgtune_worker_messages)
