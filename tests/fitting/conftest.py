import numpy as np
import pytest
from scipy.special import expit


@pytest.fixture(scope="session")
def sample():
    """Draws x on (1, 3) and an outcome of the family around a wave."""

    def draw(family="gaussian", n=300, seed=0, signal=lambda x: np.sin(3 * x)):
        rng = np.random.default_rng(seed)
        x = rng.uniform(1, 3, n)
        eta = signal(x)
        if family == "binomial":
            return x, (rng.random(n) < expit(eta)).astype(float)
        if family == "poisson":
            return x, rng.poisson(np.exp(eta)).astype(float)
        return x, eta + rng.normal(0, 0.3, n)

    return draw
