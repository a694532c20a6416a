"""Every kind of rule that a policy can hold."""

from typing import Annotated

from cutline.core.output.result import BY_KIND
from cutline.rules.bands import Bands
from cutline.rules.least_cost import LeastCost
from cutline.rules.queue import QueueRule
from cutline.rules.threshold import BySegment, Threshold

AnyRule = Annotated[Threshold | QueueRule | BySegment | Bands | LeastCost, BY_KIND]
