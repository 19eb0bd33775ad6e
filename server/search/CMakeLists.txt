wgtune_library(wgtune_search SOURCES
  acquisition.cc
  covariance.cc
  features.cc
  history.cc
  model_search.cc
  posterior.cc
  reserve.cc
  sampler.cc)
target_link_libraries(wgtune_search PRIVATE Eigen3::Eigen)
# Unoptimised, Eigen is a hundred times slower: too slow even for tests.
target_compile_options(wgtune_search PRIVATE -O2)
