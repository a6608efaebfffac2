"""The ways to make a take: a whole blend, a patch to an earlier one, or stems."""
