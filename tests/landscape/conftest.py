import pytest

import basinwise as bw


@pytest.fixture
def at():
    """A result that holds one point, so that a test of explain does not depend on the search."""

    def result_at(objective, space, x, **settings):
        study = bw.Study(space, seed=0, **settings)
        study.add(x, objective(x))
        return study.result()

    return result_at
