"""The methods that a study compares: built in, or the user's own function."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict, Field, field_serializer, model_validator
from scipy.interpolate import BSpline, PPoly

from measures.curves.curve import Curve
from measures.curves.shape import Domain
from measures.errors import FitError, MeasuresError
from measures.fitting import Term, fit_additive
from measures.studies.scoring import Failure, Fit
from measures.studies.specification import Name, Specification
from measures.studies.truths import Target


class TermMethod(Specification):
    """A built-in method by name. Every other key is one of its options."""

    model_config = ConfigDict(extra="allow")
    method: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _accept_a_name_or_function(cls, given: Any) -> Any:
        if isinstance(given, str):
            return {"method": given}
        return {"callable": given} if callable(given) else given

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})

    def term(self, domain: Domain | None = None) -> Term:
        for taken in {"domain", "self"} & set(self.options):
            raise FitError(f"The study sets this for every fit; leave out {taken}.")
        return Term(str(self.method), domain, **self.options)


class Method(TermMethod):
    """How all terms are fitted. ``terms`` gives some of them a method of their own."""

    terms: dict[Name, TermMethod] = Field({})
    callable: Callable[..., Any] | None = None

    @model_validator(mode="before")
    @classmethod
    def _refuse_unloaded_code(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(given.get("callable"), str):
            raise ValueError(
                "This method names Python code, which runs only if you ask for it: on the command "
                "line with --allow-code, or in Python with read_study(path, allow_code=True)."
            )
        return given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.callable is None:
            return self
        if self.method or self.terms:
            raise ValueError("A callable fits all terms itself; leave out method and terms.")
        try:
            offered = self._wanted(domain=None, family=None, rng=None)
            inspect.signature(self.callable).bind("x", "y", **offered | self.options)
        except TypeError as error:
            raise ValueError(
                f"The callable must take x and y, then this method's options: {error}."
            ) from None
        return self

    @field_serializer("callable")
    def _name_the_function(self, function: Any) -> str | None:
        if function is None:
            return None
        function = _unwrapped(function)
        return f"{function.__module__}:{function.__qualname__}"

    def code(self) -> str:
        """The callable's source and bound values, by which a changed method is recognised."""
        if self.callable is None:
            return ""
        function = _unwrapped(self.callable)
        bound = [cell.cell_contents for cell in getattr(function, "__closure__", None) or ()]
        if isinstance(self.callable, partial):
            bound += [*self.callable.args, *self.callable.keywords.values()]
        plain = [value for value in bound if isinstance(value, int | float | str)]
        try:
            return f"{inspect.getsource(function)}{plain}"
        except (OSError, TypeError):
            return f"{getattr(getattr(function, '__code__', None), 'co_code', b'')!r}{plain}"

    def for_term(self, name: str) -> TermMethod:
        return self.terms.get(name, self)

    def fit(
        self, x: NDArray, y: NDArray, terms: Sequence[Target], family: str, seed: Sequence[int]
    ) -> Fit:
        """One curve for each term, on the truth's whole domain; or the reason why there is none."""
        try:
            if self.callable is None:
                return self._fit_built_in(x, y, terms, family)
            return self._fit_own(x, y, [term.curve.domain for term in terms], family, seed)
        except MeasuresError as error:
            return Failure(str(error))
        except (
            Exception
        ) as error:  # One repetition's failure is a result, and must not end the run.
            return Failure(f"{type(error).__name__}: {error}"[:500])

    def _fit_built_in(self, x: NDArray, y: NDArray, terms: Sequence[Target], family: str) -> Fit:
        chosen = [self.for_term(term.name).term(term.curve.domain) for term in terms]
        model = fit_additive(list(x.T), y, chosen, family)
        if len(terms) == 1:
            return [model.adjusted()]
        return [model.curves[0].shift(model.intercept), *model.curves[1:]]

    def _fit_own(
        self, x: NDArray, y: NDArray, domains: list[Domain], family: str, seed: Sequence[int]
    ) -> Fit:
        assert self.callable is not None
        single = len(domains) == 1
        offered = self._wanted(
            domain=domains[0] if single else domains, family=family, rng=np.random.default_rng(seed)
        )
        with _global_seed(seed):
            x = x[:, 0] if single else x
            result = self.callable(x.copy(), y.copy(), **offered | self.options)
        results = result if isinstance(result, list | tuple) else [result]
        if len(results) != len(domains):
            raise FitError(
                f"The callable must give one curve for each term; it gave {len(results)}."
            )
        return list(map(_as_curve, results, domains))

    def _wanted(self, **offered: Any) -> dict[str, Any]:
        assert self.callable is not None
        parameters = inspect.signature(self.callable).parameters
        return {name: value for name, value in offered.items() if name in parameters}


def name_of(method: Any) -> str:
    """What a method is called when it is only listed."""
    return str(_unwrapped(method).__name__ if callable(method) else method)


def _unwrapped(function: Any) -> Any:
    function = function.func if isinstance(function, partial) else function
    return function if hasattr(function, "__qualname__") else type(function)


@contextmanager
def _global_seed(seed: Sequence[int]) -> Iterator[None]:
    """Seeds NumPy's global generator, which scikit-learn and older code draw from."""
    state = np.random.get_state()  # noqa: NPY002
    np.random.seed(np.random.SeedSequence(seed).generate_state(4))  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(state)  # noqa: NPY002


def _as_curve(result: Any, domain: Domain) -> Curve:
    if isinstance(result, BSpline | PPoly):
        return Curve.from_scipy(result, domain)
    if not callable(result):
        raise FitError(
            f"The callable gave a {type(result).__name__}; return a Curve, a SciPy spline or a "
            "function of x."
        )
    if not isinstance(result, Curve):
        return Curve.from_function(result, domain)
    if result.domain[0] > domain[0] or result.domain[1] < domain[1]:
        raise FitError(
            f"The curve does not cover the truth's domain, {domain[0]:g} to {domain[1]:g}. "
            "Give the callable a parameter named domain, and fit on that."
        )
    return result.restrict(domain)
