"""A Baum-Welch iteration and Viterbi against hmmlearn and dynamax, from the same model, checked to agree."""

import logging
import tracemalloc
from functools import partial

import numpy as np

from benchmarks.harness import Row, SkipCase, Suite, best_time, geometric_mean, named, peer_time
from models_app.compute.hmm.baum_welch import Climb
from models_app.compute.hmm.categorical import Categorical
from models_app.compute.hmm.fitting import Effort, fit_states
from models_app.compute.hmm.gaussian import Gaussian
from models_app.compute.hmm.model import Hmm, Observations
from models_app.compute.hmm.poisson import Poisson, with_factorials
from models_app.compute.trellis import viterbi
from models_app.compute.trellis.layout import Layout
from models_app.wording import counted

suite = Suite("hmms")

EMISSIONS = ("categorical", "poisson", "gaussian", "gaussian-full")
STEPS = {2: 300_000, 8: 100_000, 32: 50_000, 128: 30_000}
SYMBOLS, COLUMNS = 20, 2

# An emission, its states, its symbols or columns, and the length of each sequence.
IRREGULAR = (
    ("categorical", 3, 4, [200_000, *[3] * 2_000]),
    ("categorical", 13, 5_000, np.maximum(8_000 // np.arange(1, 2_001), 1)),
    ("categorical", 5, 50_000, [100_003]),
    ("poisson", 5, 1, np.maximum(15_000 // np.arange(1, 1_001), 1)),
    ("poisson", 50, 1, [20_000, *[2] * 1_000]),
    ("gaussian", 3, 1, [997]),
    ("gaussian", 13, 11, [7_001] * 7),
    ("gaussian-full", 5, 7, [60_000, *[5] * 1_000]),
    ("gaussian-full", 50, 3, [211] * 101),
)


def random_model(emission, states, width, random):
    transitions = 0.7 * np.eye(states) + 0.3 * random.dirichlet(np.ones(states), states)
    if emission == "categorical":
        emits = Categorical(random.dirichlet(np.ones(width), states))
    elif emission == "poisson":
        emits = Poisson(random.uniform(1, 30, states))
    else:
        full = emission == "gaussian-full"
        shape = np.eye(width) + 0.4 * full * (1 - np.eye(width))
        covariances = shape * random.uniform(0.5, 2, (states, 1, 1))
        emits = Gaussian(random.normal(0, 2, (states, width)), covariances, np.full(width, 1e-3), full)
    return Hmm(random.dirichlet(np.full(states, 5.0)), transitions, emits)


def problem(emission, states, width, lengths):
    """A model to start from, and data from another: as we take it, and as (steps, columns)."""
    random, offsets = np.random.default_rng(states), np.cumsum([0, *lengths])
    _, values = random_model(emission, states, width, random).simulate(1, offsets[-1], seed=1)
    data = with_factorials(values[0].astype(float)) if emission == "poisson" else values
    seen = Observations(data, offsets, np.ones(len(lengths)))
    return random_model(emission, states, width, random), seen, np.ascontiguousarray(values.T)


def with_hmmlearn(model, flat, lengths):
    """Functions that give the log-likelihood of one iteration, and the Viterbi path."""
    from hmmlearn import hmm

    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    emits = model.emission

    def fresh():
        settings = {"n_components": model.states, "n_iter": 1, "init_params": "", "implementation": "scaling"}
        if isinstance(emits, Categorical):
            peer = hmm.CategoricalHMM(**settings, n_features=emits.probabilities.shape[1])
            peer.emissionprob_ = emits.probabilities
        elif isinstance(emits, Poisson):
            peer = hmm.PoissonHMM(**settings)
            peer.lambdas_ = emits.rates[:, None]
        else:
            peer = hmm.GaussianHMM(**settings, covariance_type="full" if emits.full else "diag")
            peer.n_features, peer.means_ = flat.shape[1], emits.means
            peer.covars_ = emits.covariances if emits.full else emits.sds**2
        peer.startprob_, peer.transmat_ = model.start, model.transitions
        return peer

    return lambda: fresh().fit(flat, lengths).monitor_.history[0], lambda: fresh().predict(flat, lengths)


def with_dynamax(model, values):
    import jax

    jax.config.update("jax_enable_x64", True)
    from dynamax import hidden_markov_model as hmm

    emits, array = model.emission, jax.numpy.asarray
    if isinstance(emits, Categorical):
        peer = hmm.CategoricalHMM(model.states, 1, emits.probabilities.shape[1])
        given = {"emission_probs": emits.probabilities[:, None]}
    elif isinstance(emits, Poisson):
        peer, given, values = hmm.PoissonHMM(model.states, 1), {"emission_rates": emits.rates[:, None]}, values * 1.0
    elif emits.full:
        peer = hmm.GaussianHMM(model.states, values.shape[2])
        given = {"emission_means": emits.means, "emission_covariances": emits.covariances}
    else:
        peer = hmm.DiagonalGaussianHMM(model.states, values.shape[2])
        given = {"emission_means": emits.means, "emission_scale_diags": emits.sds}
    given |= {"initial_probs": model.start, "transition_matrix": model.transitions}
    parameters, properties = peer.initialize(**{name: array(value) for name, value in given.items()})
    state, batch = peer.initialize_m_step_state(parameters, properties), array(values)

    def iterate(parameters, batch):
        statistics, log_likelihoods = jax.vmap(partial(peer.e_step, parameters))(batch)
        return log_likelihoods.sum(), peer.m_step(parameters, properties, statistics, state)

    jobs = iterate, jax.vmap(peer.most_likely_states, (None, 0))
    iteration, decode = (jax.jit(job).lower(parameters, batch).compile() for job in jobs)
    return (
        lambda: float(jax.block_until_ready(iteration(parameters, batch))[0]),
        lambda: np.asarray(decode(parameters, batch)).ravel(),
    )


def against(job, ours, peers, goal, agree, trial):
    """The call that checks a peer's answer also warms it. One that takes seconds is not repeated.

    hmmlearn can take minutes over many sequences, so it sits out where a `trial` on a hundredth shows it far behind.
    """
    seconds, theirs = best_time(ours, 7), {}
    for name, peer in peers.items():
        if theirs and trial and 100 * best_time(trial, 1) > 2 * min(theirs.values()):
            continue
        first = peer_time(lambda peer=peer: agree(peer()), 1, warm=False)
        theirs[name] = first if first > 2 else min(first, peer_time(peer, 3 if first < 0.2 else 1, warm=False))
    fastest = min(theirs, key=theirs.get)
    return Row(job, seconds, fastest, theirs[fastest], theirs[fastest] / seconds, goal)


def race_on(emission, states, width, lengths):
    """dynamax takes only sequences of one length, and holds a number for every step and symbol."""
    model, seen, values = problem(emission, states, width, lengths)
    layout, is_even = Layout(seen.data, seen.offsets, states), min(lengths) == max(lengths)
    peers = {named("hmmlearn", "(scaling)"): with_hmmlearn(model, values, lengths)}
    if is_even and width * len(values) < 1e8:
        batch = values.reshape(len(lengths), lengths[0], -1)
        peers = {named("dynamax", "(jitted, float64)"): with_dynamax(model, batch)} | peers
    log_likelihood = Climb(model, layout).log_likelihood

    def iterate():
        return Climb(model, layout).improved()

    def decode():
        return viterbi(model.trellis(seen.data, seen.offsets)).states

    def same_likelihood(theirs):
        assert abs(theirs / log_likelihood - 1) < 1e-6, (theirs, log_likelihood)

    def same_path(theirs):
        assert np.mean(theirs == path) > 0.999

    path = decode()
    few = len(lengths) // 100
    trials = with_hmmlearn(model, values[: seen.offsets[few]], lengths[:few]) if few else (None, None)
    unit = {"categorical": "symbol", "poisson": None}.get(emission, "column")
    steps = (
        f"{len(lengths):,} × {lengths[0]:,}" if is_even else f"{len(lengths):,} of {min(lengths)} to {max(lengths):,}"
    )
    shape = f"{emission}{f' ({counted(width, unit)})' if unit else ''}, {states} states, {steps} steps"
    iterations, decoders = ({name: peer[job] for name, peer in peers.items()} for job in range(2))
    yield against(f"Baum-Welch iteration: {shape}", iterate, iterations, 4, same_likelihood, trials[0])
    yield against(f"Viterbi: {shape}", decode, decoders, 2, same_path, trials[1])


def shapes(emission, counts):
    width = SYMBOLS if emission == "categorical" else COLUMNS
    for states in counts:
        for sequences in (1, 10_000):
            yield from race_on(emission, states, width, [STEPS[states] // sequences] * sequences)


for each in EMISSIONS:
    suite.case(partial(shapes, each, (2, 8, 32)), each)
    suite.case(partial(shapes, each, (128,)), f"{each}-128")


@suite.case
def irregular():
    for shape in IRREGULAR:
        yield from race_on(*shape)


@suite.case
def overall():
    rows = [row for case, recorded in suite.recorded().items() if case != "overall" for row in recorded]
    for job, goal in (("Baum-Welch iteration", 10), ("Viterbi", 2)):
        raced = [row for row in rows if row.job.startswith(f"{job}:")]
        if not raced:
            raise SkipCase("needs the other cases first")
        yield Row(f"{job}, geometric mean of {len(raced)} shapes", ratio=geometric_mean(raced), goal=goal)


@suite.case
def growth():
    """A whole default fit, on a million steps and on ten million."""
    truth = Gaussian(np.array([[0.0], [2], [5]]), np.ones((3, 1, 1)), np.ones(1))
    model = Hmm(np.full(3, 1 / 3), 0.9 * np.eye(3) + 0.1 / 3, truth)
    costs = []
    for steps in (10**6, 10**7):
        seen = Observations(model.simulate(1, steps, 0)[1], np.array([0, steps]), np.ones(1))
        fit = partial(fit_states, Gaussian.blank(seen.data, False), seen, 3, Effort())
        seconds = best_time(fit, 1, warm=not costs)
        tracemalloc.start()
        fit()
        costs.append((seconds, tracemalloc.get_traced_memory()[1] / 1e6))
        tracemalloc.stop()
    (small_seconds, small_memory), (seconds, memory) = costs
    job = "HMM fit, 3 Gaussian states, ten million steps against one million"
    yield Row(f"{job}: time", seconds, ratio=seconds / small_seconds, goal=12, at_most=True)
    yield Row(f"{job}: memory", megabytes=memory, ratio=memory / small_memory, goal=12, at_most=True)


if __name__ == "__main__":
    suite.main()
