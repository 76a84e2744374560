"""The old name of `camera.analyser`."""

from camera.analyser import Conditions
from camera.analyser import ViewAnalyser as ViewJudge

__all__ = ["Conditions", "ViewJudge"]
