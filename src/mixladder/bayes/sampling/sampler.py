"""Running NUTS: PyMC holds a target's density, and nutpie samples it."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import nutpie
import pymc as pm
import xarray as xr
from nutpie.compiled_pyfunc import from_pyfunc
from pytensor.compile import Mode

from mixladder.bayes.parameters import BayesianModel
from mixladder.bayes.posterior import Posterior
from mixladder.bayes.priors import log_prior
from mixladder.bayes.record import FEWEST_EFFECTIVE, Convergence, Summary
from mixladder.bayes.sampling.gaussian import GaussianTarget
from mixladder.bayes.sampling.general import GeneralTarget
from mixladder.bayes.sampling.limits import require_sampleable
from mixladder.bayes.sampling.operation import Density
from mixladder.bayes.sampling.target import Target
from mixladder.bayes.summary import judge, summarise
from mixladder.bayes.tree import DRAWS, to_tree
from mixladder.progress import progress_lines
from mixladder.study.spec import Sampling
from mixladder.threads import one_blas_thread

# A run that has not converged is repeated at these acceptance rates, and longer if its draws fit in memory.
_CAUTIOUS, _THINNING, _FEW_DIMENSIONS = (0.95, 0.99), 3, 2_000
_STATISTICS = ("diverging", "energy", "logp", "depth", "n_steps", "step_size")


@dataclass(frozen=True, eq=False)
class Run:
    posterior: Posterior
    statistics: dict[str, np.ndarray]  # each (chains, draws)
    summary: list[Summary]
    convergence: Convergence

    def tree(self) -> xr.DataTree:
        design, convergence = self.posterior.model.design, self.convergence
        attributes = {
            "formula": design.formula.text,
            "family": design.family.name,
            "inference_library": "nutpie",
        }
        attributes |= {"converged": str(convergence.converged).lower(), "verdict": convergence.verdict}
        tree = to_tree(self.posterior, self.statistics, attributes)
        logs = log_prior(self.posterior).reshape(convergence.chains, -1)
        tree["log_prior"] = xr.Dataset({"parameters": (DRAWS, logs)}, tree["sample_stats"].coords)
        return tree


def _for_nutpie(target: Target) -> Any:
    """The graph is one operation that is compiled already, so PyTensor has only to call it."""
    size = target.dimensions
    with pm.Model() as model:
        pm.Potential("posterior", Density(target.density).value(pm.Flat("position", shape=size)))
    outputs = [model.logp(), model.dlogp()]
    compiled = model.compile_fn(outputs, mode=Mode("py", "fast_run"), point_fn=False, trust_input=True)

    def for_chain() -> Callable[[np.ndarray], tuple[float, np.ndarray]]:
        own = compiled.copy()

        def density(position: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = own(position)
            return float(value), gradient

        return density

    return from_pyfunc(
        size,
        for_chain,
        make_expand_fn=lambda *_: lambda position: {"position": position},
        expanded_dtypes=[np.dtype(float)],
        expanded_shapes=[(size,)],
        expanded_names=["position"],
        make_initial_point_fn=lambda seed: np.random.default_rng(seed).uniform(-2, 2, size),
    )


def _trace(compiled: Any, progress: bool, **options: Any) -> xr.DataTree:
    """Left to wait by itself, nutpie would answer Ctrl-C with the draws so far, as if it had finished."""
    bar, show = (
        progress and (sys.stderr.isatty() or "ipykernel" in sys.modules),
        progress_lines("Sampling", "draws"),
    )

    def log(chains: list[Any]) -> None:
        show(sum(each.finished_draws for each in chains), sum(each.total_draws for each in chains))

    shown = {"progress_bar": bar, "progress_callback": log if progress and not bar else None}
    running = nutpie.sample(compiled, blocking=False, save_warmup=False, **shown, **options)
    try:
        return running.wait()
    except KeyboardInterrupt:
        running.cancel()
        raise


def build_target(model: BayesianModel, counted: np.ndarray | None = None) -> Target:
    kind = GaussianTarget if model.design.family.exact else GeneralTarget
    return kind(model, np.ones(len(model.design.y), bool) if counted is None else counted)


@one_blas_thread()
def run_sampler(
    model: BayesianModel,
    sampling: Sampling,
    generator: np.random.Generator,
    counted: np.ndarray | None = None,
    *,
    cores: int | None = None,
    progress: bool = True,
) -> Run:
    """Rows that `counted` marks false are held out. The draws do not depend on `cores`."""
    require_sampleable(model, sampling)
    target, chains = build_target(model, counted), sampling.chains
    target.whiten()
    compiled = _for_nutpie(target)

    def attempt(accept: float, step: int) -> Run:
        lengths = {"draws": sampling.draws * step, "tune": sampling.tune * step}
        seed = int(generator.integers(2**63))
        trace = _trace(
            compiled, progress, chains=chains, cores=cores, seed=seed, target_accept=accept, **lengths
        )
        statistics = {name: trace.sample_stats[name].to_numpy()[:, ::step] for name in _STATISTICS}
        # A divergence counts even if its draw is not kept.
        diverging = trace.sample_stats["diverging"].to_numpy().reshape(chains, -1, step).any(axis=2)
        positions = np.ascontiguousarray(trace.posterior["position"].to_numpy()[:, ::step])
        posterior = replace(
            target.posterior(positions.reshape(-1, target.dimensions), generator), chains=chains
        )
        summary = summarise(posterior)
        convergence = judge(summary, diverging, lengths["tune"], accept)
        return Run(posterior, statistics | {"diverging": diverging}, summary, convergence)

    run, enough = attempt(sampling.target_accept, 1), chains * sampling.draws >= 2 * FEWEST_EFFECTIVE
    for accept in _CAUTIOUS:
        if run.convergence.converged or not (enough or run.convergence.divergences):
            break
        if progress:
            print(f"{run.convergence.verdict} Sampling again, more carefully.", file=sys.stderr, flush=True)
        del run  # its draws may be large
        run = attempt(
            max(accept, sampling.target_accept), _THINNING if target.dimensions <= _FEW_DIMENSIONS else 1
        )
    return run
