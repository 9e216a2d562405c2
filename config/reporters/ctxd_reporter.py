# pytest finds this plugin through PYTHONPATH. Its code is compiled under a name that is no file, so coverage.py leaves it out.
exec(compile(__loader__.get_data(__file__.rpartition("ctxd_reporter")[0] + "pytest-plugin.py"), "<ctxd>", "exec"))  # pragma: no cover
