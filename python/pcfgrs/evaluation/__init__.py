"""Scoring parses against gold trees."""

from pcfgrs.evaluation.attachment import AttachmentScores, SentenceAttachments
from pcfgrs.evaluation.comparison import evaluate
from pcfgrs.evaluation.scores import LabelScore, Scores

__all__ = ["AttachmentScores", "LabelScore", "Scores", "SentenceAttachments", "evaluate"]
