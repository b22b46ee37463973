# The report's own shared object, and the part of the core that loads and calls it.
has_report = false
report_sources = []
report_deps = []
observer_sources = files('../observer.c')
