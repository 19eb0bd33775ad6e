wgtune_test(explain_test LINK wgtune_explain wgtune_terminal SOURCES
  conclusions_test.cc
  figures_test.cc
)
