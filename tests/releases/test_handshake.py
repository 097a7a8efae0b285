"""What a worker answers a client of release 1.0.0. Unpickling the client's call runs it."""

import io
import pickle

from helpers import DATA
from hypergammon import HypergammonError, __version__


class ReleasedClient(pickle.Unpickler):
    """It can only load this package's classes from where its own release has them."""

    def find_class(self, module, name):
        if module.startswith("hypergammon"):
            assert (module, name) == ("hypergammon.errors", "HypergammonError")
        return super().find_class(module, name)


def answer_to(name):
    answer = pickle.loads((DATA / "format1" / name).read_bytes())
    return ReleasedClient(io.BytesIO(answer)).load()


def test_a_worker_tells_a_released_client_its_version():
    version, error = answer_to("ask_version.pickle")
    assert error is None and version.startswith(f"{__version__} (algorithm ")


def test_a_worker_refuses_the_task_of_another_version():
    version, _ = answer_to("ask_version.pickle")
    result, error = answer_to("other_version.pickle")
    assert result is None and isinstance(error, HypergammonError)
    assert str(error) == f"a worker now has hypergammon {version}, and this client has 0.9.0 (algorithm 0)."
