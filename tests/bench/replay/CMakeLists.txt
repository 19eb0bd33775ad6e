wgtune_library(wgtune_replay SOURCES measured_space.cc replay.cc LINK wgtune_search)
wgtune_program(wgtune-replay SOURCES main.cc LINK wgtune_replay CLI11::CLI11)
