import os
import shutil

import pytest
from hypothesis import settings

from forks import imported_fork
from model_cache import cached_model
from nvptxgen.loader.load import SpecFolder, load, packaged_spec
from support import Spec, llvm_bin
from tool_cache import CALLERS, precompiling_cxx, remembering_command, remembering_run

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def model():
    return load()


@pytest.fixture(scope="session")
def clang():
    return llvm_bin(22) / "clang"


@pytest.fixture
def spec(tmp_path):
    """A copy of the spec that a test may edit."""
    return Spec(shutil.copytree(packaged_spec(), tmp_path / "spec"))


@pytest.fixture(params=["standalone", "monorepo"])
def fork(request):
    return imported_fork(request.param)


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    """No test can write into the checkout, or pick up a config file from it."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _shared_cache(tmp_path_factory, monkeypatch):
    """The workers share what is slow to make, and keep it out of the user's cache."""
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    monkeypatch.setenv("XDG_CACHE_HOME", str(shared / "cache"))
    monkeypatch.setenv("CXX", os.environ.get("CXX") or str(precompiling_cxx(shared / "cxx")))
    for module in CALLERS:
        monkeypatch.setattr(f"{module}.run", remembering_run(shared / "answers"))
    monkeypatch.setattr("support.SCRIPTS", remembering_command(shared / "answers").parent)
    if os.environ.get("PYTHONDONTWRITEBYTECODE"):  # Else each command would compile the package.
        monkeypatch.delenv("PYTHONDONTWRITEBYTECODE")
        monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(shared / "bytecode"))


@pytest.fixture(autouse=True)
def _kept_models(monkeypatch):
    monkeypatch.setattr(SpecFolder, "model", cached_model)


@pytest.fixture(autouse=True)
def _no_compiler_in_quick_tests(request, monkeypatch):
    if request.node.get_closest_marker("quick"):
        monkeypatch.setenv("PATH", "")
