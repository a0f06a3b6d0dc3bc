"""A chain's report, put together from its parts."""

from collections.abc import Callable

from models_app.compute.chain.forecast import ahead
from models_app.compute.parallel import parallel_map
from models_app.compute.progress import report_progress
from models_app.kinds.chains.attribution import describe_attribution
from models_app.kinds.chains.checks import describe_horizons, describe_order
from models_app.kinds.chains.evidence import Evidence, evidence_for
from models_app.kinds.chains.forecasting import flow_chart, forecast_chart
from models_app.kinds.chains.groups import describe_groups, describe_periods
from models_app.kinds.chains.long_run import describe_long_run
from models_app.kinds.chains.model import Chain
from models_app.kinds.chains.origins import beginning, default_origin
from models_app.kinds.chains.parts import joined, public
from models_app.kinds.chains.scoring import describe_unusual
from models_app.kinds.chains.transitions import describe_transitions
from models_app.report import Report

_MOST_NARROW_STATES = 6
_MANY_STEPS = 100_000
_FORECAST_STEPS = 12


def describe(chain: Chain) -> Report:
    report_progress(0.6, "Analysing the chain")
    evidence = evidence_for(chain)
    if evidence is None or chain.data is None:
        described = public(describe_long_run(chain)), public(describe_transitions(chain, None))
        return joined(*described, _outlook(chain), Report(notes=list(chain.notes)))

    sections: tuple[Callable[[Evidence], Report], ...] = (
        lambda _: describe_long_run(chain),
        describe_horizons,
        describe_periods,
        describe_unusual,
        describe_order,
        describe_groups,
        describe_attribution,
        lambda _: describe_transitions(chain, evidence),
    )
    outlook = _outlook(chain)
    each = parallel_map if chain.data.steps > _MANY_STEPS else map
    parts = each(lambda section: section(evidence), sections)
    long_run, horizons, periods, unusual, order, groups, attribution, transitions = parts
    data = chain.data
    rows = Report(summary={"rows_read": data.rows_read, "rows_used": data.rows_used}, notes=list(data.notes))
    return joined(
        public(attribution),
        public(groups, not chain.groups_show_cases),
        public(long_run),
        public(transitions),
        outlook,
        public(order),
        public(horizons),
        public(periods),
        unusual,
        public(Report(notes=_ending_note(chain))),
        rows,
    )


def _ending_note(chain: Chain) -> list[str]:
    if chain.endings != 1:
        return []
    return [f"Each sequence was taken to have ended, and closes with the state {chain.states[-1]}."]


def _outlook(chain: Chain) -> Report:
    start, now = beginning(chain, sees_rows=False), default_origin(chain, sees_rows=True)
    forecast = Report(figures={"forecast": forecast_chart(chain, now, ahead(chain.walk, now.now, _FORECAST_STEPS))})
    page = {
        "step": chain.reading.step,
        "order": chain.order,
        "is_wide": len(chain.states) > _MOST_NARROW_STATES,
        "default_start": "A new sequence" if chain.endings else "Where it stands" if chain.data else "An even start",
        "has_ending": chain.endings == 1,
        "not_asked": [] if chain.data else ["append"],
        "has_cases": chain.data is not None and len(chain.data) > 1,
    }
    return joined(
        public(forecast, not now.shows_rows), public(Report(figures={"flow": flow_chart(chain, start)}, page=page))
    )
