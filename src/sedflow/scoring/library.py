"""The parts of sed_eval that do the scoring, imported without its warning."""

import warnings

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", message=".*pkg_resources")
    from sed_eval.sound_event import EventBasedMetrics, SegmentBasedMetrics
    from sed_eval.util import bipartite_match, event_list_to_event_roll

__all__ = [
    "EventBasedMetrics",
    "SegmentBasedMetrics",
    "bipartite_match",
    "event_list_to_event_roll",
]
