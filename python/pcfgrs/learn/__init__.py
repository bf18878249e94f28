"""Learning rule probabilities from sentences without trees."""

from pcfgrs.learn.em import inside_outside
from pcfgrs.learn.examples import read_bracketed
from pcfgrs.learn.fit import Fit
from pcfgrs.learn.streams import HistogramLearner, OnlineEM

__all__ = ["Fit", "HistogramLearner", "OnlineEM", "inside_outside", "read_bracketed"]
