"""Planning with a language model, which is off unless the operator names one."""

from engine.planning.llm.planner import LlmPlanner, replay

__all__ = ["LlmPlanner", "replay"]
