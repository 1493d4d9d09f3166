import os

import pytest
from hypothesis import settings

import weaklab as wl
from weaklab.core.settings import DEFAULT_ENCODER
from weaklab.corpus.pipelines import load_pipeline
from weaklab.features.encoder_files import encoder_files

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

LABELS = [
    "/person/politician",
    "/person/artist",
    "/location/city",
    "/location/water",
    "/organization",
]


@pytest.fixture(scope="session")
def encoder():
    """The default encoder's name."""
    try:
        encoder_files(DEFAULT_ENCODER)
    except wl.WeaklabError as error:
        pytest.skip(str(error))
    return DEFAULT_ENCODER


@pytest.fixture(scope="session")
def parser():
    """A trained spaCy pipeline's name."""
    try:
        load_pipeline("en_core_web_sm")
    except wl.WeaklabError as error:
        pytest.skip(str(error))
    return "en_core_web_sm"


@pytest.fixture
def make_project(tmp_path):
    """Makes projects without an encoder. `functions` goes into labeling_functions/main.py."""

    def make(documents=None, functions="", labels=LABELS, **options):
        folder = tmp_path / f"project{len(list(tmp_path.glob('project*')))}"
        project = wl.Project.create(folder, labels, **{"encoder": "none", **options})
        source = folder / "labeling_functions" / "main.py"
        source.write_text(f"import weaklab as wl\n{functions}", encoding="utf-8")
        if documents is not None:
            project.ingest(documents)
        return project

    return make


def pytest_sessionfinish(session):
    """CI has everything that the tests need, so there a skip is a failure."""
    if hasattr(session.config, "workerinput"):  # the process that gathers the results decides
        return
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and os.environ.get("WEAKLAB_NO_SKIPS"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
