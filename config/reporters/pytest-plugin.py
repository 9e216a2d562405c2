"""Writes the report that report.cjs writes for the JavaScript runners. It prints nothing."""
import atexit
import json
import os
import sys
import time

import pytest

FOLDER = os.path.dirname(__file__)
LONGEST_MESSAGE = 4000


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config, args):
    """Starts the report before any of the project's code can exit. A nested run and an xdist worker write none."""
    if FOLDER not in os.environ.get("PYTHONPATH", "") or "PYTEST_XDIST_WORKER" in os.environ:
        return
    with open(os.path.join(FOLDER, "added.json")) as file:
        added = json.load(file)
    restore_environment(added)
    # The option is for runs that this plugin does not reach, so here the user's own output comes back.
    if added["PYTEST_ADDOPTS"] in args:
        args.remove(added["PYTEST_ADDOPTS"])
    sys.path[:] = [path for path in sys.path if path != FOLDER]
    listed = getattr(early_config.pluginmanager, "_plugin_distinfo", [])
    listed[:] = [entry for entry in listed if entry[0] is not sys.modules.get(__name__)]
    early_config.pluginmanager.register(Report(early_config))


def restore_environment(added):
    for name, text in added.items():
        value = os.environ.get(name, "")
        separator = ":" if name == "PYTHONPATH" else " "
        if value == text:
            del os.environ[name]
        elif text in value:
            os.environ[name] = value.replace(text + separator, "", 1).replace(separator + text, "", 1)


def describe(report):
    """Returns the lines that pytest marks as the error, and where it was raised."""
    text = report.longreprtext
    errors = [line[1:] for line in text.splitlines() if line.startswith("E ")]
    crash = getattr(report.longrepr, "reprcrash", None)
    place = ["%s:%s" % (crash.path, crash.lineno)] if crash else []
    return "\n".join(errors + place)[:LONGEST_MESSAGE] if errors else text[-LONGEST_MESSAGE:]


class Report:
    def __init__(self, config):
        self.config = config
        self.path = os.path.join(FOLDER, "reports", "%d-%d.json" % (time.monotonic() * 1e9, os.getpid()))
        self.facts = {"runner": "pytest", "cwd": os.getcwd(), "broken": [], "unnamedSkips": 0}
        self.tests = {}
        self.runs_tests = False
        self.asked_to_exit = False
        self.save(False)
        atexit.register(self.discard_if_idle)

    def save(self, finished):
        try:
            with open(self.path, "a") as file:
                file.write(json.dumps(dict(self.facts, finished=finished, tests=list(self.tests.values()))) + "\n")
        except OSError:
            pass  # Without the report ctxd reads the output, and the user's tests must run either way.

    def discard_if_idle(self):
        if not self.runs_tests and os.path.exists(self.path):
            os.remove(self.path)

    def locate(self, report):
        return os.path.join(str(getattr(self.config, "rootpath", None) or self.config.rootdir), report.nodeid.split("::")[0])

    def pytest_sessionstart(self):
        self.runs_tests = not self.config.option.collectonly

    def pytest_deselected(self, items):
        self.facts["unnamedSkips"] += len(items)

    def pytest_collectreport(self, report):
        if report.failed:
            self.facts["broken"].append({"file": self.locate(report), "message": describe(report)})
        elif report.skipped:
            self.facts["unnamedSkips"] += 1

    def pytest_runtest_logreport(self, report):
        """A test reports its setup, its call, each subtest and its teardown. A failure in any of them stands."""
        is_verdict = report.failed or report.skipped or (report.passed and report.when == "call")
        if not is_verdict or self.tests.get(report.nodeid, {}).get("outcome") == "failed":
            return
        test = {"path": [self.config.cwd_relative_nodeid(report.nodeid)], "file": self.locate(report), "outcome": report.outcome}
        self.tests[report.nodeid] = dict(test, message=describe(report)) if report.failed else test

    def pytest_keyboard_interrupt(self, excinfo):
        self.asked_to_exit = excinfo.errisinstance(pytest.exit.Exception)

    def pytest_sessionfinish(self):
        self.save(not self.asked_to_exit)
