"""The tools for users' data. They build on the library, and the thesis's experiments use none of them.

core/           what the three estimators share: one data set, one way to split it, one model and one test
selection/      FuseSelector
local/          LocalSelector
construction/   FuseConstructor
report/         their tables, plots and pages
commands/       `thesis select`, `thesis construct` and `thesis apply`
migrations      opens what earlier releases stored
"""
