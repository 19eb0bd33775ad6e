wgtune_test(launch_test LINK wgtune_launch rapidcheck SOURCES
  expression_test.cc
  geometry_test.cc
)
